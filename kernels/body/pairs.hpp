#pragma once

// Integrals over pairs of Gaussians: lanes span the second of each pair.

#include "kernels/args/density.hpp"
#include "kernels/body/elementary.hpp"
#include "kernels/body/shape.hpp"

namespace credent::kernels::CREDENT_TARGET {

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
    const V bounded = -max(-excess, Format<T>::lowest);
    return fma(quadratic, scale * Format<T>::log2e, log2_one_plus(bounded)) * T(-0.5);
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
    V exponent = (quadratic - log_scale * T(2)) * Format<T>::log2e;
    for (int r = 0; r < shape.dimension(); ++r) exponent = exponent + log2(matrix[S::at(r, r)]);
    return exp2(exponent * T(-0.5));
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
    V result = T(0);
    for (int n = 0; n < args.widths.count; ++n) {
      const T scale = args.widths.nodes[2 * n];
      const PairFactor<V, S> pair(shape, args.left, i, args.right, item, T(1), scale);
      result = fma(one_minus_exp2(pair.log2_closeness(shape, scale)), args.widths.nodes[2 * n + 1],
                   result);
    }
    if (args.widths.count == 0) {
      const PairFactor<V, S> pair(shape, args.left, i, args.right, item, T(0), T(1));
      result = pair.overlap(shape, args.log_scale);
    }
    result.store(args.out + outer * padded(args.right.count) + item);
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
