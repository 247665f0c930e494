#pragma once

#include <span>
#include <string>

#include "credent/localize/occupancy_map.hpp"

namespace credent {

/// An estimate along a robot's way.
struct Waypoint {
  Pose pose;
  bool lost = false;
};

/// An SVG picture of the known part of a map with a path and particles on it, and beside it the
/// path's end from close by. The path is broken where it jumps.
[[nodiscard]] std::string map_plot(const OccupancyMap& map, std::span<const Waypoint> path,
                                   std::span<const Pose> particles, const std::string& title = {});

}  // namespace credent
