#include "host/localize/estimator/motion.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace credent {

bool Pace::is_steady() const {
  const auto [shortest, longest] = std::minmax_element(lengths_.begin(), lengths_.end());
  return *longest < 1.5 * *shortest;
}

Step uncertain_step(const Pose& step, const Pace& pace, const MotionOptions& options,
                    const Grid& grid) {
  const double length = std::hypot(step.x, step.y);
  const double turn = std::abs(step.heading);
  const double standing =
      grid.cells(options.position_per_scan + options.position_per_radian * turn);
  const double along = standing + options.position_per_metre * length;
  const double heading = options.heading_per_scan + options.heading_per_radian * turn +
                         options.heading_per_metre * length / grid.cells(1);
  Step result{step, Eigen::Vector3d(along, along, heading).asDiagonal()};
  if (options.reversal > 0) {
    result.start_reversing = pace.is_steady() ? 0 : options.reversal;
    // So it backs for five scans on average.
    result.keep_reversing = 0.8;
  }
  if (options.drive == Drive::differential && length > 0) {
    // On average half of the heading's error arose before each part of the way.
    const double across = standing + options.position_per_metre * length / 2;
    const Eigen::Vector2d ahead(step.x / length, step.y / length);
    const Eigen::Vector2d left(-ahead.y(), ahead.x());
    result.factor.topRows<2>() << along * ahead, across * left, heading * length / 2 * left;
  }
  return result;
}

std::int64_t OdometryHistory::first_from(double time) const {
  std::int64_t first = begin_;
  for (std::int64_t end = end_; first < end;) {
    const std::int64_t middle = (first + end) / 2;
    reading(middle).time < time ? first = middle + 1 : end = middle;
  }
  return first;
}

bool OdometryHistory::add(const Odometry& reading) {
  const bool in_order = begin_ == end_ || reading.time >= ring_[(end_ - 1) % capacity].time;
  end_ = first_from(reading.time);
  ring_[end_++ % capacity] = reading;
  begin_ = std::max(begin_, end_ - capacity);
  return in_order;
}

std::optional<Pose> OdometryHistory::at(double time) const {
  if (begin_ == end_) return std::nullopt;
  // A stamp over a second before every reading is from another clock.
  const bool datable = std::isfinite(time) && time > reading(begin_).time - 1;
  if (!datable || end_ - begin_ == 1) return reading(end_ - 1).pose;
  const std::int64_t next = std::clamp(first_from(time), begin_ + 1, end_ - 1);
  const Odometry& from = reading(next - 1);
  const Odometry& to = reading(next);
  const double share = std::clamp((time - from.time) / (to.time - from.time), 0.0, 2.0);
  const double turn = std::remainder(to.pose.heading - from.pose.heading, 2 * std::numbers::pi);
  return Pose{std::lerp(from.pose.x, to.pose.x, share), std::lerp(from.pose.y, to.pose.y, share),
              from.pose.heading + share * turn};
}

}  // namespace credent
