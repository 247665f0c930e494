#include "host/track/box_tree.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace credent {

void BoxTree::build(std::span<const double> boxes, int dimension) {
  dimension_ = dimension;
  boxes_ = boxes;
  order_.resize(boxes.size() / 2 / dimension);
  const auto corners = Eigen::MatrixXd::Map(boxes.data(), 2 * dimension, std::ssize(order_));
  units_ = (corners.bottomRows(dimension) - corners.topRows(dimension)).rowwise().sum();
  std::iota(order_.begin(), order_.end(), 0);
  nodes_.clear();
  bounds_.clear();
  split(0, static_cast<int>(order_.size()));
}

void BoxTree::split(int first, int last) {
  constexpr int leaf_size = 8;
  constexpr double far = std::numeric_limits<double>::infinity();
  const std::size_t d = dimension_;
  const std::size_t node = nodes_.size();
  nodes_.push_back({first, last, 0});
  bounds_.resize(2 * d * (node + 1));
  std::size_t axis = 0;
  double widest = 0;
  for (std::size_t k = 0; k < d; ++k) {
    double lower = far;
    double upper = -far;
    double least_sum = far;
    double largest_sum = -far;
    for (int i = first; i < last; ++i) {
      const double* box = &boxes_[2 * d * order_[i]];
      lower = std::min(lower, box[k]);
      upper = std::max(upper, box[d + k]);
      least_sum = std::min(least_sum, box[k] + box[d + k]);
      largest_sum = std::max(largest_sum, box[k] + box[d + k]);
    }
    bounds_[2 * d * node + k] = lower;
    bounds_[2 * d * node + d + k] = upper;
    const double width = (largest_sum - least_sum) / units_[static_cast<Eigen::Index>(k)];
    if (width > widest) {
      widest = width;
      axis = k;
    }
  }
  if (last - first > leaf_size && widest > 0) {
    const int middle = first + (last - first) / 2;
    const auto centre = [&](int i) {
      return boxes_[2 * d * i + axis] + boxes_[2 * d * i + d + axis];
    };
    std::nth_element(order_.begin() + first, order_.begin() + middle, order_.begin() + last,
                     [&](int a, int b) { return centre(a) < centre(b); });
    split(first, middle);
    split(middle, last);
  }
  nodes_[node].next = static_cast<int>(nodes_.size());
}

void BoxTree::find(const double* box, std::vector<std::int32_t>& found) const {
  const std::size_t size = 2 * static_cast<std::size_t>(dimension_);
  for (int index = 0; index < std::ssize(nodes_);) {
    const Node& node = nodes_[index];
    if (!boxes_overlap(box, &bounds_[size * index], dimension_)) {
      index = node.next;
    } else if (node.next == ++index) {
      for (int i = node.first; i < node.last; ++i) {
        if (boxes_overlap(box, &boxes_[size * order_[i]], dimension_)) found.push_back(order_[i]);
      }
    }
  }
}

}  // namespace credent
