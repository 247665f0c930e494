#pragma once

// Kernels of mixtures that are conditional on their leading coordinates.

#include "kernels/args/density.hpp"
#include "kernels/body/any_above.hpp"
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

  template <class S, class T>
  CREDENT_FN Whitened(S shape, const T* record, const Point<V, S>& point, int inputs) {
    const int dimension = shape.dimension();
    const T* mean = record + 1;
    const T* factor = mean + dimension;
    if constexpr (S::diagonal) {
      for (int i = 0; i < dimension; ++i) add((point.x[i] - mean[i]) * factor[i], i < inputs);
    } else {
      // Two rows at a time, as in `log2_term`.
      V offset[S::capacity];
      const int odd = dimension % 2;
      offset[0] = point.x[0] - mean[0];
      if (odd == 1) add(offset[0] * factor[0], 0 < inputs);
      for (int i = odd; i < dimension; i += 2) {
        V upper;
        V lower;
        whiten_pair(mean, factor, point.x, i, offset, upper, lower);
        add(upper, i < inputs);
        add(lower, i + 1 < inputs);
      }
    }
  }

 private:
  CREDENT_FN void add(const V& z, bool is_given) {
    last = z;
    if (is_given) {
      given = fma(z, z, given);
    } else {
      rest = fma(z, z, rest);
    }
  }
};

/// A GPU thread has registers for fewer.
inline constexpr int conditional_parts = terms_wait_in_registers ? 2 : 4;

/// The largest gate so far at each row. Its scalar and its squares stay apart, so that the ratio of
/// two gates keeps their weights however far the row lies from both.
template <class V>
struct TopGate {
  using T = typename V::Scalar;
  V scalar = T(0);
  V squares = -Format<T>::lowest;

  /// Returns the base-2 logarithm of the new gate divided by the largest before it.
  CREDENT_FN V meet(const V& own_scalar, const V& own_squares) {
    const V lead = (own_scalar - scalar) - (own_squares - squares);
    scalar = if_less(T(0), lead, own_scalar, scalar);
    squares = if_less(T(0), lead, own_squares, squares);
    return lead;
  }

  /// The base-2 logarithm of a gate divided by this one.
  CREDENT_FN V log2_ratio(const V& own_scalar, const V& own_squares) const {
    const V ratio = (own_scalar - scalar) - (own_squares - squares);
    return if_less(T(0), ratio, T(0), ratio);
  }

  /// `value`, or NaN where every gate's squares overflowed.
  CREDENT_FN V checked(const V& value) const {
    using Bits = typename V::Bits;
    const auto not_a_number = bit_cast<V>(Bits(~typename Bits::Scalar{0}));
    return if_less(squares, -Format<T>::lowest, value, not_a_number);
  }
};

/// The terms whose gates matter to one pack of rows, in its part of a kernel's `room`. An entry has
/// the lanes' shares, their means of the last coordinate, and one number for all lanes.
template <class V>
struct OpenTerms {
  using T = typename V::Scalar;
  static constexpr int stride = room_fields * V::size;
  /// The base-2 logarithm of a share that is lost in rounding.
  static constexpr T negligible = -60;

  T* entries;
  int count = 0;
  TopGate<V> gate;
  /// The mean under the largest gate.
  V centre = T(0);

  CREDENT_FN OpenTerms(T* room, int terms, std::int64_t item)
      : entries(room + item * room_fields * terms) {}

  CREDENT_FN T* shares(int n) const { return entries + std::int64_t{n} * stride; }
  CREDENT_FN T* means(int n) const { return shares(n) + V::size; }
  CREDENT_FN T& number(int n) const { return shares(n)[2 * V::size]; }

  /// Lists those that are not negligible beside the gates before them. Until `share`, an entry
  /// holds the gate's squares, and its number is the term's.
  template <bool HasOutput, class S>
  CREDENT_FN void list(S shape, const Terms<T>& terms, const Rows<T>& rows, std::int64_t item) {
    const int last = shape.dimension() - 1;
    const int given = HasOutput ? last : last + 1;
    Point<V, S> point;
    for (int j = 0; j < given; ++j) point.x[j] = V::load(rows.values + j * rows.count + item);
    for (int k = 0; k < terms.count; ++k) {
      const T* record = record_of(shape, terms, k);
      if constexpr (HasOutput) point.x[last] = record[1 + last];
      const Whitened<V> z(shape, record, point, given);
      const V lead = gate.meet(record[0], z.given);
      z.given.store(shares(count));
      number(count) = T(k);
      if constexpr (HasOutput) {
        const V mean = fma(z.last, -1 / steepness(shape, record), record[1 + last]);
        centre = if_less(T(0), lead, mean, centre);
        mean.store(means(count));
      }
      count += any_above(lead, negligible) ? 1 : 0;
    }
  }

  /// Of entry n, relative to the largest gate.
  CREDENT_FN V log2_share(int n, const T* record) const {
    return gate.log2_ratio(record[0], V::load(shares(n)));
  }
  CREDENT_FN static V share(const V& log2_value) {
    return if_less(negligible, log2_value, exp2(log2_value), T(0));
  }

  /// The last diagonal entry of a term's factor.
  template <class S>
  CREDENT_FN static T steepness(S shape, const T* record) {
    return record[shape.fields() - 1];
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
  static constexpr int parts = conditional_parts;
  /// Terms between two rescalings of the sums.
  static constexpr int waiting = terms_wait_in_registers ? 4 : terms_per_rescale;

  CREDENT_FN static Extent extent(const ConditionalDensity<T>& args) {
    return {1, args.rows.count, args.rows.dimension, args.terms.diagonal, 2 * args.terms.count};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const ConditionalDensity<T>& args, S shape, int, std::int64_t item) {
    const Point<V, S> point(shape, args.rows, item);
    TopGate<V> gate;
    V gates = T(0);
    V top = Format<T>::lowest;
    V sum = T(0);
    for (int first = 0; first < args.terms.count; first += waiting) {
      const int count = args.terms.count - first;
      V squares[waiting];
      V terms[waiting];
      const TopGate<V> old_gate = gate;
      CREDENT_UNROLL_ON_GPU
      for (int k = 0; k < waiting; ++k) {
        if (k >= count) break;
        const T* record = record_of(shape, args.terms, first + k);
        const Whitened<V> z(shape, record, point, args.given);
        squares[k] = z.given;
        terms[k] = args.peaks[first + k] - z.rest;
        gate.meet(record[0], z.given);
      }
      const V shift = gate.log2_ratio(old_gate.scalar, old_gate.squares);
      gates = gates * exp2(shift);
      const V old_top = top = max(top + shift, Format<T>::lowest);
      CREDENT_UNROLL_ON_GPU
      for (int k = 0; k < waiting; ++k) {
        if (k >= count) break;
        const V ratio = gate.log2_ratio(*record_of(shape, args.terms, first + k), squares[k]);
        gates = gates + exp2(ratio);
        terms[k] = terms[k] + ratio;
        top = max(terms[k], top);
      }
      sum = sum * exp2(old_top - top);
      CREDENT_UNROLL_ON_GPU
      for (int k = 0; k < waiting; ++k) {
        if (k >= count) break;
        sum = sum + exp2(terms[k] - top);
      }
    }
    gate.checked((top + log2(max(sum, T(1)) / gates)) * Format<T>::ln2).store(args.out + item);
  }
};

/// Under the density in proportion to 2^(−w²), w has the inverse of this as its variance.
template <class T>
inline constexpr T line_bend = 2 * Format<T>::ln2;

/// Leaves each open term's steepness as its number.
template <class T>
struct Body<Slice<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = conditional_parts;

  CREDENT_FN static Extent extent(const Slice<T>& args) {
    return {1, args.rows.count, args.rows.dimension + 1, args.terms.diagonal, 2 * args.terms.count};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const Slice<T>& args, S shape, int, std::int64_t item) {
    OpenTerms<V> open(args.room, args.terms.count, item);
    open.template list<true>(shape, args.terms, args.rows, item);
    V total = T(0);
    V offset = T(0);
    V square = T(0);
    V sharpness = T(0);
    int kept = 0;
    for (int n = 0; n < open.count; ++n) {
      const T* record = record_of(shape, args.terms, static_cast<int>(open.number(n)));
      const V log2_share = open.log2_share(n, record);
      if (!any_above(log2_share, open.negligible)) continue;
      const V share = open.share(log2_share);
      const V mean = if_less(open.negligible, log2_share, V::load(open.means(n)), open.centre);
      const T a = open.steepness(shape, record);
      const T precision = line_bend<T> * a * a;
      const V gap = mean - open.centre;
      total = total + share;
      offset = fma(share, gap, offset);
      square = fma(share, fma(gap, gap, 1 / precision), square);
      sharpness = fma(share, precision * precision * precision, sharpness);
      share.store(open.shares(kept));
      mean.store(open.means(kept));
      open.number(kept++) = a;
    }
    const V unit = open.gate.checked(T(1) / total);
    offset = offset * unit;
    T* out = args.out + item;
    (open.centre + offset).store(out + slice_mean * args.rows.count);
    fma(-offset, offset, square * unit).store(out + slice_variance * args.rows.count);
    (sharpness * unit).store(out + slice_sharpness * args.rows.count);
    unit.store(out + slice_unit * args.rows.count);
    V(T(kept)).store(out + slice_terms * args.rows.count);
  }
};

template <class T>
struct Body<SliceValues<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = conditional_parts;

  CREDENT_FN static Extent extent(const SliceValues<T>& args) {
    return {args.points, args.slice.rows.count, 1, true, 2 * args.slice.terms.count};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const SliceValues<T>& args, S, int point, std::int64_t item) {
    // The density a · 2^(−w²) · `peak` has mass one, with w = a (y − mean).
    constexpr T peak = T(0.46971863934982566);
    constexpr T bend = line_bend<T>;
    const std::int64_t rows = args.slice.rows.count;
    const T* slice = args.slice.out + item;
    const OpenTerms<V> open(args.slice.room, args.slice.terms.count, item);
    const V y = V::load(args.at + point * rows + item);
    const bool asked = any_above(max(y, -y), T(-1));
    const int count = asked ? static_cast<int>(slice[slice_terms * rows]) : 0;
    V below = T(0);
    V density = T(0);
    V slope = T(0);
    V curvature = T(0);
    for (int n = 0; n < count; ++n) {
      const T a = open.number(n);
      const V share = V::load(open.shares(n));
      const V w = (y - V::load(open.means(n))) * a;
      const V height = share * exp2(-w * w);
      const V tail = height * scaled_tail(max(w, -w));
      const V scaled = height * a;
      below = below + if_less(w, T(0), tail, share - tail);
      density = density + scaled;
      slope = fma(scaled * w, a, slope);
      curvature = fma(scaled * fma(w * w, bend, T(-1)), a * a, curvature);
    }
    const V unit = V::load(slice + slice_unit * rows);
    T* out = args.out + point * line_fields * rows + item;
    (below * unit).store(out + line_below * rows);
    (density * unit * peak).store(out + line_density * rows);
    (slope * unit * (-bend * peak)).store(out + line_slope * rows);
    (curvature * unit * (bend * peak)).store(out + line_curvature * rows);
  }
};

template <class T>
struct Body<PickTerm<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = conditional_parts;

  CREDENT_FN static Extent extent(const PickTerm<T>& args) {
    return {1, args.rows.count, args.rows.dimension, args.terms.diagonal, 2 * args.terms.count};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const PickTerm<T>& args, S shape, int, std::int64_t item) {
    OpenTerms<V> open(args.room, args.terms.count, item);
    open.template list<false>(shape, args.terms, args.rows, item);
    V total = T(0);
    for (int n = 0; n < open.count; ++n) {
      const T* record = record_of(shape, args.terms, static_cast<int>(open.number(n)));
      const V share = open.share(open.log2_share(n, record));
      total.store(open.shares(n));
      total = total + share;
    }
    const V target = total * V::load(args.levels + item);
    V index = T(0);
    for (int n = 0; n < open.count; ++n) {
      index = if_less(V::load(open.shares(n)), target, open.number(n), index);
    }
    open.gate.checked(index).store(args.index + item);
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
