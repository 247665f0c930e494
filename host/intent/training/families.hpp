#pragma once

// What one slice of data shows of each node's family.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "credent/intent/sequences.hpp"
#include "host/intent/network/values.hpp"

namespace credent::training {

[[nodiscard]] inline int count_missing(std::span<const double> values) {
  int count = 0;
  for (const double value : values) count += std::isnan(value) ? 1 : 0;
  return count;
}

class FamilyReader {
 public:
  /// `network` must outlive it.
  explicit FamilyReader(const Network& network);

  /// Everything below refers to the last family that was read.
  void read(const Sequence& sequence, Eigen::Index slice, int node) {
    const ParentValues::Node& own = parents_.node(node);
    node_ = node;
    now_ = sequence.data() + slice * sequence.cols();
    before_ = slice > 0 ? now_ - sequence.cols() : nullptr;
    index_ = own.index[slice == 0 ? 1 : 0];
    parents_.gather(node, before_, now_);
    const std::span<const double> values(now_ + own.column, own.width);
    missing_ = count_missing(values);
    states_ = std::max(own.states, 1);
    state_ = own.states == 0 ? 0 : missing_ > 0 ? -1 : static_cast<int>(values[0]);
    teaches_ = count_missing(inputs()) == 0 &&
               (missing_ < own.width || (own.states > 0 && has_children()));
    point_ = own.states == 0 ? parents_.joined_with(values) : inputs();
  }

  [[nodiscard]] const ParentValues& parents() const { return parents_; }
  [[nodiscard]] bool has_children(int node) const { return has_children_[node] != 0; }

  /// The position of its parameters among those of the network.
  [[nodiscard]] int index() const { return index_; }
  /// In its parameters; -1 if a discrete parent is missing.
  [[nodiscard]] std::int64_t row() const { return parents_.row(); }
  /// -1 if it is missing; 0 for a continuous node.
  [[nodiscard]] int state() const { return state_; }
  /// The cells in a row of its parameters; 1 for a continuous node.
  [[nodiscard]] int states() const { return states_; }
  /// The numbers of its continuous parents, and then its own if it is continuous.
  [[nodiscard]] std::span<const double> point() const { return point_; }
  [[nodiscard]] std::span<const double> inputs() const { return parents_.inputs(); }

  /// Whether any of the node's own values is missing.
  [[nodiscard]] bool incomplete() const { return missing_ > 0; }
  /// Whether it can teach its parameters: the continuous parents are known, and the node is
  /// measured at least in part, or is discrete and has children to tell of it.
  [[nodiscard]] bool teaches() const { return teaches_; }
  /// Whether other nodes or a classifier depend on it.
  [[nodiscard]] bool has_children() const { return has_children(node_); }

  /// The rows of its parameters that agree with the discrete parents that are known.
  [[nodiscard]] std::span<const std::int64_t> possible_rows();

 private:
  const Network& network_;
  std::vector<std::uint8_t> has_children_;
  ParentValues parents_;
  const double* before_ = nullptr;
  const double* now_ = nullptr;
  int node_ = 0;
  int index_ = 0;
  int state_ = 0;
  int missing_ = 0;
  int states_ = 1;
  std::span<const double> point_;
  bool teaches_ = false;
  std::vector<std::int64_t> rows_;
  std::vector<std::int64_t> longer_rows_;
};

/// Throws InvalidArgument, naming the sequence, slice and node, for a value outside its domain.
void check_values(const Network& network, std::span<const Sequence> sequences);

}  // namespace credent::training
