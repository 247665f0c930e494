#pragma once

// Gaussians in covariance form, and the arithmetic on pairs of them.

#include "kernels/args/greedy.hpp"
#include "kernels/body/elementary.hpp"
#include "kernels/body/shape.hpp"

// One GPU kernel holds all stages, and unrolling their long loops only costs registers.
#if defined(__CUDA_ARCH__)
#define CREDENT_KEEP_ROLLED _Pragma("unroll 1")
#else
#define CREDENT_KEEP_ROLLED
#endif

namespace credent::kernels::CREDENT_TARGET::greedy {

/// A CPU needs two registers in flight to hide the latency of the divisions.
using V = Lanes<double, (Lanes<double, 1>::size > 1 ? 2 : 1)>;

inline constexpr int block = GreedyLayout::block;
inline constexpr int weight_field = 0;
inline constexpr int log_det_field = 1;
/// The covariance's lower triangle follows the mean.
inline constexpr int mean_field = 2;

CREDENT_FN V lesser(const V& a, const V& b) { return if_less(a, b, a, b); }

/// For whole numbers `a` and `b`.
CREDENT_FN V if_equal(const V& a, const V& b, const V& then, const V& otherwise) {
  return if_less((a - b) * (a - b), 0.5, then, otherwise);
}

CREDENT_FN double first_lane(const V& value) {
  alignas(16) double lanes[V::size];
  value.store(lanes);
  return lanes[0];
}

/// One Gaussian, in every lane.
struct Single {
  double* first;

  CREDENT_FN double& at(int field) const { return first[field * block]; }
  CREDENT_FN V operator[](int field) const { return at(field); }
  CREDENT_FN void set(int field, const V& value) const { at(field) = first_lane(value); }
};

/// Neighbouring Gaussians, one in each lane.
struct Pack {
  double* first;

  CREDENT_FN V operator[](int field) const { return V::load(first + field * block); }
  CREDENT_FN void set(int field, const V& value) const { value.store(first + field * block); }
};

template <class S>
struct GaussianTable {
  double* data;
  S shape;

  CREDENT_FN int fields() const { return 1 + shape.fields(); }
  CREDENT_FN Single single(int i) const {
    const auto index = static_cast<unsigned>(i);
    return {data + std::int64_t{index / block} * block * fields() + index % block};
  }
  /// `i` is a multiple of the lane count.
  CREDENT_FN Pack pack(int i) const { return {single(i).first}; }
  CREDENT_FN void put(int i, Single source) const { put(i, source, fields()); }
  /// Only the first `count` fields.
  CREDENT_FN void put(int i, Single source, int count) const {
    const Single target = single(i);
    for (int f = 0; f < count; ++f) target.at(f) = source.at(f);
  }
};

/// A symmetric matrix M and a vector v.
template <class S>
struct QuadraticForm {
  V matrix[S::matrix_capacity];
  V vector[S::capacity];

  /// Returns log₂ det M and uses M up. With `Solve` it also adds vᵀM⁻¹v to `square`. A pivot that
  /// is lost in rounding counts as that rounding error.
  template <bool Solve>
  CREDENT_FN V eliminate(S shape, V& square) {
    const int d = shape.dimension();
    V least[S::capacity];
    V column[S::capacity];
    CREDENT_UNROLL_ON_GPU
    for (int i = 1; i < d; ++i) least[i] = matrix[S::at(i, i)] * 0x1p-52;
    V log_det = 0.0;
    V product = 1.0;
    CREDENT_UNROLL_ON_GPU
    for (int k = 0; k < d; ++k) {
      const V pivot = k == 0 ? matrix[0] : max(matrix[S::at(k, k)], least[k]);
      product = k % 4 == 0 ? pivot : product * pivot;
      if (k % 4 == 3 || k == d - 1) log_det = log_det + log2(product);
      const V inverse = 1.0 / pivot;
      if constexpr (Solve) square = fma(vector[k] * inverse, vector[k], square);
      CREDENT_UNROLL_ON_GPU
      for (int i = k + 1; i < d; ++i) {
        column[i] = matrix[S::at(i, k)];
        const V ratio = -column[i] * inverse;
        if constexpr (Solve) vector[i] = fma(ratio, vector[k], vector[i]);
        CREDENT_UNROLL_ON_GPU
        for (int j = k + 1; j <= i; ++j) {
          matrix[S::at(i, j)] = fma(ratio, column[j], matrix[S::at(i, j)]);
        }
      }
    }
    return log_det;
  }

  CREDENT_FN V log_det(S shape) {
    V unused = 0.0;
    return eliminate<false>(shape, unused);
  }

  /// The difference of the means and the covariance of the merge in which `b` has that share.
  template <class A, class B>
  CREDENT_FN void blend(S shape, A a, B b, const V& share, const V& other_share) {
    const int d = shape.dimension();
    const V both = share * other_share;
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < d; ++i) {
      vector[i] = b[mean_field + i] - a[mean_field + i];
      const V scaled = both * vector[i];
      CREDENT_UNROLL_ON_GPU
      for (int j = 0; j <= i; ++j) {
        const int field = mean_field + d + S::at(i, j);
        // Exact for equal Gaussians.
        matrix[S::at(i, j)] = fma(scaled, vector[j], fma(share, b[field] - a[field], a[field]));
      }
    }
  }
};

template <class S>
CREDENT_FN void set_log_det(S shape, Pack gaussians) {
  const int d = shape.dimension();
  QuadraticForm<S> form;
  CREDENT_UNROLL_ON_GPU
  for (int e = 0; e < triangle(d); ++e) form.matrix[e] = gaussians[mean_field + d + e];
  gaussians.set(log_det_field, form.log_det(shape));
}

/// Writes the Gaussian with the weight, mean and covariance of `a` and `b` together. `out` may be
/// either of them.
template <class S, class A, class B, class Out>
CREDENT_FN void merge(S shape, A a, B b, Out out) {
  const int d = shape.dimension();
  const V weight = a[weight_field] + b[weight_field];
  const V share = b[weight_field] / weight;
  const V other_share = a[weight_field] / weight;
  QuadraticForm<S> form;
  form.blend(shape, a, b, share, other_share);
  CREDENT_UNROLL_ON_GPU
  for (int i = 0; i < d; ++i) {
    out.set(mean_field + i, fma(share, form.vector[i], a[mean_field + i]));
    // Where `a` is very light and wide, rounding could leave no variance.
    const int field = mean_field + d + S::at(i, i);
    form.matrix[S::at(i, i)] = max(form.matrix[S::at(i, i)], lesser(a[field], b[field]));
  }
  CREDENT_UNROLL_ON_GPU
  for (int e = 0; e < triangle(d); ++e) out.set(mean_field + d + e, form.matrix[e]);
  out.set(log_det_field, form.log_det(shape));
  out.set(weight_field, weight);
}

/// Gives `a` the weight and mean of that merge, and nothing else.
template <class S>
CREDENT_FN void merge_means(S shape, Single a, Single b) {
  a.at(weight_field) += b.at(weight_field);
  const V share = b.at(weight_field) / a.at(weight_field);
  for (int f = mean_field; f < mean_field + shape.dimension(); ++f) {
    a.set(f, fma(share, b[f] - a[f], a[f]));
  }
}

/// Runnalls' bound on the divergence that merging adds at those weights, times 2 / ln 2.
template <class S>
CREDENT_FN V divergence_bound(S shape, Pack a, Single b, const V& weight_a, const V& weight_b) {
  // As one weight outgrows the other the bound tends to a limit, which rounding would hide.
  const V capped_a = lesser(weight_a, weight_b * 0x1p24);
  const V capped_b = lesser(weight_b, weight_a * 0x1p24);
  const V share = capped_b / (capped_a + capped_b);
  QuadraticForm<S> form;
  form.blend(shape, a, b, share, 1.0 - share);
  const V log_det = form.log_det(shape);
  return fma(capped_a, log_det - a[log_det_field], capped_b * (log_det - b[log_det_field]));
}

template <class S>
CREDENT_FN V squared_distance(S shape, Pack a, Single b) {
  V sum = 0.0;
  for (int i = 0; i < shape.dimension(); ++i) {
    const V gap = a[mean_field + i] - b[mean_field + i];
    sum = fma(gap, gap, sum);
  }
  return sum;
}

/// The integral of the product of two unit Gaussians, in units of the peak of one whose
/// determinant has the logarithm `least_log_det`.
template <class S, class B>
CREDENT_FN V overlap(S shape, Pack a, B b, double least_log_det) {
  const int d = shape.dimension();
  QuadraticForm<S> form;
  CREDENT_UNROLL_ON_GPU
  for (int i = 0; i < d; ++i) form.vector[i] = a[mean_field + i] - b[mean_field + i];
  CREDENT_UNROLL_ON_GPU
  for (int e = 0; e < triangle(d); ++e) {
    form.matrix[e] = a[mean_field + d + e] + b[mean_field + d + e];
  }
  V square = 0.0;
  const V log_det = form.template eliminate<true>(shape, square);
  return exp2(fma(square, Format<double>::log2e, log_det - least_log_det) * -0.5);
}

/// The same for each Gaussian with itself.
template <class S, class A>
CREDENT_FN V self_overlap(S shape, A a, double least_log_det) {
  return exp2((a[log_det_field] + (shape.dimension() - least_log_det)) * -0.5);
}

}  // namespace credent::kernels::CREDENT_TARGET::greedy
