#pragma once

#include <Eigen/Core>

namespace credent {

/// A checked scan, with a column for each detection.
struct FactoredScan {
  Eigen::MatrixXd positions;
  /// The factors of the covariances, side by side.
  Eigen::MatrixXd noises;
  /// The model's `scale_entry`, or ones.
  Eigen::VectorXd scales;

  [[nodiscard]] int size() const { return static_cast<int>(positions.cols()); }
  [[nodiscard]] auto noise(int row) const {
    return noises.middleCols(row * positions.rows(), positions.rows());
  }
};

/// A row of the scan, and the probability that an existing target caused it.
struct RowShare {
  int row;
  double share;
};

}  // namespace credent
