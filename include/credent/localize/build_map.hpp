#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <span>

#include "credent/localize/laser_log.hpp"
#include "credent/localize/occupancy_map.hpp"

namespace credent {

struct MapOptions {
  /// The side of a cell in metres.
  double resolution = 0.05;
  /// Beams of this length or more are left out.
  double max_range = 30;
  /// A cell is occupied if more than this share of the beams that reach it end in it.
  double hit_share = 0.25;
  /// Uses the scans 0, `every`, 2 `every`, ...
  int every = 1;
  /// The laser's pose in the frame that the scans' poses describe.
  Pose mount;
  /// Its angles then run clockwise, seen from above.
  bool upside_down = false;
};

struct BuiltMap {
  OccupancyMap map;
  std::int64_t scans = 0;
  std::int64_t beams = 0;
  /// The share of the beams that end in or beside an occupied cell. Poses that drift lower it.
  double agreement = 0;
};

/// Traces each beam from its scan's pose, which is a place in the map. Cells that no beam
/// reaches are unknown. The origin lies on whole metres. Throws InvalidArgument for a scan without
/// a pose, if no beam returns, and past the limits of a map.
[[nodiscard]] BuiltMap build_map(std::span<const LogRecord> scans, const MapOptions& options = {});

/// A table from which to learn `LaserOptions::range_errors`: for up to about 100,000 beams, the
/// measured range, and that minus the distance to the first occupied cell. Errors of over a metre
/// are left out, as those of beams that met something the map lacks.
[[nodiscard]] Eigen::MatrixXd range_errors(const OccupancyMap& map,
                                           std::span<const LogRecord> scans,
                                           const MapOptions& options = {});

}  // namespace credent
