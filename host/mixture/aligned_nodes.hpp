#pragma once

#include <Eigen/Core>

namespace credent {

/// Σ weights · N(x; offset, diag(variances)).
struct AlignedNodes {
  Eigen::VectorXd variances;
  /// One column per node.
  Eigen::MatrixXd offsets;
  Eigen::VectorXd weights;
};

/// N(x; 0, `covariance`) as a mixture of axis-aligned Gaussians, whose mass in a box has a closed
/// form. That mass is within about 1e-9 where a grid of 16,384 nodes suffices, else about 1e-3.
[[nodiscard]] AlignedNodes aligned_nodes(const Eigen::MatrixXd& covariance);

}  // namespace credent
