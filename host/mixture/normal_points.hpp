#pragma once

#include <Eigen/Core>

namespace credent {

/// A rule for the standard normal with exact moments up to the third. Each column is a weight and
/// then a point.
[[nodiscard]] Eigen::MatrixXd normal_points(int dimension);

}  // namespace credent
