#pragma once

#include <cstddef>
#include <limits>
#include <vector>

namespace credent {

/// A place in the plane, in metres, and a heading in radians, anticlockwise from the x axis.
struct Pose {
  double x = 0;
  double y = 0;
  double heading = 0;

  friend bool operator==(const Pose&, const Pose&) = default;
};

[[nodiscard]] bool is_finite(const Pose& pose);
/// Where `step`, given in the frame of `from`, leads. Headings come out in [-pi, pi].
[[nodiscard]] Pose compose(const Pose& from, const Pose& step);
/// `to` in the frame of `from`, so that `compose(from, between(from, to))` is `to`.
[[nodiscard]] Pose between(const Pose& from, const Pose& to);

/// Where dead reckoning puts the robot at a time in seconds, in a frame of its own.
struct Odometry {
  double time = 0;
  Pose pose;
};

/// One sweep of a planar laser, in the laser's own frame.
struct Scan {
  double time = 0;
  /// Beam i points at `angle_min + i * angle_increment`, which may be negative.
  double angle_min = 0;
  double angle_increment = 0;
  /// If not empty, each beam's angle instead.
  std::vector<double> angles;
  double range_min = 0;
  double range_max = std::numeric_limits<double>::infinity();
  std::vector<float> ranges;

  [[nodiscard]] double angle(std::size_t beam) const {
    return angles.empty() ? angle_min + static_cast<double>(beam) * angle_increment : angles[beam];
  }

  /// False for a range that is NaN, infinite, zero, negative, under `range_min`, or at or over
  /// `range_max`.
  [[nodiscard]] bool has_return(std::size_t beam) const {
    const float range = ranges[beam];
    return range > 0 && range >= static_cast<float>(range_min) &&
           range < static_cast<float>(range_max);
  }
};

}  // namespace credent
