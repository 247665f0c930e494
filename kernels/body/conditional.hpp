#pragma once

// Kernels of mixtures that are conditional on their leading coordinates.

#include "kernels/args/density.hpp"
#include "kernels/body/terms.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// A (x − μ) of one term, in parts.
template <class V>
struct Whitened {
  /// The sums of squares of the given coordinates, and of the others.
  V given = typename V::Scalar(0);
  V rest = typename V::Scalar(0);
  /// The last coordinate.
  V last = typename V::Scalar(0);

  /// Stops after `count` coordinates.
  template <class S, class T>
  CREDENT_FN Whitened(S shape, const T* record, const Point<V, S>& point, int inputs, int count) {
    const T* factor = record + 1 + shape.dimension();
    V offset[S::capacity];
    for (int i = 0; i < shape.dimension(); ++i) {
      if (i >= count) break;
      offset[i] = point.x[i] - record[1 + i];
      last = offset[i] * factor[S::at(i, i)];
      for (int j = S::first_column(i); j < i; ++j) last = fma(offset[j], factor[S::at(i, j)], last);
      if (i < inputs) {
        given = fma(last, last, given);
      } else {
        rest = fma(last, last, rest);
      }
    }
  }
};

/// The largest gate at each row. Its scalar and its squares stay apart, so that the ratio of two
/// gates keeps their weights however far the row lies from both.
template <class V>
struct TopGate {
  using T = typename V::Scalar;
  V scalar;
  V squares;

  template <class S>
  CREDENT_FN TopGate(S shape, const Terms<T>& terms, const Point<V, S>& point, int given)
      : scalar(terms.records[0]), squares(-Format<T>::lowest) {
    for (int k = 0; k < terms.count; ++k) {
      const T* record = record_of(shape, terms, k);
      const V own = Whitened<V>(shape, record, point, given, given).given;
      const V lead = (record[0] - scalar) - (own - squares);
      scalar = if_less(T(0), lead, record[0], scalar);
      squares = if_less(T(0), lead, own, squares);
    }
  }

  /// The base-2 logarithm of a term's gate divided by this one.
  CREDENT_FN V log2_ratio(const T* record, const Whitened<V>& z) const {
    const V ratio = (record[0] - scalar) - (z.given - squares);
    return if_less(T(0), ratio, T(0), ratio);
  }

  /// `value`, or NaN where every gate's squares overflowed.
  CREDENT_FN V checked(const V& value) const {
    using Bits = typename V::Bits;
    const auto not_a_number = bit_cast<V>(Bits(~typename Bits::Scalar{0}));
    return if_less(squares, -Format<T>::lowest, value, not_a_number);
  }
};

/// The mass beyond `w` ≥ 0 of the density in proportion to 2^(−w²), divided by 2^(−w²). A Chebyshev
/// fit with a relative error of 1e-14.
template <class V>
CREDENT_FN V scaled_tail(const V& w) {
  using T = typename V::Scalar;
  const V u = T(4) / (w + T(4));
  return u * polynomial(fma(u, T(2), T(-1)), 2.8405338525772093e-09, 3.812601789832115e-10,
                        -3.0617957236245264e-08, -2.827982825692744e-09, 2.1518062567338345e-07,
                        4.247383458277909e-08, -1.4199942597770132e-06, -9.346386036668264e-07,
                        9.462730938025743e-06, 1.6669255067824906e-05, -5.243496577875817e-05,
                        -0.00024065429849642333, -9.889457612928252e-05, 0.0021502191222788182,
                        0.010145067814449906, 0.028406955974397022, 0.05930087479442694,
                        0.09939090174150444, 0.13834335981795745, 0.16263059979193448);
}

template <class T>
struct Body<ConditionalDensity<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 2;

  CREDENT_FN static Extent extent(const ConditionalDensity<T>& args) {
    return {1, args.rows.count, args.rows.dimension, args.terms.diagonal, 2 * args.terms.count};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const ConditionalDensity<T>& args, S shape, int, std::int64_t item) {
    const Point<V, S> point(shape, args.rows, item);
    const TopGate<V> gate(shape, args.terms, point, args.given);
    V gates = T(0);
    V top = Format<T>::lowest;
    V sum = T(0);
    for (int k = 0; k < args.terms.count; ++k) {
      const T* record = record_of(shape, args.terms, k);
      const Whitened<V> z(shape, record, point, args.given, shape.dimension());
      const V ratio = gate.log2_ratio(record, z);
      gates = gates + exp2(ratio);
      const V term = ratio + (args.peaks[k] - z.rest);
      const V smaller = exp2(-max(term - top, top - term));
      sum = if_less(top, term, fma(sum, smaller, T(1)), sum + smaller);
      top = max(term, top);
    }
    gate.checked((top + log2(max(sum, T(1)) / gates)) * Format<T>::ln2).store(args.out + item);
  }
};

template <class T>
struct Body<ConditionalLine<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 2;

  CREDENT_FN static Extent extent(const ConditionalLine<T>& args) {
    return {1, args.rows.count, args.rows.dimension, args.terms.diagonal, 4 * args.terms.count};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const ConditionalLine<T>& args, S shape, int, std::int64_t item) {
    // The density a · 2^(−w²) · `peak` has mass one, and w = a (y − mean) has variance 1 / `bend`.
    constexpr T peak = T(0.46971863934982566);
    constexpr T bend = 2 * Format<T>::ln2;
    const int given = shape.dimension() - 1;
    const Point<V, S> point(shape, args.rows, item);
    const TopGate<V> gate(shape, args.terms, point, given);
    V gates = T(0);
    V below = T(0);
    V density = T(0);
    V slope = T(0);
    V curvature = T(0);
    V offset = T(0);
    V square = T(0);
    for (int k = 0; k < args.terms.count; ++k) {
      const T* record = record_of(shape, args.terms, k);
      const T a = record[1 + shape.dimension() + S::at(given, given)];
      const T width = 1 / a;
      const Whitened<V> z(shape, record, point, given, shape.dimension());
      const V ratio = gate.log2_ratio(record, z);
      const V share = if_less(Format<T>::least_exponent, ratio, exp2(ratio), T(0));
      const V height = exp2(ratio - z.rest);
      const V tail = height * scaled_tail(max(z.last, -z.last));
      gates = gates + share;
      below = below + if_less(z.last, T(0), tail, share - tail);
      density = fma(height, a, density);
      slope = fma(height * z.last, a * a, slope);
      curvature = fma(height * fma(z.rest, bend, T(-1)), a * a * a, curvature);
      offset = fma(share * z.last, width, offset);
      square = fma(share * (z.rest + 1 / bend), width * width, square);
    }
    const V unit = gate.checked(T(1) / gates);
    T* out = args.out + item;
    (below * unit).store(out + line_below * args.rows.count);
    (density * unit * peak).store(out + line_density * args.rows.count);
    (slope * unit * (-bend * peak)).store(out + line_slope * args.rows.count);
    (curvature * unit * (bend * peak)).store(out + line_curvature * args.rows.count);
    (-offset * unit).store(out + line_offset * args.rows.count);
    (square * unit).store(out + line_square * args.rows.count);
  }
};

template <class T>
struct Body<PickTerm<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 2;

  CREDENT_FN static Extent extent(const PickTerm<T>& args) {
    return {1, args.rows.count, args.rows.dimension, args.terms.diagonal, 3 * args.terms.count};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const PickTerm<T>& args, S shape, int, std::int64_t item) {
    const int given = shape.dimension();
    const Point<V, S> point(shape, args.rows, item);
    const TopGate<V> gate(shape, args.terms, point, given);
    // The first pass only finds the total.
    V target = T(0);
    V index = T(0);
    for (int pass = 0; pass < 2; ++pass) {
      V passed = T(0);
      for (int k = 0; k < args.terms.count; ++k) {
        const T* record = record_of(shape, args.terms, k);
        const V ratio = gate.log2_ratio(record, Whitened<V>(shape, record, point, given, given));
        index = if_less(passed, target, T(k), index);
        passed = passed + exp2(ratio);
      }
      target = passed * V::load(args.levels + item);
    }
    gate.checked(index).store(args.index + item);
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
