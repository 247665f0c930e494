#include "host/track/boxes/camera.hpp"

#include <array>
#include <cmath>

namespace credent::boxes {
namespace {

Measured measured_part(const Estimate& state) {
  return {state.mean.head<4>(), state.covariance.diagonal().head<4>()};
}

}  // namespace

void Camera::follow(std::span<TrackForecast> forecasts, std::span<const Measured> detections) {
  constexpr double squared_gate = 16;
  constexpr double fading = 0.98;
  const Eigen::Array2d prior = variance();
  // As in the tracker's gate, the reaches of a track and a detection add up to at least theirs.
  const auto corners_of = [&](const Measured& own) {
    const Eigen::Array2d reach = std::sqrt(squared_gate) * own.variance.head<2>().sqrt();
    return std::array{own.mean[0] - reach[0], own.mean[1] - reach[1], own.mean[0] + reach[0],
                      own.mean[1] + reach[1]};
  };
  corners_.clear();
  for (const Measured& seen : detections) {
    for (const double corner : corners_of(seen)) corners_.push_back(corner);
  }
  index_.build(corners_, 2, std::ssize(forecasts));
  costs_.clear();
  for (int i = 0; i < std::ssize(forecasts); ++i) {
    if (!is_in_view(forecasts[i].track)) continue;
    Measured own = measured_part(forecasts[i].track.estimate);
    own.variance.head<2>() += prior;
    near_.clear();
    index_.find(corners_of(own).data(), near_);
    for (const int j : near_) {
      const Measured& seen = detections[j];
      const double squared =
          ((seen.mean - own.mean).square() / (own.variance + seen.variance)).sum();
      if (squared < squared_gate) costs_.push_back({i, j, squared - squared_gate});
    }
  }
  const Assignment& pairs =
      solver_.solve(static_cast<int>(forecasts.size()), static_cast<int>(detections.size()), costs_,
                    AssignmentGoal::least_cost);

  // Sums of precisions w and of w times the innovation, and of their squares.
  Eigen::Array2d precision = Eigen::Array2d::Zero();
  Eigen::Array2d pull = precision;
  Eigen::Array2d own_precision = precision;
  Eigen::Array2d own_pull = precision;
  for (int i = 0; i < std::ssize(forecasts); ++i) {
    if (pairs.column_of[i] < 0) continue;
    const Measured own = measured_part(forecasts[i].track.estimate);
    const Measured& seen = detections[pairs.column_of[i]];
    const Eigen::Array2d weight = (own.variance + seen.variance).head<2>().inverse();
    const Eigen::Array2d weighted = weight * (seen.mean - own.mean).head<2>();
    precision += weight;
    pull += weighted;
    own_precision += weight.square();
    own_pull += weighted.square();
  }
  // The products of different tracks; there are none unless two were matched.
  const Eigen::Array2d shared = precision.square() - own_precision;
  if ((shared > 1e-6 * own_precision).all()) {
    sum_ = fading * sum_ + (pull.square() - own_pull) / shared;
    frames_ = fading * frames_ + 1;
  }
  // The tracks could not tell so small a shift from none.
  if ((prior * precision < 0.1).all() && (precision > 0).all()) return;
  if ((prior == 0).all()) return;
  const Eigen::Array2d posterior = prior / (1 + prior * precision);
  for (TrackForecast& forecast : forecasts) {
    forecast.track.estimate.mean.head<2>().array() += posterior * pull;
    forecast.track.estimate.covariance.diagonal().head<2>().array() += posterior;
  }
}

}  // namespace credent::boxes
