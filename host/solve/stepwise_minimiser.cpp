#include "host/solve/stepwise_minimiser.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/core/widest.hpp"

namespace credent {
namespace {

/// Wolfe's conditions.
constexpr double least_decrease = 1e-4;
constexpr double steepest_end = 0.9;
/// After this many trials a line search settles for a decrease, and after twice as many gives up.
constexpr int patience = 12;
constexpr int stalls_to_stop = 3;
/// Two of the widest registers.
constexpr Eigen::Index history_padding = 16;

/// Adds `factor` · `along` to `direction`, and returns the product of that with `next`. All have
/// `size` entries, a multiple of `history_padding`.
template <class R>
double add_and_project(R, Eigen::Index size, double factor, const double* along, double* direction,
                       const double* next) {
  typename R::Type sums[2] = {};
  for (Eigen::Index i = 0; i < size; i += 2 * R::lanes) {
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      const Eigen::Index at = i + half * R::lanes;
      R::at(direction + at) += factor * R::at(along + at);
      sums[half] += R::at(direction + at) * R::at(next + at);
    }
  }
  sums[0] += sums[1];
  double lanes[R::lanes];
  R::at(lanes) = sums[0];
#pragma GCC unroll 3
  for (int half = R::lanes / 2; half > 0; half /= 2) {
#pragma GCC unroll 4
    for (int i = 0; i < half; ++i) lanes[i] += lanes[i + half];
  }
  return lanes[0];
}

}  // namespace

StepwiseMinimiser::StepwiseMinimiser(Eigen::Index size, const MinimiseOptions& options)
    : options_(options),
      x_(Eigen::VectorXd::Zero(size)),
      gradient_(x_),
      trial_(x_),
      moves_((size + history_padding - 1) / history_padding * history_padding, options.memory),
      turns_(moves_.rows(), options.memory),
      inverse_curvatures_(options.memory),
      shares_(options.memory),
      padded_direction_(Eigen::VectorXd::Zero(moves_.rows())),
      direction_(size) {
  moves_.bottomRows(moves_.rows() - size).setZero();
  turns_.bottomRows(turns_.rows() - size).setZero();
}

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
    moves_.col(slot).head(x_.size()) = trial_ - x_;
    turns_.col(slot).head(x_.size()) = gradient - gradient_;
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

  if (updates_ > 0) {
    apply_history();
  } else {
    direction_ = -gradient_ * (1 / gradient_.blueNorm());
  }
  slope_ = gradient_.dot(direction_);
  if (!(slope_ < 0)) return stop(StopReason::converged);
  step_ = 1;
  too_short_ = too_long_ = 0;
  trials_ = 0;
  trial_ = x_ + direction_;
}

void StepwiseMinimiser::apply_history() {
  padded_direction_.head(x_.size()) = -gradient_;
  const int oldest = std::max(0, updates_ - options_.memory);
  const auto move = [&](int update) { return moves_.col(update % options_.memory).data(); };
  const auto turn = [&](int update) { return turns_.col(update % options_.memory).data(); };
  with_widest([&](auto lanes) {
    const auto step = [&](double factor, const double* along, const double* next) {
      return add_and_project(lanes, moves_.rows(), factor, along, padded_direction_.data(), next);
    };
    // The scale of the first guess is applied last, so the second loop's steps are divided by it.
    double product = step(0, move(oldest), move(updates_ - 1));
    for (int update = updates_ - 1; update >= oldest; --update) {
      const int slot = update % options_.memory;
      shares_[slot] = inverse_curvatures_[slot] * product;
      product =
          step(-shares_[slot], turn(update), update > oldest ? move(update - 1) : turn(oldest));
    }
    for (int update = oldest; update < updates_; ++update) {
      const int slot = update % options_.memory;
      product = step(shares_[slot] / inverse_hessian_scale_ - inverse_curvatures_[slot] * product,
                     move(update), turn(std::min(update + 1, updates_ - 1)));
    }
  });
  direction_ = inverse_hessian_scale_ * padded_direction_.head(x_.size());
}

void StepwiseMinimiser::stop(StopReason reason) {
  summary_.stop_reason = reason;
  done_ = true;
}

}  // namespace credent
