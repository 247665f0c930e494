#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "credent/solve/assignment.hpp"
#include "credent/track/tracker.hpp"
#include "host/track/box_index.hpp"

namespace credent::boxes {

/// Centre, width and height, with the variance of each.
struct Measured {
  Eigen::Array4d mean;
  Eigen::Array4d variance;
};

/// A random shift of the whole picture from one frame to the next. Its variance is learned as the
/// covariance between the innovations of different tracks, so a fixed camera's stays near 0.
class Camera {
 public:
  /// Moves all forecasts by the shift that those which were just seen agree on.
  void follow(std::span<TrackForecast> forecasts, std::span<const Measured> detections);

 private:
  [[nodiscard]] Eigen::Array2d variance() const { return sum_.max(0) / frames_; }

  std::vector<double> corners_;
  BoxIndex index_;
  std::vector<std::int32_t> near_;
  AssignmentSolver solver_;
  std::vector<AssignmentCost> costs_;
  /// Both fade. At first a few frames without a shift are assumed.
  Eigen::Array2d sum_ = Eigen::Array2d::Zero();
  double frames_ = 5;
};

/// Whether the track is confirmed and had a detection in the last frame.
[[nodiscard]] inline bool is_in_view(const Track& track) {
  return track.id > 0 && track.misses == 0;
}

}  // namespace credent::boxes
