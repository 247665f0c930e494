#pragma once

// The kernel that compares predicted measurements with detections.

#include <cstdint>

#include "kernels/args/common.hpp"

namespace credent::kernels {

inline constexpr int most_gated_entries = 16;

/// A record of a prediction or detection: its mean, then its covariance's lower triangle.
CREDENT_FN constexpr int gate_fields(int dimension) { return dimension + triangle(dimension); }

/// For each listed pair, with r the difference of the means and S the sum of the covariances.
template <class T>
struct GatePairs {
  /// Records, one after another.
  const T* predictions;
  const T* detections;
  int dimension;
  /// The records of each pair. Padding repeats a valid one.
  const std::int32_t* prediction_of;
  const std::int32_t* detection_of;
  /// A multiple of `row_padding`.
  std::int64_t count;
  /// rᵀS⁻¹r.
  T* distances;
  /// ln N(r; 0, S).
  T* log_likelihoods;
};

CREDENT_KERNEL_FAMILY(GatingKernels, List<GatePairs<double>>);

}  // namespace credent::kernels
