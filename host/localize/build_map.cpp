#include "credent/localize/build_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <utility>

#include "credent/core/error.hpp"

namespace credent {
namespace {

void check_map_options(const MapOptions& options) {
  if (!(options.resolution > 0) || !std::isfinite(options.resolution)) {
    throw InvalidArgument("the resolution must be positive");
  }
  if (!(options.max_range > 0)) throw InvalidArgument("the maximum range must be positive");
  if (!(options.hit_share >= 0 && options.hit_share < 1)) {
    throw InvalidArgument("the share of hits must be at least 0 and under 1");
  }
  if (options.every < 1) throw InvalidArgument("the step between scans must be at least 1");
}

/// Calls `visit(pose, dx, dy)` for each beam that counts, with its end relative to the pose.
template <class Visit>
void for_each_traced_beam(std::span<const LogRecord> scans, const MapOptions& options,
                          const Visit& visit) {
  for (std::size_t i = 0; i < scans.size(); i += options.every) {
    const std::optional<Pose>& pose = scans[i].pose;
    const Scan& scan = scans[i].scan;
    if (!pose || !is_finite(*pose)) {
      throw InvalidArgument(
          fmt::format("scan {} has no pose; a map needs a log with corrected poses", i + 1));
    }
    if (!scan.angles.empty() && scan.angles.size() != scan.ranges.size()) {
      throw InvalidArgument(fmt::format("scan {} does not have one angle for each range", i + 1));
    }
    for (std::size_t beam = 0; beam < scan.ranges.size(); ++beam) {
      const double range = scan.ranges[beam];
      const double angle = pose->heading + scan.angle(beam);
      if (!scan.has_return(beam) || range >= options.max_range || !std::isfinite(angle)) continue;
      visit(*pose, range * std::cos(angle), range * std::sin(angle));
    }
  }
}

/// Whole metres along one axis that hold some points, with a metre to spare at either end.
struct MetreSpan {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;

  void cover(double point) {
    low = std::min(low, std::floor(point) - 1);
    high = std::max(high, std::ceil(point) + 1);
  }

  /// The slack keeps rounding from adding a cell.
  [[nodiscard]] double cells(double side) const { return std::ceil((high - low) / side - 1e-9); }
};

class BeamCounts {
 public:
  BeamCounts(int width, int height)
      : width_(width), height_(height), cells_(static_cast<std::size_t>(width) * height) {}

  /// Bresenham's line between two cells.
  void trace(OccupancyMap::Cell from, OccupancyMap::Cell to) {
    const int across = std::abs(to.column - from.column);
    const int up = std::abs(to.row - from.row);
    const int column_step = to.column > from.column ? 1 : -1;
    const int row_step = to.row > from.row ? width_ : -width_;
    const int last = to.row * width_ + to.column;
    int error = across - up;
    for (int cell = from.row * width_ + from.column; cell != last;) {
      ++cells_[cell].visits;
      const int twice = 2 * error;
      if (twice > -up) {
        error -= up;
        cell += column_step;
      }
      if (twice < across) {
        error += across;
        cell += row_step;
      }
    }
    ++cells_[last].visits;
    ++cells_[last].hits;
  }

  [[nodiscard]] std::vector<std::int8_t> classify(double hit_share) const {
    std::vector<std::int8_t> values(cells_.size());
    std::ranges::transform(cells_, values.begin(), [&](const Counts& cell) {
      if (cell.visits == 0) return OccupancyMap::unknown;
      return cell.hits > hit_share * cell.visits ? OccupancyMap::occupied : OccupancyMap::free;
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
      if (cells_[cell].hits > 0 && beside_wall(cell % width_, cell / width_)) {
        hits += cells_[cell].hits;
      }
    }
    return hits;
  }

 private:
  struct Counts {
    std::uint32_t visits = 0;
    std::uint32_t hits = 0;
  };

  int width_;
  int height_;
  std::vector<Counts> cells_;
};

}  // namespace

BuiltMap build_map(std::span<const LogRecord> scans, const MapOptions& options) {
  check_map_options(options);
  MetreSpan x;
  MetreSpan y;
  std::int64_t beams = 0;
  for_each_traced_beam(scans, options, [&](const Pose& pose, double dx, double dy) {
    x.cover(pose.x);
    x.cover(pose.x + dx);
    y.cover(pose.y);
    y.cover(pose.y + dy);
    ++beams;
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
  for_each_traced_beam(scans, options, [&](const Pose& pose, double dx, double dy) {
    const auto cell_at = [&](double right, double up) {
      return OccupancyMap::Cell{
          std::clamp(static_cast<int>((pose.x - x.low + right) / side), 0, width - 1),
          std::clamp(static_cast<int>((pose.y - y.low + up) / side), 0, height - 1)};
    };
    counts.trace(cell_at(0, 0), cell_at(dx, dy));
  });

  OccupancyMap map(width, height, side, {x.low, y.low, 0}, counts.classify(options.hit_share));
  const auto agreeing = static_cast<double>(counts.hits_beside_walls(map));
  return {std::move(map), (std::ssize(scans) + options.every - 1) / options.every, beams,
          agreeing / static_cast<double>(beams)};
}

}  // namespace credent
