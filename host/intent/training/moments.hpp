#pragma once

// Learning one `NodeDensity` from weighted points. A point holds the numbers of the continuous
// parents, and then those of a continuous node itself, which may be missing.

#include <Eigen/Core>
#include <span>
#include <vector>

#include "credent/intent/network.hpp"

namespace credent::training {

/// The mean and variance of each number over all points of some parameters.
struct PointScale {
  Eigen::VectorXd centre;
  Eigen::VectorXd variance;
};

class DensityMoments {
 public:
  /// `density` and `scale` must outlive it.
  DensityMoments(const NodeDensity& density, const PointScale& scale);

  /// Shares the point among the components. Returns ln of the mixture's density at it.
  double add(std::span<const double> point, double weight);
  /// The same for a complete point that belongs to one component.
  void add_to(int component, std::span<const double> point, double weight);
  void merge(const DensityMoments& other);

  [[nodiscard]] int components() const { return static_cast<int>(sums_.size()); }
  [[nodiscard]] double count() const;
  /// The density that explains the points best. Without any, it is the one that they were shared
  /// by.
  [[nodiscard]] NodeDensity maximise(bool diagonal, double variance_floor) const;

 private:
  /// Sets `shares_` to ln of each component's weight and density at `target_`.
  void score_complete();
  /// The same with missing numbers, and sets `fills_` and `spreads_`.
  void score_incomplete();

  const NodeDensity* density_;
  const PointScale* scale_;
  /// For each component Σ w (1, z)(1, z)ᵀ, its lower triangle, with z the point less the centre.
  std::vector<Eigen::MatrixXd> sums_;
  Eigen::VectorXd log_heights_;

  /// The numbers that the mixture is over: the point, or what the gain leaves of the node's own.
  Eigen::VectorXd target_;
  Eigen::VectorXd whitened_;
  Eigen::VectorXd shares_;
  Eigen::VectorXd extended_;
  /// For each component, the mean and covariance of `target_` given its known numbers.
  std::vector<Eigen::VectorXd> fills_;
  std::vector<Eigen::MatrixXd> spreads_;
};

}  // namespace credent::training
