#pragma once

// The kernel behind the weak distance: overlaps of Gaussians or point masses, with gradients.

#include "kernels/args/common.hpp"

namespace credent::kernels {

/// Left components that share a task. They fill the widest register, so small mixtures waste
/// little.
inline constexpr int overlap_block = 8;

/// Numbers that describe a component: log₂ weight, mean and, unless it is a point, the lower
/// triangle of its covariance.
CREDENT_FN constexpr int overlap_fields(int dimension, bool point) {
  return point ? 1 + dimension : field_count(dimension, false);
}

/// One block of left components against a run of right ones. Positions count numbers in `data`.
struct OverlapTask {
  /// Field f of left component i is at left + f · `overlap_block` + i; a multiple of the block.
  std::int64_t left;
  /// The fields of one right component follow those of the other. Against left points, a Gaussian
  /// has the inverse of its Cholesky factor in place of its covariance S, and det(S)^−½ in its
  /// weight.
  std::int64_t right;
  /// Where the results go in `out`, laid out like the left block: all fields, or only the first.
  std::int64_t out;
  int count;
  bool left_points;
  /// They have the covariance I.
  bool right_points;
  bool gradient;
};

/// With Δ the left mean less the right, S the sum of the covariances, u = S⁻¹Δ and
/// k = 2^(sum of the log₂ weights) · det(S)^−½ · exp(−Δᵀu / 2), each left component gets the sums
/// of k, k u and k (u uᵀ − S⁻¹) over its task's right components. The last two are the derivatives
/// of the first by the left mean, negated, and by the left covariance, doubled.
template <class T>
struct Overlaps {
  const T* data;
  const OverlapTask* tasks;
  std::int64_t count;
  int dimension;
  /// Right components in a typical task.
  int effort;
  T* out;
};

CREDENT_KERNEL_FAMILY(WeakKernels, List<Overlaps<double>>);

}  // namespace credent::kernels
