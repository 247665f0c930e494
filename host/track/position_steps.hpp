#pragma once

// Kalman steps for the usual model: a state is m positions and then their rates, and the positions
// are what is measured. They take a fraction of the general steps' time, because they form
// covariances. Each returns false, and changes nothing, where that would lose over four digits.

#include <Eigen/Core>
#include <span>

#include "host/filter/gaussian_steps.hpp"
#include "host/track/scan.hpp"

namespace credent::position_steps {

[[nodiscard]] bool suits_observation(const Eigen::MatrixXd& observation);
/// Whether each position moves only by its own rate, and each rate at most fades.
[[nodiscard]] bool suits_transition(const Eigen::MatrixXd& transition);

/// With the motion's noise `covariance` · `scale`².
[[nodiscard]] bool predict(const Eigen::MatrixXd& transition, const Eigen::MatrixXd& covariance,
                           double scale, FactoredGaussian& belief);

/// Turns `belief` into the Gaussian with the moments of a mixture: of itself with the weight
/// `missed`, and of its update by each row with that row's share. The weights need not sum to 1.
[[nodiscard]] bool update(const FactoredScan& scan, std::span<const RowShare> shares, double missed,
                          FactoredGaussian& belief);

/// Between the two forms of a Gaussian. For the first, both have the same size.
[[nodiscard]] bool set(const Estimate& estimate, FactoredGaussian& belief);
[[nodiscard]] bool describe(const FactoredGaussian& belief, Estimate& estimate);

}  // namespace credent::position_steps
