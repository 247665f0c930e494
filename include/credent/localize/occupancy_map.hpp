#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "credent/localize/scan.hpp"

namespace credent {

/// A grid of square cells, laid out like ROS's OccupancyGrid: row after row, from the cell whose
/// outer corner is the origin. Columns run along the origin's heading, and rows to its left.
class OccupancyMap {
 public:
  /// A cell is `unknown`, or its occupancy in per cent. Only 0 is free and only 100 occupied.
  static constexpr std::int8_t unknown = -1;
  static constexpr std::int8_t free = 0;
  static constexpr std::int8_t occupied = 100;

  static constexpr int max_side = 1 << 15;
  static constexpr std::int64_t max_cells = std::int64_t{1} << 28;

  struct Cell {
    int column = 0;
    int row = 0;
  };

  /// Throws InvalidArgument for a size past the limits, a resolution that is not positive, an
  /// origin that is not finite, and cells of the wrong number or value.
  OccupancyMap(int width, int height, double resolution, const Pose& origin,
               std::vector<std::int8_t> cells);

  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] int height() const { return height_; }
  /// The side of a cell in metres.
  [[nodiscard]] double resolution() const { return resolution_; }
  /// `between(origin(), pose)` is a pose in the grid's frame, in metres.
  [[nodiscard]] const Pose& origin() const { return origin_; }
  [[nodiscard]] std::span<const std::int8_t> cells() const { return cells_; }

  [[nodiscard]] std::int8_t at(int column, int row) const {
    return cells_[static_cast<std::size_t>(row) * width_ + column];
  }
  /// The cell that holds a point of the world; nothing outside the map.
  [[nodiscard]] std::optional<Cell> cell_of(double x, double y) const;
  /// How many cells have this value.
  [[nodiscard]] std::int64_t count(std::int8_t value) const;

  /// Throws InvalidArgument unless a map may have this many columns and rows.
  static void check_size(double width, double height);

 private:
  int width_;
  int height_;
  double resolution_;
  Pose origin_;
  std::vector<std::int8_t> cells_;
};

}  // namespace credent
