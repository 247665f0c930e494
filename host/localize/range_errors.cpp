#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "credent/localize/build_map.hpp"
#include "host/localize/traced_beams.hpp"

namespace credent {
namespace {

/// A ray's way along one axis of the grid, in cells.
struct GridCrossings {
  GridCrossings(double start, double direction)
      : cell(static_cast<int>(start)),
        step(direction > 0 ? 1 : -1),
        spacing(1 / std::max(std::abs(direction), 1e-300)),
        next((direction > 0 ? cell + 1 - start : start - cell) * spacing) {
    if (direction == 0) next = std::numeric_limits<double>::infinity();
  }

  /// Returns how far along the ray that is.
  double cross() {
    const double distance = next;
    cell += step;
    next += spacing;
    return distance;
  }

  int cell;
  int step;
  double spacing;
  double next;
};

/// Where a beam from `laser`, which is in the map, enters its first occupied cell.
std::optional<double> mapped_range(const OccupancyMap& map, const Pose& laser,
                                   const TracedBeam& beam) {
  const Pose start = between(map.origin(), laser);
  const Pose direction = between({0, 0, map.origin().heading}, {beam.x, beam.y, 0});
  GridCrossings column(start.x / map.resolution(), direction.x);
  GridCrossings row(start.y / map.resolution(), direction.y);
  double distance = 0;
  while (column.cell >= 0 && column.cell < map.width() && row.cell >= 0 &&
         row.cell < map.height()) {
    if (map.at(column.cell, row.cell) == OccupancyMap::occupied) return distance * map.resolution();
    distance = (column.next < row.next ? column : row).cross();
  }
  return std::nullopt;
}

}  // namespace

Eigen::MatrixXd range_errors(const OccupancyMap& map, std::span<const LogRecord> scans,
                             const MapOptions& options) {
  double count = 0;
  for_each_traced_scan(scans, options, [&](const Pose&, std::span<const TracedBeam> beams) {
    count += static_cast<double>(beams.size());
  });
  std::vector<double> values;
  // Steps of the golden ratio favour no beam of the laser, whatever their number.
  std::uint32_t phase = 0;
  for_each_traced_scan(scans, options, [&](const Pose& laser, std::span<const TracedBeam> beams) {
    if (!map.cell_of(laser.x, laser.y)) return;
    for (const TracedBeam& beam : beams) {
      phase += 0x9E3779B9U;
      if (phase * 0x1p-32 * count >= 100'000) continue;
      const std::optional<double> mapped = mapped_range(map, laser, beam);
      if (!mapped || std::abs(beam.range - *mapped) > 1) continue;
      values.insert(values.end(), {beam.range, beam.range - *mapped});
    }
  });
  return Eigen::MatrixXd::Map(values.data(), 2, std::ssize(values) / 2).transpose();
}

}  // namespace credent
