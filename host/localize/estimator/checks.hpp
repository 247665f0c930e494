#pragma once

// Each throws InvalidArgument with the cause.

#include <Eigen/Core>

#include "credent/localize/localizer.hpp"

namespace credent {

const LocalizerOptions& checked(const LocalizerOptions& options);
void check_angles(const Scan& scan);

/// A matrix that times its transpose is `covariance`, which may be singular.
[[nodiscard]] Eigen::Matrix3d pose_covariance_factor(const Eigen::Matrix3d& covariance);

}  // namespace credent
