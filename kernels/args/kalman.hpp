#pragma once

// Many independent Kalman filters, one in each lane.

#include <cstdint>

#include "kernels/args/common.hpp"

namespace credent::kernels {

/// Of states, and of measured entries.
inline constexpr int most_batch_entries = 16;

/// Where the numbers of one filter lie, in arrays with one field after another. Matrices go row by
/// row, and covariances are lower triangular factors.
struct KalmanFields {
  int states;
  int measured;
  int controls;

  // Of a model x′ = F·x + B·u + w and y = H·x + v.
  CREDENT_FN int transition(int i, int j) const { return i * states + j; }
  CREDENT_FN int transition_noise(int i, int j) const { return states * states + triangle(i) + j; }
  CREDENT_FN int observation(int i, int j) const {
    return transition_noise(states, 0) + i * states + j;
  }
  CREDENT_FN int observation_noise(int i, int j) const {
    return observation(measured, 0) + triangle(i) + j;
  }
  CREDENT_FN int control(int i, int k) const {
    return observation_noise(measured, 0) + i * controls + k;
  }
  CREDENT_FN int model_fields() const { return control(states, 0); }

  // Of a belief.
  static constexpr int log_likelihood = 0;
  /// The last measurement's squared Mahalanobis distance.
  static constexpr int distance = 1;
  /// How many measurements were left out.
  static constexpr int rejected = 2;
  CREDENT_FN static constexpr int mean(int i) { return 3 + i; }
  CREDENT_FN int factor(int i, int j) const { return mean(states) + triangle(i) + j; }
  CREDENT_FN int belief_fields() const { return factor(states, 0); }
};

/// Takes each filter through `steps` steps, each an update and then a prediction. Field f of filter
/// i is at [f · count + i] in every array but `models`.
template <class T>
struct KalmanSteps {
  KalmanFields fields;
  /// A multiple of `row_padding`.
  std::int64_t count;
  int steps;
  /// Whether the last step has its prediction.
  bool predict_last;
  /// Field f of filter i is at [f · model_count + i % model_count].
  const T* models;
  /// `count`, or `row_padding` copies of one model.
  std::int64_t model_count;
  /// Bit i marks entry i as an angle.
  std::uint64_t state_angles;
  std::uint64_t measured_angles;
  /// Entry k − 1 is the squared distance from which a measurement of k entries is left out.
  const T* limits;
  /// The fields of each step in turn, NaN where missing. Null for no updates.
  const T* measured;
  /// Likewise; null for zeros.
  const T* controls;
  T* beliefs;
  /// Unless null, receives the means after each update.
  T* means;
};

CREDENT_KERNEL_FAMILY(KalmanKernels, List<KalmanSteps<double>>);

}  // namespace credent::kernels
