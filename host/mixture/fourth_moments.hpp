#pragma once

#include <Eigen/Core>

#include "credent/core/executor.hpp"
#include "credent/mixture/components.hpp"

namespace credent {

/// The responses of `moment_probes` of degree four, in another order. Each takes a few operations
/// per component, where a polynomial probe takes O(d²).
[[nodiscard]] Eigen::VectorXd moments_to_fourth(Executor& executor, const Components& f,
                                                const Eigen::VectorXd& centre,
                                                const Eigen::VectorXd& scale);

}  // namespace credent
