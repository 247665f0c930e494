#include "host/mixture/weak_frame.hpp"

#include <cmath>
#include <numbers>

#include "credent/core/error.hpp"
#include "host/mixture/small_matrix.hpp"

namespace credent {

using small::congruent;
using small::lower_factor;
using small::lower_inverse;
using small::times;

WeakFrame::WeakFrame(const WeakOptions& options, const Eigen::VectorXd& mean,
                     const Eigen::MatrixXd& covariance, bool points)
    : options_(options.resolved(mean, covariance)), centre_(mean) {
  const auto d = static_cast<int>(mean.size());
  const Eigen::MatrixXd& blur = options_.blur;
  const Eigen::MatrixXd half_window = options_.window_variance / 2;
  if (!blur.isZero(0)) {
    const Eigen::MatrixXd inverse = lower_inverse(lower_factor(blur + half_window));
    factor_ =
        lower_factor(times(times(inverse, blur).transpose(), times(inverse, half_window)) + blur);
  } else if (points) {
    throw InvalidArgument("point masses need a blur above zero");
  } else {
    factor_ = lower_factor(WeakOptions{}.resolved(mean, covariance).blur);
  }
  whitening_ = lower_inverse(factor_);
  smoothing_ = {congruent(whitening_, blur), times(whitening_, options_.window_mean - centre_),
                congruent(whitening_, half_window)};
  // The window's square is (4π)^(−d/2) det(W)^−½ N(ω, V), and each of two densities has
  // (2π)^(−d/2).
  log_scale_ = -d * std::log(4 * std::pow(std::numbers::pi, 1.5)) -
               small::log_determinant(d, lower_factor(options_.window_variance).data()) -
               2 * small::log_determinant(d, factor_.data());
  if (!std::isfinite(log_scale_) || !smoothing_.half_window.allFinite() ||
      !smoothing_.window_mean.allFinite()) {
    throw InvalidArgument("the blur and the window are too far apart in scale for float64");
  }
}

Eigen::MatrixXd WeakFrame::enter(const Eigen::MatrixXd& points) const {
  return times(points.rowwise() - centre_.transpose(), whitening_.transpose());
}

Eigen::MatrixXd WeakFrame::leave(const Eigen::MatrixXd& points) const {
  return times(points, factor_.transpose()).rowwise() + centre_.transpose();
}

GaussianMixture WeakFrame::enter(const GaussianMixture& mixture) const {
  return GaussianMixture::from_factors(mixture.log_weights(), enter(mixture.means()),
                                       times(whitening_, mixture.covariance_factors()));
}

GaussianMixture WeakFrame::leave(const GaussianMixture& mixture) const {
  return GaussianMixture::from_factors(mixture.log_weights(), leave(mixture.means()),
                                       times(factor_, mixture.covariance_factors()));
}

PointSet WeakFrame::enter(const PointSet& points) const {
  return PointSet(enter(points.points()), points.weights());
}

void WeakFrame::leave_gradient(Components& gradient) const {
  gradient.means = times(gradient.means, whitening_);
  if (gradient.are_points()) return;
  for (Eigen::Index k = 0; k < gradient.size(); ++k) {
    gradient.covariance(k) = congruent(whitening_.transpose(), gradient.covariance(k));
  }
}

}  // namespace credent
