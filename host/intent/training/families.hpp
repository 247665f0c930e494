#pragma once

// What one slice of data shows of each node's family.

#include <cstdint>
#include <span>
#include <vector>

#include "credent/intent/sequences.hpp"
#include "host/intent/network/values.hpp"

namespace credent::training {

class FamilyReader {
 public:
  /// `network` must outlive it.
  explicit FamilyReader(const Network& network);

  /// Everything below refers to the last family that was read.
  void read(const Sequence& sequence, Eigen::Index slice, int node);

  /// The position of its parameters among those of the network.
  [[nodiscard]] int index() const { return index_; }
  /// In its parameters; -1 if a discrete parent is missing.
  [[nodiscard]] std::int64_t row() const { return parents_.row; }
  /// -1 if it is missing; 0 for a continuous node.
  [[nodiscard]] int state() const { return state_; }
  /// The numbers of its continuous parents, and then its own if it is continuous.
  [[nodiscard]] std::span<const double> point() const { return parents_.inputs; }
  [[nodiscard]] std::span<const double> inputs() const { return point().first(inputs_); }

  /// Whether any of the node's own values is missing.
  [[nodiscard]] bool incomplete() const { return missing_ > 0; }
  /// Whether it can teach its parameters: the continuous parents are known, and the node is
  /// measured at least in part, or is discrete and has children to tell of it.
  [[nodiscard]] bool teaches() const { return teaches_; }
  /// Whether other nodes or a classifier depend on it.
  [[nodiscard]] bool has_children() const { return has_children_[node_]; }

  /// The rows of its parameters that agree with the discrete parents that are known.
  [[nodiscard]] std::vector<std::int64_t> possible_rows() const;

 private:
  const Network& network_;
  std::vector<int> offsets_;
  std::vector<bool> has_children_;
  ParentValues parents_;
  const double* before_ = nullptr;
  const double* now_ = nullptr;
  int node_ = 0;
  int index_ = 0;
  int state_ = 0;
  int missing_ = 0;
  std::size_t inputs_ = 0;
  bool teaches_ = false;
};

/// Throws InvalidArgument, naming the sequence, slice and node, for a value outside its domain.
void check_values(const Network& network, std::span<const Sequence> sequences);

}  // namespace credent::training
