#include "host/track/box_grid.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/track/box_tree.hpp"

namespace credent {

int BoxGrid::Axis::cell(double place) const {
  const double at = (place - origin) * cells_per_unit;
  return at > 0 ? static_cast<int>(std::min(at, cells - 1.0)) : 0;
}

bool BoxGrid::divide(std::span<const double> boxes) {
  const std::size_t size = 2 * static_cast<std::size_t>(dimension_);
  axes_ = {};
  // Along each axis, in widths of a box.
  std::array<double, 3> lengths = {1, 1, 1};
  for (int k = 0; k < divided_; ++k) {
    Axis& axis = axes_[k];
    double last = axis.origin = boxes[k];
    for (std::size_t at = k; at < boxes.size(); at += size) {
      axis.origin = std::min(axis.origin, boxes[at]);
      last = std::max(last, boxes[at]);
      axis.width = std::max(axis.width, boxes[at + dimension_] - boxes[at]);
    }
    lengths[k] = 1 + (last - axis.origin) / axis.width;
    if (!(lengths[k] < 1e15)) return false;
    // Rounding must not hide a box that only touches.
    axis.width *= 1 + 1e-9;
  }
  // As many cells as boxes. An axis that is too short for two leaves its share to the others.
  std::array<double, 3> sorted = lengths;
  std::ranges::sort(sorted);
  double side = 0;
  double volume = static_cast<double>(size) / static_cast<double>(boxes.size());
  for (int k = 2; k >= 0 && sorted[k] > side; --k) {
    volume *= sorted[k];
    side = std::pow(volume, 1.0 / (3 - k));
  }
  if (side < 1) return false;
  for (int k = 0; k < divided_; ++k) {
    axes_[k].cells = static_cast<int>(std::ceil(lengths[k] / side));
    axes_[k].cells_per_unit = 1 / (side * axes_[k].width);
  }
  return true;
}

bool BoxGrid::build(std::span<const double> boxes, int dimension) {
  constexpr std::int64_t most_neighbours = 8;
  dimension_ = dimension;
  divided_ = std::min(dimension, 3);
  if (boxes.empty() || !divide(boxes)) return false;
  const std::size_t size = 2 * static_cast<std::size_t>(dimension);
  const auto count = static_cast<int>(boxes.size() / size);
  starts_.assign(axes_[0].cells * axes_[1].cells * axes_[2].cells + 2, 0);
  cell_of_.resize(count);
  std::int64_t neighbours = 0;
  for (int i = 0; i < count; ++i) {
    int cell = 0;
    for (int k = divided_ - 1; k >= 0; --k) {
      cell = cell * axes_[k].cells + axes_[k].cell(boxes[size * i + k]);
    }
    cell_of_[i] = cell;
    neighbours += starts_[cell + 2]++;
  }
  if (neighbours > most_neighbours * count) return false;
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  order_.resize(count);
  sorted_.resize(boxes.size());
  for (int i = 0; i < count; ++i) {
    const int place = starts_[cell_of_[i] + 1]++;
    order_[place] = i;
    std::copy_n(&boxes[size * i], size, &sorted_[size * place]);
  }
  return true;
}

void BoxGrid::find(const double* box, std::vector<std::int32_t>& found) const {
  const std::size_t size = 2 * static_cast<std::size_t>(dimension_);
  std::array<int, 3> first = {};
  std::array<int, 3> last = {};
  for (int k = 0; k < divided_; ++k) {
    first[k] = axes_[k].cell(box[k] - axes_[k].width);
    last[k] = axes_[k].cell(box[dimension_ + k]);
  }
  for (int z = first[2]; z <= last[2]; ++z) {
    for (int y = first[1]; y <= last[1]; ++y) {
      const std::int32_t* row = &starts_[(z * axes_[1].cells + y) * axes_[0].cells];
      for (int i = row[first[0]]; i < row[last[0] + 1]; ++i) {
        if (boxes_overlap(box, &sorted_[size * i], dimension_)) found.push_back(order_[i]);
      }
    }
  }
}

}  // namespace credent
