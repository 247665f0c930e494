#pragma once

#include <Eigen/Core>
#include <cstdint>

#include "credent/filter/filter.hpp"

namespace credent {

/// The moments of weighted particles. Nothing but `log_weight` means anything if that is −∞.
struct ParticleSummary {
  explicit ParticleSummary(int dimension);

  /// From the `WeightFields` of particles at `origin`, whose angles were wrapped about `centres`,
  /// or about 0 if that is null.
  void read(const double* totals, const Eigen::VectorXd& origin, std::uint64_t angles,
            const float* centres);

  /// Of the sum of the weights, and of the largest.
  double log_weight = 0;
  double log_heaviest = 0;
  double effective_size = 0;
  Estimate estimate;
  /// The mean less the origin.
  Eigen::VectorXd offset;
  /// Whether some particles may be over half a turn from a mean as they were wrapped, which makes
  /// the covariance too large.
  bool rough = false;
};

/// x ← mean + shrink · (x − mean) + spread · z, with z standard normal, blurs particles by a kernel
/// of covariance spread · spreadᵀ and keeps their mean and covariance.
struct ParticleSmoothing {
  explicit ParticleSmoothing(int dimension);

  /// The kernel is diag(quantum²), narrowed to a tenth of `covariance` in each direction where it
  /// exceeds that. An empty `quantum` has no limit. Allocates nothing.
  void choose(const Eigen::MatrixXd& covariance, const Eigen::VectorXd& quantum);

  Eigen::MatrixXd shrink;
  Eigen::MatrixXd spread;
};

}  // namespace credent
