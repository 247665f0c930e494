#pragma once

// The direct optimiser: L-BFGS over weights, means and covariances that are valid by construction,
// with the mean and covariance of the whole kept exact.

#include <Eigen/Core>
#include <functional>

#include "credent/core/executor.hpp"
#include "credent/mixture/components.hpp"
#include "credent/solve/minimise.hpp"

namespace credent {

/// Returns the value at `at`, whose weights sum to one, and adds its gradient to `gradient`, which
/// arrives as zeros of the same shape. A value that is not finite marks a point to stay away from.
using MixtureObjective = std::function<double(const Components& at, Components& gradient)>;

struct OptimisedMixture {
  GaussianMixture mixture;
  MinimiseSummary summary;
};

/// Lowers `objective` from `start`, keeping its size, mean and covariance; `start` itself comes
/// back if nothing is better. The objective may have any scale, and is called in the coordinates of
/// `start`. A mean moves in steps of its component's covariance plus `blur` (d × d).
[[nodiscard]] OptimisedMixture optimise_mixture(Executor& executor, const GaussianMixture& start,
                                                const Eigen::MatrixXd& blur,
                                                const MixtureObjective& objective, int iterations);

}  // namespace credent
