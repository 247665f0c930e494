#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <optional>

#include "credent/mixture/weak_options.hpp"

namespace credent {

inline constexpr std::int64_t max_particles = 1'000'000'000;

/// How particles of uneven weight become equal ones. The first four copy each particle as often as
/// its weight deserves on average, and go from the least added noise to the most.
enum class Resampling {
  /// Evenly spaced picks after one random shift. Also the fastest.
  systematic,
  /// One random pick in each of N equal parts of the weight.
  stratified,
  /// The whole part of each particle's due, and independent picks for the rest.
  residual,
  /// Independent picks.
  multinomial,
  /// `systematic`, then a jitter as wide as the least discernible quantum, after shrinking towards
  /// the mean so that the covariance stays. For states with little or no process noise.
  ldq,
  /// New points of least weak distance to the old, with their mean and covariance. It runs through
  /// the host and takes time in proportion to N², so it suits a few hundred particles.
  weak
};

struct ParticleOptions {
  /// By default 10,000, or 500 with `weak`. Errors fall with the square root.
  std::optional<std::int64_t> count;
  Resampling resampling = Resampling::systematic;
  /// Resamples when the effective sample size falls below this share of the count: 0 never, and 1
  /// after every update.
  double threshold = 0.5;
  /// The least discernible quantum of each state, or one for all: the deviation of the kernels of
  /// `ldq` and of `ParticleFilter::mixture`. They take at most a tenth of the variance in any
  /// direction, and exactly that if this is empty.
  Eigen::VectorXd quantum;
  /// For `weak`.
  WeakOptions weak;
  /// Whether an update also gives residuals and deviations, from the unscented transform of the
  /// predicted particles' moments. That takes about a fifth of a step, and the gate needs it.
  bool innovations = true;
};

}  // namespace credent
