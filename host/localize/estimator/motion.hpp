#pragma once

#include <Eigen/Core>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "credent/localize/localizer.hpp"
#include "host/localize/estimator/grid.hpp"

namespace credent {

/// A move in the robot's frame, in cells and radians.
struct Step {
  Pose mean;
  /// Times its transpose, the covariance.
  Eigen::Matrix3d factor = Eigen::Matrix3d::Zero();
  /// As in `DriveConstants`.
  double start_reversing = 0;
  double keep_reversing = 0;
};

/// The lengths of the last three steps.
class Pace {
 public:
  void add(double length) { lengths_ = {lengths_[1], lengths_[2], length}; }
  /// A robot that keeps its speed has not stopped, and so has not started to back.
  [[nodiscard]] bool is_steady() const;

 private:
  std::array<double, 3> lengths_{};
};

/// What the robot may have done between two scans, given the odometry's `step` in cells.
[[nodiscard]] Step uncertain_step(const Pose& step, const Pace& pace, const MotionOptions& options,
                                  const Grid& grid);

/// The latest readings of the odometry, in the order of their stamps.
class OdometryHistory {
 public:
  static constexpr int capacity = 4096;

  OdometryHistory() : ring_(capacity) {}

  /// Returns false for a stamp before the last. The readings from that stamp on are then forgotten,
  /// so that the newest is always the last, as after a clock was set back.
  bool add(const Odometry& reading);
  [[nodiscard]] std::optional<Pose> at(double time) const;

 private:
  [[nodiscard]] const Odometry& reading(std::int64_t n) const { return ring_[n % capacity]; }
  /// The number of the first reading that is not before `time`.
  [[nodiscard]] std::int64_t first_from(double time) const;

  std::vector<Odometry> ring_;
  std::int64_t begin_ = 0;
  std::int64_t end_ = 0;
};

}  // namespace credent
