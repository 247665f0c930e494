#pragma once

#include <Eigen/Core>

#include "credent/mixture/components.hpp"

namespace credent {

/// Where an optimisation starts, in r dimensions of its own.
struct StartingPoint {
  /// K, all finite.
  Eigen::VectorXd log_weights;
  /// K × r.
  Eigen::MatrixXd means;
  /// Lower Cholesky factors side by side, r × Kr; empty for points.
  Eigen::MatrixXd factors;
  /// r × r. A mean moves in steps of its component's covariance plus this.
  Eigen::MatrixXd blur;
  bool free_weights = true;
};

/// Maps free numbers to valid components with a given mean and covariance. Zeros give the start.
///
/// Weights are a softmax. A mean is m₀ + chol(C₀ + E) z, and a factor is L₀ T, with T lower
/// triangular and its diagonal in logarithms. A light component's numbers are scaled up, so that
/// all have about the same curvature. An affine map of the whole then restores the moments.
class Parametrisation {
 public:
  /// The covariance is `root` · `root`ᵀ, with `root` of d × r. For Gaussians it is lower
  /// triangular.
  Parametrisation(StartingPoint start, Eigen::VectorXd mean, Eigen::MatrixXd root);

  /// How many free numbers there are.
  [[nodiscard]] Eigen::Index size() const { return count_ * numbers_each_; }

  /// Sets `components`. They are not finite where the unmapped ones do not span r dimensions.
  void move_to(const Eigen::VectorXd& x);
  [[nodiscard]] const Components& components() const { return components_; }
  /// Of Gaussian components.
  [[nodiscard]] GaussianMixture mixture() const;

  /// Turns a gradient by `components` into one by the free numbers.
  void pull_back(const Components& gradient, Eigen::VectorXd& out);

 private:
  // D and R are d and r, and C is `columns_`, as sizes of small_matrix.hpp.
  template <class Action>
  void with_sizes(const Action& action);
  template <class R, class C>
  void expand(R r, C c, const double* x);
  template <class D, class R, class C>
  void match_moments(D d, R r, C c);
  template <class D, class R, class C>
  void pull_through_map(D d, R r, C c, const Components& gradient);
  template <class R, class C>
  void pull_through_start(R r, C c, double* out);

  StartingPoint start_;
  Eigen::VectorXd mean_;
  Eigen::MatrixXd root_;
  Eigen::Index count_;
  /// A component's block: its offset from the mean, then for a Gaussian its factor.
  int columns_;
  int numbers_each_;
  Eigen::VectorXd scales_;
  /// Each component's chol(C₀ + E), or one for all points.
  Eigen::MatrixXd steps_;

  Eigen::VectorXd weights_;
  /// The derivative of each T's diagonal, r × K.
  Eigen::MatrixXd diagonal_slopes_;
  /// The blocks side by side, before the map (r rows) and after it (d rows).
  Eigen::MatrixXd blocks_;
  Eigen::MatrixXd mapped_;
  /// The inverse factor of the covariance before the map, and the map: `root_` times that.
  Eigen::MatrixXd whitening_;
  Eigen::MatrixXd map_;
  Components components_;

  // Gradients by what they are named for, and room for intermediate results.
  Eigen::VectorXd by_log_weights_;
  Eigen::MatrixXd by_blocks_;
  Eigen::MatrixXd by_mapped_;
  Eigen::MatrixXd first_room_;
  Eigen::MatrixXd second_room_;
};

/// Starts from a mixture without weights of zero.
[[nodiscard]] Parametrisation parametrise(const GaussianMixture& start, const Eigen::MatrixXd& blur,
                                          const Eigen::VectorXd& mean,
                                          const Eigen::MatrixXd& covariance);

}  // namespace credent
