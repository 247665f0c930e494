#pragma once

#include <Eigen/Core>

#include "credent/mixture/components.hpp"
#include "credent/mixture/weak_options.hpp"

namespace credent {

/// How two distributions are smoothed before they are compared.
struct Smoothing {
  Eigen::MatrixXd blur;
  /// Both are empty for no window.
  Eigen::VectorXd window_mean;
  /// V = W / 2, the variance of the window's square.
  Eigen::MatrixXd half_window;
};

/// The coordinates in which a weak distance is computed. They are centred on the data, and scaled
/// so that two points overlap with the covariance (E⁻¹ + V⁻¹)⁻¹ + E = I.
class WeakFrame {
 public:
  /// For data of that mean and covariance. Throws InvalidArgument for options that do not fit, or
  /// for `points` without blur.
  WeakFrame(const WeakOptions& options, const Eigen::VectorXd& mean,
            const Eigen::MatrixXd& covariance, bool points);

  /// Resolved, in the data's units.
  [[nodiscard]] const WeakOptions& options() const { return options_; }
  /// The same in this frame.
  [[nodiscard]] const Smoothing& smoothing() const { return smoothing_; }
  /// The factor between a weak distance and the sums of `WeakTerms`, as a logarithm.
  [[nodiscard]] double log_scale() const { return log_scale_; }
  /// Takes a direction into this frame; lower triangular.
  [[nodiscard]] const Eigen::MatrixXd& whitening() const { return whitening_; }

  /// Each takes points as rows.
  [[nodiscard]] Eigen::MatrixXd enter(const Eigen::MatrixXd& points) const;
  [[nodiscard]] Eigen::MatrixXd leave(const Eigen::MatrixXd& points) const;
  [[nodiscard]] GaussianMixture enter(const GaussianMixture& mixture) const;
  [[nodiscard]] GaussianMixture leave(const GaussianMixture& mixture) const;
  [[nodiscard]] PointSet enter(const PointSet& points) const;
  /// Turns a gradient by parameters in this frame into one by those in the data's units.
  void leave_gradient(Components& gradient) const;

 private:
  WeakOptions options_;
  Eigen::VectorXd centre_;
  Eigen::MatrixXd factor_;
  Eigen::MatrixXd whitening_;
  Smoothing smoothing_;
  double log_scale_;
};

}  // namespace credent
