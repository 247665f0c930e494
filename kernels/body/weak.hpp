#pragma once

// Overlaps: lanes span the left components, so that no sum runs across lanes.

#include "kernels/args/weak.hpp"
#include "kernels/body/elementary.hpp"
#include "kernels/body/shape.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// Solves S u = Δ and inverts S at once, by the sweep operator.
template <class V, class S>
struct Sweep {
  using T = typename V::Scalar;
  /// S before, −S⁻¹ after.
  V matrix[S::matrix_capacity];
  /// Δ before, u after.
  V solved[S::capacity];

  /// Afterwards det(S)^−½ · exp(−Δᵀu / 2) = `factor` · 2^`exponent`.
  V factor;
  V exponent;

  /// Without `Invert` only `factor` and `exponent` are found, in a third of the time.
  template <bool Invert>
  CREDENT_FN void run(S shape) {
    const int dimension = shape.dimension();
    V quadratic = T(0);
    V log2_inverses = T(0);
    V inverses = T(1);
    for (int k = 0; k < dimension; ++k) {
      const V inverse = T(1) / matrix[S::at(k, k)];
      const V step = solved[k] * inverse;
      quadratic = fma(step, solved[k], quadratic);
      if (!S::fixed && k % 4 == 0) {  // more than four could overflow
        log2_inverses = log2_inverses + log2(inverses);
        inverses = T(1);
      }
      inverses = inverses * inverse;
      const int first = Invert ? 0 : k + 1;
      V column[S::capacity];
      for (int i = first; i < dimension; ++i) column[i] = matrix[i < k ? S::at(k, i) : S::at(i, k)];
      for (int i = first; i < dimension; ++i) {
        if (i == k) continue;
        const V scaled = column[i] * inverse;
        for (int j = first; j <= i; ++j) {
          matrix[S::at(i, j)] = fma(-scaled, column[j], matrix[S::at(i, j)]);
        }
        matrix[i < k ? S::at(k, i) : S::at(i, k)] = scaled;
        solved[i] = fma(-column[i], step, solved[i]);
      }
      matrix[S::at(k, k)] = -inverse;
      solved[k] = step;
    }
    factor = sqrt(inverses);
    exponent = fma(quadratic, T(-0.5) * Format<T>::log2e, log2_inverses * T(0.5));
  }
};

template <class T>
struct Body<Overlaps<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 1;

  CREDENT_FN static Extent extent(const Overlaps<T>& args) {
    return {1, padded(args.count * overlap_block), args.dimension, false, args.effort};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const Overlaps<T>& args, S shape, int /*outer*/, std::int64_t item) {
    if constexpr (!S::diagonal || S::capacity == 1) {
      if (item / overlap_block >= args.count) return;
      const OverlapTask task = args.tasks[item / overlap_block];
      const T* left = args.data + task.left + item % overlap_block;
      const T* right = args.data + task.right;
      T* out = args.out + task.out + item % overlap_block;
      if (task.left_points) {
        from_points<V>(shape, task, left, right, out);
      } else if (task.gradient) {
        from_gaussians<V, true>(shape, task, left, right, out);
      } else {
        from_gaussians<V, false>(shape, task, left, right, out);
      }
    }
  }

 private:
  /// Saturates far above any term that matters, where the exponent's bits would wrap round.
  template <class V>
  CREDENT_FN static V bounded_exp2(const V& exponent) {
    return exp2(if_less(V(T(900)), exponent, V(T(900)), exponent));
  }

  template <class V, class S>
  CREDENT_FN static void from_points(S shape, const OverlapTask& task, const T* left,
                                     const T* right, T* out) {
    const int dimension = shape.dimension();
    V own[1 + S::capacity];
    V sums[1 + S::capacity];
    for (int f = 0; f <= dimension; ++f) {
      own[f] = V::load(left + f * overlap_block);
      sums[f] = T(0);
    }
    if (task.right_points) {
      // In many dimensions, several at a time share their loads and hide each other's latency.
      constexpr int several = S::fixed ? 1 : 4;
      int n = 0;
      for (; n + several <= task.count; n += several) {
        add_points<several>(shape, task.gradient, own, right + n * (1 + dimension), sums);
      }
      for (; !S::fixed && n < task.count; ++n) {
        add_points<1>(shape, task.gradient, own, right + n * (1 + dimension), sums);
      }
    } else {
      for (int n = 0; n < task.count; ++n, right += shape.fields()) {
        add_inverted(shape, task.gradient, own, right, sums);
      }
    }
    for (int f = 0; f <= dimension; ++f) {
      if (f == 0 || task.gradient) sums[f].store(out + f * overlap_block);
    }
  }

  template <class V>
  CREDENT_FN static V term_at(const V& square, const V& log2_weights) {
    return bounded_exp2(fma(square, T(-0.5) * Format<T>::log2e, log2_weights));
  }

  template <int Count, class V, class S>
  CREDENT_FN static void add_points(S shape, bool gradient, const V* own, const T* right, V* sums) {
    const int fields = 1 + shape.dimension();
    V terms[Count];
    CREDENT_UNROLL
    for (int n = 0; n < Count; ++n) terms[n] = T(0);
    for (int f = 1; f < fields; ++f) {
      CREDENT_UNROLL
      for (int n = 0; n < Count; ++n) {
        const V offset = own[f] - right[n * fields + f];
        terms[n] = fma(offset, offset, terms[n]);
      }
    }
    CREDENT_UNROLL
    for (int n = 0; n < Count; ++n) {
      terms[n] = term_at(terms[n], own[0] + right[n * fields]);
      sums[0] = sums[0] + terms[n];
    }
    if (!gradient) return;
    for (int f = 1; f < fields; ++f) {
      V sum = sums[f];
      CREDENT_UNROLL
      for (int n = 0; n < Count; ++n) sum = fma(terms[n], own[f] - right[n * fields + f], sum);
      sums[f] = sum;
    }
  }

  /// Of one Gaussian, given by the inverse of its factor.
  template <class V, class S>
  CREDENT_FN static void add_inverted(S shape, bool gradient, const V* own, const T* right,
                                      V* sums) {
    const int dimension = shape.dimension();
    const T* inverse = right + 1 + dimension;
    V offset[S::capacity];
    V z[S::capacity];
    V square = T(0);
    for (int i = 0; i < dimension; ++i) {
      offset[i] = own[1 + i] - right[1 + i];
      V sum = offset[i] * inverse[S::at(i, i)];
      for (int j = 0; j < i; ++j) sum = fma(offset[j], inverse[S::at(i, j)], sum);
      z[i] = sum;
      square = fma(sum, sum, square);
    }
    const V term = term_at(square, own[0] + right[0]);
    sums[0] = sums[0] + term;
    if (!gradient) return;
    for (int j = 0; j < dimension; ++j) {
      V sum = z[j] * inverse[S::at(j, j)];
      for (int i = j + 1; i < dimension; ++i) sum = fma(z[i], inverse[S::at(i, j)], sum);
      sums[1 + j] = fma(term, sum, sums[1 + j]);
    }
  }

  template <class V, bool Gradient, class S>
  CREDENT_FN static void from_gaussians(S shape, const OverlapTask& task, const T* left,
                                        const T* right, T* out) {
    const int dimension = shape.dimension();
    const int width = Gradient ? shape.fields() : 1;
    V sums[Gradient ? S::field_capacity : 1];
    for (int f = 0; f < width; ++f) sums[f] = T(0);
    for (int n = 0; n < task.count; ++n, right += overlap_fields(dimension, task.right_points)) {
      Sweep<V, S> pair;
      for (int i = 0; i < dimension; ++i) {
        pair.solved[i] = V::load(left + (1 + i) * overlap_block) - right[1 + i];
        for (int j = 0; j <= i; ++j) {
          const int f = 1 + dimension + S::at(i, j);
          const V other = task.right_points ? T(i == j ? 1 : 0) : right[f];
          pair.matrix[S::at(i, j)] = other + V::load(left + f * overlap_block);
        }
      }
      pair.template run<Gradient>(shape);
      const V term = pair.factor * bounded_exp2(pair.exponent + (V::load(left) + right[0]));
      sums[0] = sums[0] + term;
      if constexpr (Gradient) {
        for (int i = 0; i < dimension; ++i) {
          sums[1 + i] = fma(term, pair.solved[i], sums[1 + i]);
          for (int j = 0; j <= i; ++j) {
            V& sum = sums[1 + dimension + S::at(i, j)];
            sum = fma(term, fma(pair.solved[i], pair.solved[j], pair.matrix[S::at(i, j)]), sum);
          }
        }
      }
    }
    for (int f = 0; f < width; ++f) sums[f].store(out + f * overlap_block);
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
