#pragma once

#include <Eigen/Core>
#include <memory>

#include "credent/mixture/conditional.hpp"

namespace credent {

/// A conditional mixture at one input at a time, on the host and without allocating.
class GatedModel {
 public:
  explicit GatedModel(const ConditionalMixture& model);

  /// Everything below refers to the last inputs.
  void condition(const double* inputs);

  /// Writes the outputs' mean, its derivative by the inputs, and the lower Cholesky factor of their
  /// covariance. Matrices go by columns.
  void moments(double* mean, double* slope, double* factor);

  /// Writes the draw that a uniform number in [0, 1) and one standard normal per output give.
  void draw(double uniform, const double* normals, double* outputs) const;

 private:
  std::shared_ptr<const GaussianMixture> joint_;
  int inputs_;
  int outputs_;
  /// ln of each component's weight over the determinant of its inputs' factor.
  Eigen::VectorXd log_heights_;

  /// For each component: its probability, the whitened inputs, and the outputs' mean.
  Eigen::VectorXd shares_;
  Eigen::MatrixXd whitened_;
  Eigen::MatrixXd means_;
  Eigen::VectorXd gap_;
  Eigen::VectorXd row_;
};

/// The moments of a model that has one component or no inputs. Its mean is affine in the inputs.
struct LinearMoments {
  /// The mean input, and the outputs' mean there.
  Eigen::VectorXd centre;
  Eigen::VectorXd mean;
  Eigen::MatrixXd slope;
  Eigen::MatrixXd factor;
};

[[nodiscard]] LinearMoments linear_moments(const ConditionalMixture& model);

}  // namespace credent
