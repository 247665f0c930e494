#pragma once

// Finds the axis-aligned boxes that overlap a given one, by whichever structure suits them.

#include "host/track/box_grid.hpp"
#include "host/track/box_tree.hpp"

namespace credent {

class BoxIndex {
 public:
  /// `boxes`, each its lower corner and then its upper one, must outlive the `searches` to come.
  void build(std::span<const double> boxes, int dimension, Eigen::Index searches) {
    // A few do not repay any sorting.
    const bool are_few = searches <= 16;
    by_grid_ = !are_few && grid_.build(boxes, dimension);
    if (!by_grid_) tree_.build(boxes, dimension, are_few ? static_cast<int>(boxes.size()) : 8);
  }

  /// Appends the positions of those that overlap `box`.
  void find(const double* box, std::vector<std::int32_t>& found) const {
    by_grid_ ? grid_.find(box, found) : tree_.find(box, found);
  }

 private:
  bool by_grid_ = false;
  BoxGrid grid_;
  BoxTree tree_;
};

}  // namespace credent
