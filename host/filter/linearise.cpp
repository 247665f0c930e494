#include "host/filter/linearise.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "credent/core/error.hpp"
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
  if (relation.linear() && !relation.noise_depends_on_state()) return std::nullopt;
  return sigma_points;
}

Lineariser::Lineariser(const Relation& relation, const std::optional<SigmaPoints>& sigma_points)
    : evaluator_(relation),
      sigma_points_(sigma_points),
      linear_(relation.linear()),
      noise_depends_on_state_(relation.noise_depends_on_state()) {
  if (sigma_points) check_sigma_points(*sigma_points);
  const int outputs = relation.outputs();
  point_.setZero(relation.states());
  result_.mean = centre_ = ahead_ = behind_ = Eigen::VectorXd::Zero(outputs);
  result_.spread = jacobian_ = tangent_ = bends_ =
      Eigen::MatrixXd::Zero(outputs, relation.states());
  result_.noise = weighted_noise_ = Eigen::MatrixXd::Zero(outputs, outputs);
  result_.angles = angle_mask(relation.angles());
}

const Linearisation& Lineariser::near(const FactoredGaussian& belief, const double* values) {
  const bool new_values = evaluator_.set_values(values) || first_call_;
  first_call_ = false;
  if (!sigma_points_) {
    by_derivatives(belief, new_values);
    return result_;
  }
  centre_ = evaluator_.mean(belief.mean.data());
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

void Lineariser::by_derivatives(const FactoredGaussian& belief, bool new_values) {
  const double* state = belief.mean.data();
  result_.mean = evaluator_.mean(state);
  if (new_values || !linear_) jacobian_ = evaluator_.jacobian(state);
  if (new_values || noise_depends_on_state_) result_.noise = evaluator_.noise_factor(state);
  spread_of(jacobian_, belief.factor, result_.spread);
}

// With γ the reach, y₀ the outputs at the mean and yⱼ± those at a pair of points, let
// aⱼ = (yⱼ₊ − yⱼ₋) / 2γ, bⱼ = (yⱼ₊ + yⱼ₋) / 2 − y₀ and b = Σ bⱼ / γ². The usual weighted sums are
// then the mean y₀ + b and the covariance Σ aⱼaⱼᵀ + Σ bⱼbⱼᵀ / γ² + (β − α²) bbᵀ. The last two terms
// equal Σ (bⱼ + t·b)(bⱼ + t·b)ᵀ / γ² for a real t, so no weight's sign calls for a downdate.
bool Lineariser::by_sigma_points(const FactoredGaussian& belief, double reach, double excess) {
  const auto n = static_cast<int>(belief.mean.size());
  const double outer_share = n / (reach * reach);
  // Noise is averaged with no negative weight, which could make a variance negative.
  const double noise_weight = noise_depends_on_state_ ? std::min(outer_share, 1.0) / (2 * n) : 0;
  const double centre_weight = std::max(1 - 2 * n * noise_weight, 0.0);
  result_.noise = std::sqrt(centre_weight) * evaluator_.noise_factor(belief.mean.data());

  Eigen::VectorXd& bias = result_.mean;
  bias.setZero();
  for (int j = 0; j < n; ++j) {
    change_along(belief, j, reach, ahead_);
    add_noise(point_.data(), noise_weight);
    change_along(belief, j, -reach, behind_);
    add_noise(point_.data(), noise_weight);
    result_.spread.col(j) = (ahead_ - behind_) / (2 * reach);
    bends_.col(j) = (ahead_ + behind_) / (2 * reach);
    bias += bends_.col(j) / reach;
  }
  const double t = excess / (1 + std::sqrt(std::max(1 + excess * outer_share, 0.0)));
  for (int j = 0; j < n; ++j) bends_.col(j) += t / reach * bias;
  result_.mean += centre_;

  // An output that is undefined even at the mean is beyond help, and may be missing anyway.
  for (int i = 0; i < centre_.size(); ++i) {
    if (!std::isfinite(centre_[i])) bends_.row(i).setZero();
  }
  widen_factor(bends_, result_.noise);
  return result_.noise.diagonal().allFinite();
}

void Lineariser::change_along(const FactoredGaussian& belief, int column, double step,
                              Eigen::VectorXd& change) {
  point_ = belief.mean + step * belief.factor.col(column);
  change = evaluator_.mean(point_.data()) - centre_;
  for (int i = 0; i < change.size(); ++i) {
    if (is_angle(result_.angles, i))
      change[i] = angle_change(change[i], step * tangent_(i, column));
  }
}

void Lineariser::add_noise(const double* state, double weight) {
  if (weight == 0) return;
  weighted_noise_ = std::sqrt(weight) * evaluator_.noise_factor(state);
  widen_factor(weighted_noise_, result_.noise);
}

}  // namespace credent
