#include "credent/localize/build_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <utility>
#include <vector>

#include "credent/core/error.hpp"
#include "host/localize/traced_beams.hpp"

namespace credent {
namespace {

/// Whole metres along one axis that hold some points, with a metre to spare at either end.
struct MetreSpan {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;

  void cover(double point) {
    if (point < low + 1) low = std::floor(point) - 1;
    if (point > high - 1) high = std::ceil(point) + 1;
  }

  /// The slack keeps rounding from adding a cell.
  [[nodiscard]] double cells(double side) const { return std::ceil((high - low) / side - 1e-9); }
};

class BeamCounts {
 public:
  BeamCounts(int width, int height)
      : width_(width),
        height_(height),
        visits_(static_cast<std::size_t>(width) * height),
        hits_(visits_.size()) {}

  /// Bresenham's line between two cells. Its error term is kept in fixed point, which needs no
  /// branch and is exact for lines of up to 2^15 cells.
  void trace(OccupancyMap::Cell from, OccupancyMap::Cell to) {
    std::int64_t steps = std::abs(to.column - from.column);
    std::int64_t side_steps = std::abs(to.row - from.row);
    std::int64_t stride = to.column > from.column ? 1 : -1;
    std::int64_t side_stride = to.row > from.row ? width_ : -width_;
    if (steps < side_steps) {
      std::swap(steps, side_steps);
      std::swap(stride, side_stride);
    }
    const std::int64_t slope = (side_steps << 32) / std::max<std::int64_t>(steps, 1);
    std::int64_t aside = (std::int64_t{1} << 31) - 1;
    std::int64_t cell = from.row * width_ + from.column;
    for (; steps >= 0; --steps, cell += stride, aside += slope) {
      ++visits_[cell + (aside >> 32) * side_stride];
    }
    ++hits_[to.row * width_ + to.column];
  }

  [[nodiscard]] std::vector<std::int8_t> classify(double hit_share) const {
    std::vector<std::int8_t> values(visits_.size());
    std::ranges::transform(visits_, hits_, values.begin(), [&](double visits, double hits) {
      if (visits == 0) return OccupancyMap::unknown;
      return hits > hit_share * visits ? OccupancyMap::occupied : OccupancyMap::free;
    });
    return values;
  }

  [[nodiscard]] std::int64_t hits_beside_walls(const OccupancyMap& map) const {
    const auto beside_wall = [&](int column, int row) {
      for (int r = std::max(row - 1, 0); r <= std::min(row + 1, height_ - 1); ++r) {
        for (int c = std::max(column - 1, 0); c <= std::min(column + 1, width_ - 1); ++c) {
          if (map.at(c, r) == OccupancyMap::occupied) return true;
        }
      }
      return false;
    };
    std::int64_t hits = 0;
    for (int cell = 0; cell < width_ * height_; ++cell) {
      if (hits_[cell] > 0 && beside_wall(cell % width_, cell / width_)) hits += hits_[cell];
    }
    return hits;
  }

 private:
  int width_;
  int height_;
  std::vector<std::uint32_t> visits_;
  std::vector<std::uint32_t> hits_;
};

}  // namespace

BuiltMap build_map(std::span<const LogRecord> scans, const MapOptions& options) {
  MetreSpan x;
  MetreSpan y;
  std::int64_t beams = 0;
  for_each_traced_scan(scans, options, [&](const Pose& laser, std::span<const TracedBeam> traced) {
    x.cover(laser.x);
    y.cover(laser.y);
    for (const TracedBeam& beam : traced) {
      x.cover(laser.x + beam.range * beam.x);
      y.cover(laser.y + beam.range * beam.y);
    }
    beams += std::ssize(traced);
  });
  if (beams == 0) {
    throw InvalidArgument(fmt::format("no scan has a return nearer than {} m", options.max_range));
  }

  const double side = options.resolution;
  try {
    OccupancyMap::check_size(x.cells(side), y.cells(side));
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(
        fmt::format("the scans span {} m x {} m, and {}; check the poses, or use larger cells",
                    x.high - x.low, y.high - y.low, error.what()));
  }
  const auto width = static_cast<int>(x.cells(side));
  const auto height = static_cast<int>(y.cells(side));
  BeamCounts counts(width, height);
  for_each_traced_scan(scans, options, [&](const Pose& laser, std::span<const TracedBeam> traced) {
    const auto cell_at = [&](double right, double up) {
      return OccupancyMap::Cell{
          std::clamp(static_cast<int>((laser.x - x.low + right) / side), 0, width - 1),
          std::clamp(static_cast<int>((laser.y - y.low + up) / side), 0, height - 1)};
    };
    const OccupancyMap::Cell start = cell_at(0, 0);
    for (const TracedBeam& beam : traced) {
      counts.trace(start, cell_at(beam.range * beam.x, beam.range * beam.y));
    }
  });

  OccupancyMap map(width, height, side, {x.low, y.low, 0}, counts.classify(options.hit_share));
  const auto agreeing = static_cast<double>(counts.hits_beside_walls(map));
  return {std::move(map), (std::ssize(scans) + options.every - 1) / options.every, beams,
          agreeing / static_cast<double>(beams)};
}

}  // namespace credent
