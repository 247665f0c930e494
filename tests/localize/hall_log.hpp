#pragma once

// A drive through a hall whose walls are known exactly, as scans and as the text of logs.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "credent/localize/laser_log.hpp"

namespace credent::test::hall {

inline constexpr double degree = std::numbers::pi / 180;

/// The hall, a pillar and a cupboard, as left, bottom, right and top. Their walls run through the
/// middles of cells of 0.05 m.
inline constexpr std::array<std::array<double, 4>, 3> boxes{
    {{-3.975, -2.975, 5.025, 3.025}, {-0.475, -0.275, 0.525, 0.325}, {3.525, 1.525, 5.025, 3.025}}};

inline double range(const Pose& laser, double angle) {
  const double x = std::cos(laser.heading + angle);
  const double y = std::sin(laser.heading + angle);
  double nearest = 1e9;
  for (const auto& [left, bottom, right, top] : boxes) {
    const auto [x_in, x_out] = std::minmax({(left - laser.x) / x, (right - laser.x) / x});
    const auto [y_in, y_out] = std::minmax({(bottom - laser.y) / y, (top - laser.y) / y});
    const double in = std::max(x_in, y_in);
    const double out = std::min(x_out, y_out);
    if (in <= out && out > 0) nearest = std::min(nearest, in > 0 ? in : out);
  }
  return nearest;
}

/// Round the pillar in 126 steps of 0.1 m and 0.1 s.
inline Pose pose_at(double step) {
  const double turn = 0.05 * step;
  return compose({0, 0, turn}, {2, 0, 90 * degree});
}

/// 180 beams, from the right to the left or, upside down, from the left to the right.
inline LogRecord scan_at(double step, const Pose& mount = {}, bool upside_down = false) {
  LogRecord record{.time = 0.1 * step, .pose = pose_at(step)};
  record.scan = {.time = record.time, .angle_min = -90 * degree, .angle_increment = degree};
  for (std::size_t beam = 0; beam < 180; ++beam) {
    const double angle = (upside_down ? -1 : 1) * record.scan.angle(beam);
    record.scan.ranges.push_back(static_cast<float>(range(compose(*record.pose, mount), angle)));
  }
  return record;
}

inline std::vector<LogRecord> drive(int steps, const Pose& mount = {}, bool upside_down = false) {
  std::vector<LogRecord> scans(steps);
  for (int step = 0; step < steps; ++step) scans[step] = scan_at(step, mount, upside_down);
  return scans;
}

inline std::string carmen_line(const LogRecord& record) {
  return fmt::format("FLASER {0} {1} {2} {3} {4} {2} {3} {4} {5} robot {5}\n",
                     record.scan.ranges.size(), fmt::join(record.scan.ranges, " "), record.pose->x,
                     record.pose->y, record.pose->heading, record.time);
}

inline std::string carmen_log(const std::vector<LogRecord>& scans) {
  std::string text;
  for (const LogRecord& record : scans) text += carmen_line(record);
  return text;
}

inline std::string json_pose(const Pose& pose) {
  return fmt::format(R"("pose": [{}, {}, {}])", pose.x, pose.y, pose.heading);
}

inline std::string json_line(const LogRecord& record) {
  return fmt::format(R"({{"type": "scan", "time": {}, "angle_min": {}, "angle_increment": {}, )"
                     R"("ranges": [{}]{}}})"
                     "\n",
                     record.time, record.scan.angle_min, record.scan.angle_increment,
                     fmt::join(record.scan.ranges, ", "),
                     record.pose ? ", " + json_pose(*record.pose) : "");
}

}  // namespace credent::test::hall
