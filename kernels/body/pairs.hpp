#pragma once

// Integrals over pairs of Gaussians: lanes span the second of each pair.

#include "kernels/args/density.hpp"
#include "kernels/body/any_above.hpp"
#include "kernels/body/elementary.hpp"
#include "kernels/body/shape.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// −t of `Widths` in base 2, from the determinant of I + S / 2b² less one, and the quadratic form.
template <class V, class T>
CREDENT_FN V log2_closeness_of(const V& excess, const V& quadratic, T scale) {
  const V bounded = -max(-excess, Format<T>::lowest);
  return fma(quadratic, scale * Format<T>::log2e, log2_one_plus(bounded)) * T(-0.5);
}

/// The factorisation L D Lᵀ of `ridge` · I + `scale` · S, for the summed covariance S of a pair.
template <class V, class S>
struct PairFactor {
  using T = typename V::Scalar;
  /// L below the diagonal. On it, D − ridge, which keeps its accuracy when S is tiny.
  V matrix[S::matrix_capacity];
  /// 1 / D.
  V inverse[S::capacity];
  /// L⁻¹ Δ.
  V solved[S::capacity];
  /// Δᵀ (L D Lᵀ)⁻¹ Δ.
  V quadratic;

  CREDENT_FN PairFactor(S shape, const Gaussians<T>& left, int i, const Gaussians<T>& right,
                        std::int64_t item, T ridge, T scale) {
    const T* own = left.fields + i;
    const T* other = right.fields + item;
    const std::int64_t own_stride = padded(left.count);
    const std::int64_t other_stride = padded(right.count);
    quadratic = T(0);
    for (int r = 0; r < shape.dimension(); ++r) {
      V offset = own[(1 + r) * own_stride] - V::load(other + (1 + r) * other_stride);
      V scaled[S::capacity];  // row r of L D
      for (int c = S::first_column(r); c <= r; ++c) {
        const int field = 1 + shape.dimension() + S::at(r, c);
        V entry = (own[field * own_stride] + V::load(other + field * other_stride)) * scale;
        for (int k = S::first_column(r); k < c; ++k) {
          entry = fma(-scaled[k], matrix[S::at(c, k)], entry);
        }
        if (c < r) {
          scaled[c] = entry;
          entry = entry * inverse[c];
          offset = fma(-entry, solved[c], offset);
        }
        matrix[S::at(r, c)] = entry;
      }
      inverse[r] = T(1) / (matrix[S::at(r, r)] + ridge);
      solved[r] = offset;
      quadratic = fma(offset * offset, inverse[r], quadratic);
    }
  }

  /// −t of `Widths` in base 2, for a ridge of 1 and a scale of 1 / 2b².
  CREDENT_FN V log2_closeness(S shape, T scale) const {
    V excess = T(0);  // determinant − 1
    for (int r = 0; r < shape.dimension(); ++r) {
      const V pivot = matrix[S::at(r, r)];
      excess = fma(excess, pivot, excess + pivot);
    }
    return log2_closeness_of(excess, quadratic, scale);
  }

  /// Replaces L by its inverse.
  CREDENT_FN void invert(S shape) {
    for (int r = 1; r < shape.dimension(); ++r) {
      for (int c = S::first_column(r); c < r; ++c) {
        V entry = -matrix[S::at(r, c)];
        for (int k = c + 1; k < r; ++k) {
          entry = fma(-matrix[S::at(r, k)], matrix[S::at(k, c)], entry);
        }
        matrix[S::at(r, c)] = entry;
      }
    }
  }

  /// After `invert`: entry r of (L D Lᵀ)⁻¹ Δ.
  CREDENT_FN V solution(S shape, int r) const {
    V entry = solved[r] * inverse[r];
    for (int k = r + 1; !S::diagonal && k < shape.dimension(); ++k) {
      entry = fma(matrix[S::at(k, r)], solved[k] * inverse[k], entry);
    }
    return entry;
  }

  /// After `invert`: entry (r, c) of (L D Lᵀ)⁻¹, for c ≤ r.
  CREDENT_FN V precision(S shape, int r, int c) const {
    V entry = c == r ? inverse[r] : inverse[r] * matrix[S::at(r, c)];
    for (int k = r + 1; !S::diagonal && k < shape.dimension(); ++k) {
      entry = fma(matrix[S::at(k, r)] * inverse[k], matrix[S::at(k, c)], entry);
    }
    return entry;
  }

  /// exp(`log_scale` − ½ Δᵀ S⁻¹ Δ − ½ ln det S), for a ridge of 0 and a scale of 1.
  CREDENT_FN V overlap(S shape, const V& log_scale) const {
    // The determinant could overflow, so its exponent is summed apart from its mantissa.
    using Bits = typename V::Bits;
    constexpr int mantissa_bits = Format<T>::mantissa_bits;
    const Bits one = bit_cast<Bits>(V(T(1)));
    Bits exponents = bit_cast<Bits>(V(Format<T>::rounder));
    V mantissa = T(1);
    for (int r = 0; r < shape.dimension(); ++r) {
      const Bits pivot = bit_cast<Bits>(matrix[S::at(r, r)]);
      const Bits biased = pivot >> mantissa_bits;
      exponents = exponents + biased;
      mantissa = mantissa * bit_cast<V>(pivot - (biased << mantissa_bits) + one);
    }
    const V whole = bit_cast<V>(exponents) -
                    (Format<T>::rounder + T(shape.dimension() * Format<T>::exponent_bias));
    const V exponent = fma(quadratic - log_scale * T(2), Format<T>::log2e, whole + log2(mantissa));
    return exp2(exponent * T(-0.5));
  }
};

/// The summed covariance S of a pair, in coordinates in which it is tridiagonal and Δ lies along
/// the first axis. Reaching them costs four factorisations, and each width then only O(d).
template <class V, class S>
struct TridiagonalPair {
  using T = typename V::Scalar;
  /// The unit of the matrix, in which no square overflows.
  V trace = T(Format<T>::single ? 1e-30 : 1e-300);
  V diagonal[S::capacity];
  /// |Δ|², then the squares of the entries beside the diagonal.
  V squares[S::capacity];

  CREDENT_FN TridiagonalPair(S shape, const Gaussians<T>& left, int i, const Gaussians<T>& right,
                             std::int64_t item) {
    const int d = shape.dimension();
    const auto own = [&](int field) { return left.fields[field * padded(left.count) + i]; };
    const auto other = [&](int field) {
      return V::load(right.fields + field * padded(right.count) + item);
    };
    V matrix[S::matrix_capacity];
    V v[S::capacity];
    for (int r = 0; r < d; ++r) {
      v[r] = own(1 + r) - other(1 + r);
      trace = trace + (own(1 + d + S::at(r, r)) + other(1 + d + S::at(r, r)));
    }
    const V unit = T(1) / trace;
    for (int e = 0; e < triangle(d); ++e) matrix[e] = (own(1 + d + e) + other(1 + d + e)) * unit;
    for (int k = 0; k < d; ++k) {
      V square = T(0);
      for (int r = k; r < d; ++r) square = fma(v[r], v[r], square);
      squares[k] = square;
      if (k + 1 < d) reflect(k, d, v, matrix);
      diagonal[k] = matrix[S::at(k, k)];
      for (int r = k + 1; r < d; ++r) v[r] = matrix[S::at(r, k)];
    }
  }

  /// The gaps at `Count` widths, weighted. Side by side, their divisions hide each other's latency.
  template <int Count>
  CREDENT_FN V gaps(S shape, const T* nodes) const {
    V excess[Count];
    V taken[Count];
    V inverse[Count];
    CREDENT_UNROLL
    for (int n = 0; n < Count; ++n) excess[n] = taken[n] = inverse[n] = T(0);
    for (int k = shape.dimension() - 1; k >= 0; --k) {
      CREDENT_UNROLL
      for (int n = 0; n < Count; ++n) {
        const V unit = trace * nodes[2 * n];
        const V pivot = max(diagonal[k] - taken[n], T(0)) * unit;
        excess[n] = fma(excess[n], pivot, excess[n] + pivot);
        inverse[n] = T(1) / (pivot + T(1));
        taken[n] = squares[k] * unit * inverse[n];
      }
    }
    V sum = T(0);
    CREDENT_UNROLL
    for (int n = 0; n < Count; ++n) {
      const V exponent = log2_closeness_of(excess[n], squares[0] * inverse[n], nodes[2 * n]);
      sum = fma(one_minus_exp2(exponent), nodes[2 * n + 1], sum);
    }
    return sum;
  }

 private:
  /// Turns the axes from `k` on so that `v`, which is used up, lies along the first of them.
  CREDENT_FN void reflect(int k, int d, V* v, V* matrix) const {
    const V root = sqrt(squares[k]);
    const V length = if_less(v[k], T(0), -root, root);
    v[k] = v[k] + length;
    const V inverse =
        if_less(squares[k], T(Format<T>::single ? 1e-30 : 1e-290), T(0), T(1) / (length * v[k]));
    V pull[S::capacity];
    for (int r = k; r < d; ++r) {
      V sum = matrix[S::at(r, r)] * v[r];
      for (int c = k; c < r; ++c) {
        sum = fma(matrix[S::at(r, c)], v[c], sum);
        pull[c] = fma(matrix[S::at(r, c)], v[r], pull[c]);
      }
      pull[r] = sum;
    }
    V along = T(0);
    for (int r = k; r < d; ++r) along = fma(pull[r], v[r], along);
    along = along * inverse * T(0.5);
    for (int r = k; r < d; ++r) {
      pull[r] = fma(along, v[r], -pull[r]) * inverse;
      for (int c = k; c <= r; ++c) {
        matrix[S::at(r, c)] = fma(pull[r], v[c], fma(v[r], pull[c], matrix[S::at(r, c)]));
      }
    }
  }
};

template <class T>
struct Body<PairMatrix<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 1;

  CREDENT_FN static Extent extent(const PairMatrix<T>& args) {
    return {args.count, padded(args.right.count), args.left.dimension, args.left.diagonal,
            4 * (args.widths.count + 1)};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const PairMatrix<T>& args, S shape, int outer, std::int64_t item) {
    const int i = args.first + outer;
    if (args.symmetric && item > i) return;
    V result = T(0);
    if (item < args.right.count && args.widths.count == 0) {
      const PairFactor<V, S> pair(shape, args.left, i, args.right, item, T(0), T(1));
      result = pair.overlap(shape, args.log_scale);
    } else if (item < args.right.count) {
      result = gaps<V>(args, shape, i, item);
    }
    result.store(args.out + outer * padded(args.right.count) + item);
  }

  template <class V, class S>
  CREDENT_FN static V gaps(const PairMatrix<T>& args, S shape, int i, std::int64_t item) {
    const T* nodes = args.widths.nodes;
    V sum = T(0);
    if constexpr (!S::fixed && !S::diagonal) {
      const TridiagonalPair<V, S> pair(shape, args.left, i, args.right, item);
      // Reflections leave the widest axis's rounding in the others. That shows if even the last and
      // largest width is far below it.
      if (!any_above(pair.trace * nodes[2 * args.widths.count - 2], T(1e6))) {
        constexpr int several = V::size > 1 ? 4 : 1;
        int n = 0;
        for (; several > 1 && n + several <= args.widths.count; n += several) {
          sum = sum + pair.template gaps<several>(shape, nodes + 2 * n);
        }
        for (; n < args.widths.count; ++n) sum = sum + pair.template gaps<1>(shape, nodes + 2 * n);
        return sum;
      }
    }
    for (int n = 0; n < args.widths.count; ++n, nodes += 2) {
      const PairFactor<V, S> pair(shape, args.left, i, args.right, item, T(1), nodes[0]);
      sum = fma(one_minus_exp2(pair.log2_closeness(shape, nodes[0])), nodes[1], sum);
    }
    return sum;
  }
};

template <class T>
struct Body<RoundPairs<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 4;

  CREDENT_FN static Extent extent(const RoundPairs<T>& args) {
    return {args.count, args.points.count, 1, true, args.node_count};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const RoundPairs<T>& args, S, int i, std::int64_t item) {
    V squares = T(0);
    for (int j = 0; j < args.points.dimension; ++j) {
      const T* column = args.points.values + j * args.points.count;
      const V offset = V::load(column + item) - column[i];
      squares = fma(offset, offset, squares);
    }
    V result = T(0);
    for (const T* node = args.nodes; node < args.nodes + 3 * args.node_count; node += 3) {
      const V exponent = fma(squares, -node[1], node[0]);
      result = fma(args.gaps ? one_minus_exp2(exponent) : exp2(exponent), node[2], result);
    }
    result.store(args.out + i * args.points.count + item);
  }
};

template <class T>
struct Body<PairGradient<T>> {
  static constexpr Pattern pattern = Pattern::sum;
  static constexpr int parts = 1;

  CREDENT_FN static Extent extent(const PairGradient<T>& args) {
    const Gaussians<T>& all = args.gaussians;
    return {all.count, padded(all.count), all.dimension, all.diagonal, 8 * args.widths.count};
  }

  template <class S>
  CREDENT_FN static int width(S shape) {
    return shape.fields();
  }

  /// With P = (S + 2b² I)⁻¹ and u = P Δ, t has the derivatives u and ½ (P − u uᵀ).
  template <class V, class S>
  CREDENT_FN static void add(const PairGradient<T>& args, S shape, int i, std::int64_t item,
                             typename V::Part* sums) {
    const int dimension = shape.dimension();
    for (int n = 0; n < args.widths.count; ++n) {
      const T scale = args.widths.nodes[2 * n];
      const V weight = V::load(args.gaussians.fields + item) * args.widths.nodes[2 * n + 1];
      PairFactor<V, S> pair(shape, args.gaussians, i, args.gaussians, item, T(1), scale);
      const V exponent = pair.log2_closeness(shape, scale);
      add_products(sums[0], weight, one_minus_exp2(exponent));
      const V slope = weight * exp2(exponent);

      pair.invert(shape);
      V u[S::capacity];
      for (int r = 0; r < dimension; ++r) {
        u[r] = pair.solution(shape, r) * scale;
        add_products(sums[1 + r], slope, u[r]);
        for (int c = S::first_column(r); c <= r; ++c) {
          add_products(sums[1 + dimension + S::at(r, c)], slope * T(0.5),
                       fma(-u[r], u[c], pair.precision(shape, r, c) * scale));
        }
      }
    }
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
