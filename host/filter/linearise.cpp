#include "host/filter/linearise.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "credent/core/error.hpp"
#include "host/filter/vectors/vector_steps.hpp"
#include "kernels/body/square_root.hpp"

namespace credent {
namespace {

constexpr double least_alpha = 1e-4;

void check_sigma_points(const SigmaPoints& points) {
  if (points.alpha >= least_alpha && points.alpha <= 1 && points.beta >= 0 && points.kappa >= 0 &&
      std::isfinite(points.beta + points.kappa)) {
    return;
  }
  throw InvalidArgument(
      fmt::format("the sigma points have alpha {}, beta {} and kappa {}; alpha must lie from {} to "
                  "1, and the others be finite and at least 0",
                  points.alpha, points.beta, points.kappa, least_alpha));
}

/// The change of an angle is known only up to whole turns. It is the shortest, unless another is
/// what the derivative leads one to expect: a heading that is uncertain by more than half a turn
/// must keep its sign and size.
double angle_change(double change, double expected) {
  using kernels::square_root::wrapped;
  const double surprise = wrapped(change - expected);
  return std::abs(surprise) < 0.1 ? expected + surprise : wrapped(change);
}

}  // namespace

std::optional<SigmaPoints> points_unless_linear(const Relation& relation,
                                                const SigmaPoints& sigma_points) {
  check_sigma_points(sigma_points);
  if (relation.linear() && !relation.noise_depends_on_state()) return std::nullopt;
  return sigma_points;
}

Lineariser::Lineariser(const Relation& relation, const std::optional<SigmaPoints>& sigma_points)
    : evaluator_(relation),
      sigma_points_(sigma_points),
      learned_(relation.inputs() > 0),
      noise_depends_on_state_(relation.noise_depends_on_state()) {
  const int outputs = relation.outputs();
  const int n = relation.states();
  result_ = {Eigen::VectorXd::Zero(outputs), Eigen::MatrixXd::Zero(outputs, n),
             Eigen::MatrixXd::Zero(outputs, outputs), angle_mask(relation.angles())};
  if (!sigma_points) return;
  check_sigma_points(*sigma_points);
  const int rows = (2 * n / vectors::most_lanes + 1) * vectors::most_lanes;
  evaluator_.reserve_points(rows);
  points_.setZero(rows, n);
  images_.setZero(rows, outputs);
  point_.setZero(n);
  tangent_ = bends_ = result_.spread;
  weighted_noise_ = result_.noise;
}

const Linearisation& Lineariser::near(const FactoredGaussian& belief, const double* values) {
  take(values);
  if (!sigma_points_) {
    by_derivatives(belief);
    return result_;
  }
  if (result_.angles != 0) {
    spread_of(evaluator_.jacobian(belief.mean.data()), belief.factor, tangent_);
  }
  // Points that leave an equation's domain draw closer to the mean.
  const double unit = std::sqrt(static_cast<double>(belief.mean.size()) + sigma_points_->kappa);
  for (double alpha = sigma_points_->alpha; alpha >= least_alpha; alpha /= 2) {
    if (by_sigma_points(belief, alpha * unit, sigma_points_->beta - alpha * alpha)) break;
  }
  return result_;
}

void Lineariser::by_derivatives(const FactoredGaussian& belief) {
  const double* state = belief.mean.data();
  result_.mean = evaluator_.mean(state);
  if (noise_is_stale_) result_.noise = evaluator_.noise_factor(state);
  noise_is_stale_ = noise_depends_on_state_;
  spread_of(evaluator_.jacobian(state), belief.factor, result_.spread);
}

// With γ the reach, y₀ the outputs at the mean and yⱼ± those at a pair of points, let
// aⱼ = (yⱼ₊ − yⱼ₋) / 2γ, bⱼ = (yⱼ₊ + yⱼ₋) / 2 − y₀ and b = Σ bⱼ / γ². The usual weighted sums are
// then the mean y₀ + b and the covariance Σ aⱼaⱼᵀ + Σ bⱼbⱼᵀ / γ² + (β − α²) bbᵀ. The last two terms
// equal Σ (bⱼ + t·b)(bⱼ + t·b)ᵀ / γ² for a real t, so no weight's sign calls for a downdate.
bool Lineariser::by_sigma_points(const FactoredGaussian& belief, double reach, double excess) {
  const auto n = static_cast<int>(belief.mean.size());
  for (int k = 0; k < n; ++k) {
    double* column = &points_(0, k);
    const double centre = column[0] = belief.mean[k];
    for (int j = 0; j < n; ++j) {
      const double step = reach * belief.factor(k, j);
      column[1 + j] = centre + step;
      column[1 + n + j] = centre - step;
    }
  }
  evaluate(belief, reach);

  const double inverse = 1 / reach;
  const double t = excess / (1 + std::sqrt(std::max(1 + excess * n * inverse * inverse, 0.0)));
  for (int i = 0; i < images_.cols(); ++i) {
    const double* image = &images_(0, i);
    const double centre = image[0];
    double bias = 0;
    for (int j = 0; j < n; ++j) {
      double ahead = image[1 + j] - centre;
      double behind = image[1 + n + j] - centre;
      if (is_angle(result_.angles, i)) {
        ahead = angle_change(ahead, reach * tangent_(i, j));
        behind = angle_change(behind, -reach * tangent_(i, j));
      }
      result_.spread(i, j) = (ahead - behind) * (inverse / 2);
      bias += bends_(i, j) = (ahead + behind) * (inverse / 2);
    }
    bias *= inverse;
    result_.mean[i] = centre + bias;
    // An output that is undefined even at the mean is beyond help, and may be missing anyway.
    const bool defined = std::isfinite(centre);
    for (int j = 0; j < n; ++j) bends_(i, j) = defined ? bends_(i, j) + t * inverse * bias : 0;
  }
  widen_factor(bends_, result_.noise);
  return result_.noise.diagonal().allFinite();
}

void Lineariser::evaluate(const FactoredGaussian& belief, double reach) {
  result_.noise = evaluator_.noise_factor(belief.mean.data());
  const auto n = static_cast<int>(belief.mean.size());
  if (!noise_depends_on_state_) return evaluator_.means(points_, 2 * n + 1, images_);
  // Point by point, since a learned model gives both moments at once.
  images_.row(0) = evaluator_.mean(belief.mean.data());
  // No weight is negative, which could make a variance negative.
  const double outer_share = std::min(n / (reach * reach), 1.0);
  result_.noise *= std::sqrt(1 - outer_share);
  for (int row = 1; row <= 2 * n; ++row) {
    point_ = points_.row(row);
    images_.row(row) = evaluator_.mean(point_.data());
    weighted_noise_ = std::sqrt(outer_share / (2 * n)) * evaluator_.noise_factor(point_.data());
    widen_factor(weighted_noise_, result_.noise);
  }
}

}  // namespace credent
