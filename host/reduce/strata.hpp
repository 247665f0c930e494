#pragma once

#include <Eigen/Core>
#include <vector>

namespace credent {

/// Weighted points in the order of a k-d tree's leaves, so that neighbours in the order are near
/// each other in space.
class Strata {
 public:
  /// `points` has one per row, in columns of about equal spread.
  Strata(const Eigen::MatrixXd& points, const Eigen::VectorXd& weights);

  /// The middle row of each of `count` runs of equal weight. A heavy row is picked several times.
  [[nodiscard]] std::vector<Eigen::Index> picks(Eigen::Index count) const;

 private:
  std::vector<Eigen::Index> order_;
  std::vector<double> running_weights_;
};

}  // namespace credent
