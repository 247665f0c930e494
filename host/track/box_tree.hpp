#pragma once

// Finds the axis-aligned boxes, of any sizes, that overlap a given one.

#include <Eigen/Core>
#include <cstdint>
#include <span>
#include <vector>

namespace credent {

/// A box is its lower corner followed by its upper corner.
[[nodiscard]] inline bool boxes_overlap(const double* a, const double* b, int dimension) {
  bool all = true;
  for (int k = 0; k < dimension; ++k) {
    // Few pass two axes, but which one stops them is hard to predict.
    if (k % 2 == 0 && !all) break;
    all &= a[k] <= b[dimension + k];
    all &= b[k] <= a[dimension + k];
  }
  return all;
}

class BoxTree {
 public:
  /// Halves `boxes` at medians until few are together. Each axis is measured
  /// in their mean width.
  void build(std::span<const double> boxes, int dimension);
  /// Appends the positions of those that overlap `box`.
  void find(const double* box, std::vector<std::int32_t>& found) const;

 private:
  /// Nodes are in depth-first order.
  struct Node {
    int first;
    int last;
    /// The node after all below this one.
    int next;
  };

  void split(int first, int last);

  int dimension_ = 0;
  std::span<const double> boxes_;
  Eigen::VectorXd units_;
  std::vector<std::int32_t> order_;
  std::vector<Node> nodes_;
  std::vector<double> bounds_;
};

}  // namespace credent
