#pragma once

#include <Eigen/Core>

namespace credent {

/// The blur E and the window N(ω, W) of the weak distance, in the data's units. Each may be one
/// number for every dimension, a column with one number per dimension, or for E and W a full
/// covariance matrix. One that is left empty is chosen from the mean m and the covariance P of the
/// distribution at hand, so that no result depends on origin or units.
struct WeakOptions {
  /// Variance of the blur; by default P · d² / (64 + 8d). Finer shape is not seen. It may be zero
  /// except for point masses.
  Eigen::MatrixXd blur;
  /// By default m.
  Eigen::VectorXd window_mean;
  /// By default 4 (P + E). Differences outside the window count for little.
  Eigen::MatrixXd window_variance;

  /// The same numbers for every dimension.
  [[nodiscard]] static WeakOptions isotropic(double blur, double window_mean,
                                             double window_variance);

  /// Whether all three are left to be chosen.
  [[nodiscard]] bool empty() const {
    return blur.size() == 0 && window_mean.size() == 0 && window_variance.size() == 0;
  }

  /// All three at full size (d × d, d, d × d), for a distribution of that mean and covariance,
  /// which may be singular. Throws InvalidArgument for a size that does not fit, a value that is
  /// not finite, or a variance that is not positive definite.
  [[nodiscard]] WeakOptions resolved(const Eigen::VectorXd& mean,
                                     const Eigen::MatrixXd& covariance) const;
};

}  // namespace credent
