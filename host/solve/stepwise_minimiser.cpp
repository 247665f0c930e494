#include "host/solve/stepwise_minimiser.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace credent {
namespace {

/// Wolfe's conditions.
constexpr double least_decrease = 1e-4;
constexpr double steepest_end = 0.9;
/// After this many trials a line search settles for a decrease, and after twice as many gives up.
constexpr int patience = 12;
constexpr int stalls_to_stop = 3;

}  // namespace

StepwiseMinimiser::StepwiseMinimiser(Eigen::Index size, const MinimiseOptions& options)
    : options_(options),
      x_(Eigen::VectorXd::Zero(size)),
      gradient_(x_),
      trial_(x_),
      moves_(size, options.memory),
      turns_(size, options.memory),
      inverse_curvatures_(options.memory),
      shares_(options.memory),
      direction_(size) {}

void StepwiseMinimiser::advance(double value, const Eigen::VectorXd& gradient) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (!std::isfinite(value + gradient.squaredNorm())) value = infinity;
  if (summary_.evaluations++ == 0) {
    summary_.initial_value = summary_.value = value;
    gradient_ = gradient;
    return value == infinity ? stop(StopReason::failed) : start_line();
  }
  ++trials_;
  const double change = value - summary_.value;
  if (change <= least_decrease * step_ * slope_) {
    if (trials_ >= patience || gradient.dot(direction_) >= steepest_end * slope_) {
      return accept(value, gradient);
    }
    too_short_ = step_;
    step_ = too_long_ > 0 ? (step_ + too_long_) / 2 : 3 * step_;
  } else if (trials_ < 2 * patience) {
    too_long_ = step_;
    const double parabola = -slope_ * step_ / (2 * (change - slope_ * step_));
    step_ = too_short_ > 0 ? (too_short_ + step_) / 2 : step_ * std::clamp(parabola, 0.1, 0.5);
  } else {
    // Rounding hides any gain along this line; only the steepest descent is left to try.
    if (updates_ == 0) return stop(StopReason::converged);
    updates_ = 0;
    return start_line();
  }
  trial_ = x_ + step_ * direction_;
}

void StepwiseMinimiser::accept(double value, const Eigen::VectorXd& gradient) {
  const double curvature = (trial_ - x_).dot(gradient - gradient_);
  if (curvature > std::numeric_limits<double>::min()) {
    const int slot = updates_++ % options_.memory;
    moves_.col(slot) = trial_ - x_;
    turns_.col(slot) = gradient - gradient_;
    inverse_curvatures_[slot] = 1 / curvature;
    inverse_hessian_scale_ = curvature / turns_.col(slot).squaredNorm();
  }
  stalls_ = summary_.value - value <= options_.value_tolerance * std::abs(value) ? stalls_ + 1 : 0;
  ++summary_.iterations;
  summary_.value = value;
  x_ = trial_;
  gradient_ = gradient;
  start_line();
}

void StepwiseMinimiser::start_line() {
  if (stalls_ >= stalls_to_stop ||
      gradient_.lpNorm<Eigen::Infinity>() <= options_.gradient_tolerance) {
    return stop(StopReason::converged);
  }
  if (summary_.iterations >= options_.max_iterations) return stop(StopReason::out_of_budget);

  direction_ = -gradient_;
  const int oldest = std::max(0, updates_ - options_.memory);
  for (int update = updates_ - 1; update >= oldest; --update) {
    const int slot = update % options_.memory;
    shares_[slot] = inverse_curvatures_[slot] * moves_.col(slot).dot(direction_);
    direction_ -= shares_[slot] * turns_.col(slot);
  }
  direction_ *= updates_ > 0 ? inverse_hessian_scale_ : 1 / gradient_.blueNorm();
  for (int update = oldest; update < updates_; ++update) {
    const int slot = update % options_.memory;
    const double taken = inverse_curvatures_[slot] * turns_.col(slot).dot(direction_);
    direction_ += (shares_[slot] - taken) * moves_.col(slot);
  }
  slope_ = gradient_.dot(direction_);
  if (!(slope_ < 0)) return stop(StopReason::converged);
  step_ = 1;
  too_short_ = too_long_ = 0;
  trials_ = 0;
  trial_ = x_ + direction_;
}

void StepwiseMinimiser::stop(StopReason reason) {
  summary_.stop_reason = reason;
  done_ = true;
}

}  // namespace credent
