#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "credent/localize/occupancy_map.hpp"

namespace credent {

/// A map as the estimator sees it: with a margin around it, and in a frame of its own whose unit is
/// the cell, with centres at whole coordinates. The world's origin so never reaches float32.
class Grid {
 public:
  /// Distances are known up to this many cells.
  static constexpr int farthest = 255;

  /// Throws InvalidArgument for a map without free cells.
  Grid(const OccupancyMap& map, double deviation_metres);

  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] int height() const { return height_; }
  [[nodiscard]] double cells(double metres) const { return metres / resolution_; }
  [[nodiscard]] double diagonal() const { return diagonal_; }
  /// The length below which two places count as alike: 0.1 m, unless the map or the laser is
  /// coarser.
  [[nodiscard]] double tolerance() const { return tolerance_; }

  /// How many cells thick an obstacle is on average, counting each up to twice the tolerance.
  [[nodiscard]] double wall_thickness() const;

  [[nodiscard]] Pose from_world(const Pose& pose) const;
  [[nodiscard]] Pose to_world(const Pose& pose) const;
  /// Takes small changes of a pose to the world's frame.
  [[nodiscard]] const Eigen::Matrix3d& world_axes() const { return world_axes_; }
  /// Not counting the margin.
  [[nodiscard]] bool on_map(double x, double y) const {
    const double edge = margin_ - 0.5;
    return x >= edge && y >= edge && x < width_ - 1 - edge && y < height_ - 1 - edge;
  }

  /// The number of the nearest cell.
  [[nodiscard]] std::size_t cell_at(float x, float y) const {
    const auto whole = [](float at, int size) {
      return static_cast<int>(std::min(static_cast<float>(size - 1), std::max(0.0F, at + 0.5F)));
    };
    return static_cast<std::size_t>(whole(y, height_)) * width_ + whole(x, width_);
  }
  /// From each cell's centre to the nearest obstacle's: squared, and rounded down.
  [[nodiscard]] const std::vector<std::uint16_t>& squared_distances() const { return squared_; }
  [[nodiscard]] const std::vector<std::uint8_t>& clearances() const { return clearances_; }
  /// Each as row · 2^16 + column. Neighbours in the list are near each other.
  [[nodiscard]] const std::vector<std::uint32_t>& free_cells() const { return free_cells_; }

 private:
  void list_free_cells(const OccupancyMap& map);
  void measure_along_columns(const OccupancyMap& map);
  void measure_along_rows();

  double resolution_;
  Pose origin_;
  double tolerance_;
  int margin_;
  int width_;
  int height_;
  double diagonal_;
  Eigen::Matrix3d world_axes_;
  std::vector<std::uint16_t> squared_;
  std::vector<std::uint8_t> clearances_;
  std::vector<std::uint32_t> free_cells_;
};

}  // namespace credent
