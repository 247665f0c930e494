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
      V column[S::capacity];
      for (int i = 0; i < dimension; ++i) column[i] = matrix[i < k ? S::at(k, i) : S::at(i, k)];
      for (int i = 0; i < dimension; ++i) {
        if (i == k) continue;
        const V scaled = column[i] * inverse;
        for (int j = 0; j <= i; ++j) {
          if (j != k) matrix[S::at(i, j)] = fma(-scaled, column[j], matrix[S::at(i, j)]);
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
      if (!task.left_points || !task.right_points) {
        add_gaussians<V>(shape, task, left, right, out);
      } else if (task.gradient) {
        add_points<V, true>(shape, task.count, left, right, out);
      } else {
        add_points<V, false>(shape, task.count, left, right, out);
      }
    }
  }

 private:
  /// Saturates far above any term that matters, where the exponent's bits would wrap round.
  template <class V>
  CREDENT_FN static V bounded_exp2(const V& exponent) {
    return exp2(if_less(V(T(900)), exponent, V(T(900)), exponent));
  }

  template <class V, bool Gradient, class S>
  CREDENT_FN static void add_points(S shape, int count, const T* left, const T* right, T* out) {
    const int dimension = shape.dimension();
    const int width = Gradient ? 1 + dimension : 1;
    V own[1 + S::capacity];
    V sums[1 + S::capacity];
    for (int f = 0; f <= dimension; ++f) {
      own[f] = V::load(left + f * overlap_block);
      sums[f] = T(0);
    }
    for (int n = 0; n < count; ++n, right += 1 + dimension) {
      V offset[S::capacity];
      V square = T(0);
      for (int i = 0; i < dimension; ++i) {
        offset[i] = own[1 + i] - right[1 + i];
        square = fma(offset[i], offset[i], square);
      }
      const V term = bounded_exp2(fma(square, T(-0.5) * Format<T>::log2e, own[0] + right[0]));
      sums[0] = sums[0] + term;
      for (int f = 1; f < width; ++f) sums[f] = fma(term, offset[f - 1], sums[f]);
    }
    for (int f = 0; f < width; ++f) sums[f].store(out + f * overlap_block);
  }

  template <class V, class S>
  CREDENT_FN static void add_gaussians(S shape, const OverlapTask& task, const T* left,
                                       const T* right, T* out) {
    const int dimension = shape.dimension();
    V sums[S::field_capacity];
    for (int f = 0; f < shape.fields(); ++f) sums[f] = T(0);
    for (int n = 0; n < task.count; ++n, right += overlap_fields(dimension, task.right_points)) {
      Sweep<V, S> pair;
      for (int i = 0; i < dimension; ++i) {
        pair.solved[i] = V::load(left + (1 + i) * overlap_block) - right[1 + i];
        for (int j = 0; j <= i; ++j) {
          const int f = 1 + dimension + S::at(i, j);
          const V other = task.right_points ? T(i == j ? 1 : 0) : right[f];
          pair.matrix[S::at(i, j)] =
              task.left_points ? other : other + V::load(left + f * overlap_block);
        }
      }
      pair.run(shape);
      const V term = pair.factor * bounded_exp2(pair.exponent + (V::load(left) + right[0]));
      sums[0] = sums[0] + term;
      for (int i = 0; i < dimension; ++i) {
        sums[1 + i] = fma(term, pair.solved[i], sums[1 + i]);
        for (int j = 0; j <= i; ++j) {
          V& sum = sums[1 + dimension + S::at(i, j)];
          sum = fma(term, fma(pair.solved[i], pair.solved[j], pair.matrix[S::at(i, j)]), sum);
        }
      }
    }
    const int width = task.gradient ? overlap_fields(dimension, task.left_points) : 1;
    for (int f = 0; f < shape.fields(); ++f) {
      if (f < width) sums[f].store(out + f * overlap_block);
    }
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
