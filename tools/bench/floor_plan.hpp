#pragma once

// Buildings whose walls are known exactly, as maps and as scans.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

#include "credent/localize/occupancy_map.hpp"
#include "credent/localize/scan.hpp"

namespace credent::bench {

/// The outlines of boxes, each as left, bottom, right and top, from the origin on. Multiples of a
/// cell's side run through the middles of the map's cells.
struct FloorPlan {
  std::vector<std::array<double, 4>> boxes;

  /// All that is no wall is free. `frame` is the plan's place in the world.
  [[nodiscard]] OccupancyMap map(double side = 0.05, const Pose& frame = {}) const {
    const auto cell = [=](double at) { return static_cast<int>(std::lround(at / side)); };
    int width = 0;
    int height = 0;
    for (const auto& box : boxes) {
      width = std::max(width, cell(box[2]) + 1);
      height = std::max(height, cell(box[3]) + 1);
    }
    std::vector<std::int8_t> cells(width * height, OccupancyMap::free);
    for (const auto& [left, bottom, right, top] : boxes) {
      for (int row = cell(bottom); row <= cell(top); ++row) {
        const bool whole = row == cell(bottom) || row == cell(top);
        for (int column = cell(left); column <= cell(right); ++column) {
          if (whole || column == cell(left) || column == cell(right)) {
            cells[row * width + column] = OccupancyMap::occupied;
          }
        }
      }
    }
    return {width, height, side, compose(frame, {-side / 2, -side / 2, 0}), std::move(cells)};
  }

  [[nodiscard]] double range(const Pose& ray) const {
    const double x = std::cos(ray.heading);
    const double y = std::sin(ray.heading);
    double nearest = HUGE_VAL;
    for (const auto& [left, bottom, right, top] : boxes) {
      const auto [x_in, x_out] = std::minmax({(left - ray.x) / x, (right - ray.x) / x});
      const auto [y_in, y_out] = std::minmax({(bottom - ray.y) / y, (top - ray.y) / y});
      const double in = std::max(x_in, y_in);
      const double out = std::min(x_out, y_out);
      if (in <= out && out > 0) nearest = std::min(nearest, in > 0 ? in : out);
    }
    return nearest;
  }

  /// Over three quarters of a turn.
  [[nodiscard]] Scan scan(const Pose& laser, int beams = 135) const {
    Scan result{.angle_min = -0.75 * std::numbers::pi,
                .angle_increment = 1.5 * std::numbers::pi / beams};
    for (int beam = 0; beam < beams; ++beam) {
      result.ranges.push_back(
          static_cast<float>(range(compose(laser, {0, 0, result.angle(beam)}))));
    }
    return result;
  }
};

/// On a circle of radius 1.5 m about (x, y), in steps of 0.075 m.
inline Pose on_circle(double step, double x, double y) {
  return compose({x, y, 0.05 * step}, {1.5, 0, std::numbers::pi / 2});
}

}  // namespace credent::bench
