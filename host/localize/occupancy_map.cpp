#include "credent/localize/occupancy_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "credent/core/error.hpp"

namespace credent {

OccupancyMap::OccupancyMap(int width, int height, double resolution, const Pose& origin,
                           std::vector<std::int8_t> cells)
    : width_(width),
      height_(height),
      resolution_(resolution),
      origin_(origin),
      cells_(std::move(cells)) {
  check_size(width, height);
  if (!(resolution > 0) || !std::isfinite(resolution)) {
    throw InvalidArgument(fmt::format("a map's resolution must be positive, not {}", resolution));
  }
  if (!is_finite(origin)) throw InvalidArgument("a map's origin must be finite");
  if (std::ssize(cells_) != std::int64_t{width} * height) {
    throw InvalidArgument(
        fmt::format("a map of {} x {} cells was given {} values", width, height, cells_.size()));
  }
  std::uint8_t span = 0;
  for (const std::int8_t cell : cells_)
    span = std::max(span, static_cast<std::uint8_t>(cell - unknown));
  if (span > occupied - unknown) {
    throw InvalidArgument("a map's cells must be -1 for unknown, or from 0 to 100");
  }
}

void OccupancyMap::check_size(double width, double height) {
  if (!(width >= 1 && height >= 1 && width <= max_side && height <= max_side) ||
      width * height > max_cells) {
    throw InvalidArgument(
        fmt::format("a map of {} x {} cells is outside the limits: 1 to {} a side, and {} in all",
                    width, height, max_side, max_cells));
  }
}

std::optional<OccupancyMap::Cell> OccupancyMap::cell_of(double x, double y) const {
  const Pose local = between(origin_, {x, y, 0});
  const double column = local.x / resolution_;
  const double row = local.y / resolution_;
  if (!(column >= 0 && column < width_ && row >= 0 && row < height_)) return std::nullopt;
  return Cell{static_cast<int>(column), static_cast<int>(row)};
}

std::int64_t OccupancyMap::count(std::int8_t value) const {
  return std::ranges::count(cells_, value);
}

}  // namespace credent
