#include "host/localize/estimator/grid.hpp"

#include <cmath>

#include "credent/core/error.hpp"

namespace credent {

Grid::Grid(const OccupancyMap& map, double deviation_metres)
    : resolution_(map.resolution()),
      origin_(map.origin()),
      tolerance_(std::max({cells(0.1), cells(deviation_metres), 1.0})),
      // Beams that end just past a wall at the map's edge still fit it.
      margin_(static_cast<int>(std::min<double>(8 * tolerance_, farthest))),
      width_(map.width() + 2 * margin_),
      height_(map.height() + 2 * margin_),
      diagonal_(std::hypot(width_, height_)) {
  const double cosine = resolution_ * std::cos(origin_.heading);
  const double sine = resolution_ * std::sin(origin_.heading);
  world_axes_ << cosine, -sine, 0, sine, cosine, 0, 0, 0, 1;
  list_free_cells(map);
  if (free_cells_.empty()) {
    throw InvalidArgument(
        "the map has no free cells, so the robot cannot be on it; check its thresholds and negate");
  }
  measure_along_columns(map);
  measure_along_rows();
}

Pose Grid::from_world(const Pose& pose) const {
  const Pose own = between(origin_, pose);
  return {cells(own.x) + margin_ - 0.5, cells(own.y) + margin_ - 0.5, own.heading};
}

Pose Grid::to_world(const Pose& pose) const {
  return compose(origin_, {(pose.x - margin_ + 0.5) * resolution_,
                           (pose.y - margin_ + 0.5) * resolution_, pose.heading});
}

double Grid::wall_thickness() const {
  double walls = 0;
  double cells = 0;
  for (const std::size_t step : {std::size_t{1}, static_cast<std::size_t>(width_)}) {
    // The margin has no obstacle, so each ends inside the grid.
    for (std::size_t cell = step; cell < clearances_.size(); ++cell) {
      if (clearances_[cell] != 0 || clearances_[cell - step] == 0) continue;
      int run = 1;
      while (run < 2 * tolerance_ && clearances_[cell + run * step] == 0) ++run;
      walls += 1;
      cells += run;
    }
  }
  return walls == 0 ? 1 : cells / walls;
}

void Grid::list_free_cells(const OccupancyMap& map) {
  constexpr int block = 32;
  free_cells_.reserve(map.count(OccupancyMap::free));
  for (int bottom = 0; bottom < map.height(); bottom += block) {
    for (int left = 0; left < map.width(); left += block) {
      for (int row = bottom; row < std::min(bottom + block, map.height()); ++row) {
        for (int column = left; column < std::min(left + block, map.width()); ++column) {
          if (map.at(column, row) != OccupancyMap::free) continue;
          free_cells_.push_back(static_cast<std::uint32_t>(row + margin_) << 16 |
                                (column + margin_));
        }
      }
    }
  }
}

void Grid::measure_along_columns(const OccupancyMap& map) {
  clearances_.assign(static_cast<std::size_t>(width_) * height_, farthest);
  for (int row = 0; row < map.height(); ++row) {
    std::uint8_t* own = &clearances_[static_cast<std::size_t>(row + margin_) * width_ + margin_];
    for (int column = 0; column < map.width(); ++column) {
      if (map.at(column, row) == OccupancyMap::occupied) own[column] = 0;
    }
  }
  const auto relax = [&](std::size_t row, std::size_t neighbour) {
    std::uint8_t* own = &clearances_[row * width_];
    std::transform(own, own + width_, &clearances_[neighbour * width_], own,
                   [](std::uint8_t here, std::uint8_t there) {
                     return there < here ? static_cast<std::uint8_t>(there + 1) : here;
                   });
  };
  for (int row = 1; row < height_; ++row) relax(row, row - 1);
  for (int row = height_ - 2; row >= 0; --row) relax(row, row + 1);
}

// The lower envelope of a parabola for each column (Felzenszwalb and Huttenlocher, 2012).
void Grid::measure_along_rows() {
  squared_.resize(clearances_.size());
  std::vector<int> apexes(width_);
  std::vector<double> starts(width_, -HUGE_VAL);
  for (std::size_t first = 0; first < clearances_.size(); first += width_) {
    const auto height_at = [&](int apex, int column) {
      const double across = clearances_[first + apex];
      return across * across + static_cast<double>(column - apex) * (column - apex);
    };
    const auto crossing = [&](int left, int right) {
      return (height_at(right, 0) - height_at(left, 0)) / (2 * (right - left));
    };
    int last = 0;
    for (int column = 1; column < width_; ++column) {
      double start = crossing(apexes[last], column);
      while (start <= starts[last]) start = crossing(apexes[--last], column);
      starts[last + 1] = start;
      apexes[++last] = column;
    }
    for (int column = width_ - 1; column >= 0; --column) {
      while (starts[last] > column) --last;
      squared_[first + column] = static_cast<std::uint16_t>(height_at(apexes[last], column));
    }
  }
  std::transform(squared_.begin(), squared_.end(), clearances_.begin(),
                 [](float squared) { return static_cast<std::uint8_t>(std::sqrt(squared)); });
}

}  // namespace credent
