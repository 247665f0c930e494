#include "host/filter/steady_steps.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace credent {
namespace {

using kernels::square_root::negligible_noise;

/// Remembering a step doubles its cost, and rounding may keep a factor from ever settling.
constexpr int pause_between_tries = 16;

Gain gain_of_size(int states, int outputs) {
  return {Eigen::MatrixXd::Zero(states, outputs), Eigen::MatrixXd::Zero(outputs, outputs),
          Eigen::VectorXd::Zero(outputs)};
}

}  // namespace

Settling::Settling(int states, int shaping)
    : start_(Eigen::MatrixXd::Zero(states, states)),
      result_(start_),
      shaping_(states > 0 ? shaping : 0) {}

bool Settling::is_start(const Eigen::MatrixXd& factor) const {
  const Eigen::Index n = start_.rows();
  if (std::memcmp(factor.data(), start_.data(), sizeof(double) * n * n) == 0) return true;
  for (Eigen::Index j = 0; j < n; ++j) {
    for (Eigen::Index i = j; i < n; ++i) {
      if (!is_near(factor, i, j)) return false;
    }
  }
  return true;
}

bool Settling::looks_settled(const Eigen::MatrixXd& factor) {
  double trace = 0;
  for (Eigen::Index i = 0; i < start_.rows(); ++i) trace += factor(i, i);
  const double change = std::abs(trace - std::exchange(trace_, trace));
  pause_ = std::max(pause_ - 1, 0);
  if (pause_ > 0 || !(change < settled_change / 4 * trace) || holds_at(factor)) return false;
  pause_ = pause_between_tries;
  settled_ = false;
  start_ = factor;
  return true;
}

void Settling::settle(const Eigen::MatrixXd& result) {
  result_ = result;
  settled_ = true;
}

bool SteadyPrediction::predict(const Linearisation& next, FactoredGaussian& belief) {
  const bool remembers = looks_settled(belief.factor);
  if (!predict_gaussian(next, belief)) return false;
  if (remembers) settle(belief.factor);
  return true;
}

bool SteadyPrediction::repeat(const Eigen::VectorXd& next, FactoredGaussian& belief) const {
  if (!std::all_of(next.begin(), next.end(), [](double x) { return std::isfinite(x); })) {
    return false;
  }
  for (int i = 0; i < next.size(); ++i) {
    belief.mean[i] = kernels::square_root::wrapped_if(belief.angles, i, next[i]);
  }
  std::copy_n(result().data(), result().size(), belief.factor.data());
  return true;
}

SteadyUpdate::SteadyUpdate(int states, int outputs, int shaping)
    : Settling(states, shaping),
      gain_(gain_of_size(states, states > 0 ? outputs : 0)),
      largest_(gain_.deviations) {}

void SteadyUpdate::update(const Linearisation& reading, std::span<const double> measured,
                          const Gate& gate, FactoredGaussian& belief, Innovation& innovation) {
  bool remembers = looks_settled(belief.factor) && find_gain(reading, belief.factor, gain_);
  update_gaussian(reading, measured, gate, belief, innovation);
  if (!remembers || innovation.outcome != UpdateOutcome::used) return;
  angles_ = reading.angles;
  for (int i = 0; i < largest_.size(); ++i) {
    largest_[i] = reading.noise(i, i) / negligible_noise;
    remembers = remembers && std::abs(measured[i]) + gain_.deviations[i] < largest_[i];
  }
  if (remembers) settle(belief.factor);
}

bool SteadyUpdate::repeat(const Eigen::VectorXd& expected, std::span<const double> measured,
                          const Gate& gate, FactoredGaussian& belief,
                          Innovation& innovation) const {
  const auto n = static_cast<int>(belief.mean.size());
  const auto m = static_cast<int>(measured.size());
  innovation.residual.resize(m);
  double shift[max_states];
  double distance = 0;
  kernels::square_root::with_sizes<AnyStepSizes>(n, m, [&](auto sizes) {
    distance = correct(sizes, expected.data(), measured.data(), innovation.residual.data(), shift);
  });
  if (!std::isfinite(distance) || distance > gate.limit(m)) return false;
  innovation.outcome = UpdateOutcome::used;
  innovation.squared_distance = distance;
  innovation.log_likelihood = log_likelihood(distance);
  innovation.deviation = gain_.deviations;
  for (int i = 0; i < n; ++i) {
    belief.mean[i] = kernels::square_root::wrapped_if(belief.angles, i, belief.mean[i] + shift[i]);
  }
  std::copy_n(result().data(), result().size(), belief.factor.data());
  return true;
}

SteadySmoothing::SteadySmoothing(int states)
    : Settling(states, 0), gain_(gain_of_size(states, states)), largest_(gain_.deviations) {}

void SteadySmoothing::smooth(const Linearisation& next, const FactoredGaussian& later,
                             FactoredGaussian& belief) {
  bool remembers = looks_settled(later.factor) && find_gain(next, belief.factor, gain_);
  smooth_gaussian(next, later, belief);
  for (int i = 0; remembers && i < largest_.size(); ++i) {
    largest_[i] = 0.5 / (gain_.to_whitened(i, i) * negligible_noise);
    remembers = std::abs(later.mean[i]) < largest_[i];
  }
  if (remembers) settle(belief.factor);
}

}  // namespace credent
