#pragma once

#include <Eigen/Core>

#include "credent/mixture/gaussian_mixture.hpp"
#include "credent/mixture/point_set.hpp"

namespace credent {

/// The parameters of K Gaussians or point masses as plain arrays, or a gradient by each of them.
///
/// A gradient takes the log weights as independent, without normalising them. It is symmetric in
/// each covariance, such that a symmetric change δC changes the value by Σᵢⱼ Gᵢⱼ δCᵢⱼ.
struct Components {
  /// K.
  Eigen::VectorXd log_weights;
  /// K × d.
  Eigen::MatrixXd means;
  /// Side by side, d × Kd; empty for point masses.
  Eigen::MatrixXd covariances;

  [[nodiscard]] Eigen::Index size() const { return means.rows(); }
  [[nodiscard]] int dimension() const { return static_cast<int>(means.cols()); }
  [[nodiscard]] bool are_points() const { return covariances.size() == 0; }
  [[nodiscard]] auto covariance(Eigen::Index k) const {
    return covariances.middleCols(k * dimension(), dimension());
  }
  [[nodiscard]] auto covariance(Eigen::Index k) {
    return covariances.middleCols(k * dimension(), dimension());
  }
};

[[nodiscard]] Components components_of(const GaussianMixture& mixture);
[[nodiscard]] Components components_of(const PointSet& points);
/// Zeros in the shape of `components`.
[[nodiscard]] Components zeros_like(const Components& components);

}  // namespace credent
