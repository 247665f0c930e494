#pragma once

// Finds the axis-aligned boxes that overlap a given one, by whichever structure suits them.

#include "host/track/box_grid.hpp"
#include "host/track/box_tree.hpp"

namespace credent {

class BoxIndex {
 public:
  /// `boxes`, each its lower corner and then its upper one, must outlive the `searches` to come.
  void build(std::span<const double> boxes, int dimension, Eigen::Index searches) {
    boxes_ = boxes;
    dimension_ = dimension;
    // A few do not repay any sorting.
    way_ = searches <= 24 ? Way::each : grid_.build(boxes, dimension) ? Way::grid : Way::tree;
    if (way_ == Way::tree) tree_.build(boxes, dimension);
  }

  /// Appends the positions of those that overlap `box`.
  void find(const double* box, std::vector<std::int32_t>& found) const {
    if (way_ == Way::grid) return grid_.find(box, found);
    if (way_ == Way::tree) return tree_.find(box, found);
    std::int32_t position = 0;
    for (auto rest = boxes_; !rest.empty(); rest = rest.subspan(2 * dimension_), ++position) {
      if (boxes_overlap(box, rest.data(), dimension_)) found.push_back(position);
    }
  }

 private:
  enum class Way { each, grid, tree };

  std::span<const double> boxes_;
  int dimension_ = 0;
  Way way_ = Way::each;
  BoxGrid grid_;
  BoxTree tree_;
};

}  // namespace credent
