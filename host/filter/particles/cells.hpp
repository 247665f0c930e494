#pragma once

#include <Eigen/Core>
#include <utility>
#include <vector>

#include "credent/mixture/point_set.hpp"

namespace credent {

/// Some of the particles.
struct ParticleCell {
  /// `scales` makes the states' variances comparable.
  ParticleCell(PointSet members, double share, const Eigen::VectorXd& scales)
      : points(std::move(members)),
        weight(share),
        mean(points.mean()),
        covariance(points.covariance()),
        scatter(weight * covariance.diagonal().cwiseProduct(scales).maxCoeff(&axis)) {}

  bool operator<(const ParticleCell& other) const { return scatter < other.scatter; }

  PointSet points;
  double weight;
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
  /// The state along which it scatters most.
  int axis = 0;
  double scatter;
};

/// Cuts the cell of the most scatter at its mean, up to `count` - 1 times. Cells of equal weight
/// would not do: one of them would span the gap between two modes.
[[nodiscard]] std::vector<ParticleCell> cut_into_cells(PointSet points,
                                                       const Eigen::VectorXd& variances, int count);

}  // namespace credent
