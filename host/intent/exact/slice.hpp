#pragma once

// What the parts of the engine share: the role of each node, and the evidence of one pass.

#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "credent/intent/inference.hpp"
#include "host/intent/exact/vector_loops.hpp"

namespace credent::exact {

inline constexpr double impossible = -std::numeric_limits<double>::infinity();
inline constexpr double unobserved = std::numeric_limits<double>::quiet_NaN();

/// For the widest instruction set, or that of CREDENT_ISA.
[[nodiscard]] const VectorLoops& vector_loops();

struct Role {
  /// It has a value in every pass.
  bool observed : 1 = false;
  bool takes_evidence : 1 = false;
  /// It or a descendant may have evidence. The others are barren.
  bool informed : 1 = false;
  bool queried : 1 = false;
  /// It is queried, or the parent of a node in a tree that is wanted.
  bool wanted : 1 = false;
  bool in_joint : 1 = false;
  /// Neither it nor a descendant has several parents or a continuous one, or is in a joint.
  bool in_tree : 1 = false;
};

/// The first slice of a network, and the options for it.
class Slice {
 public:
  /// Throws InvalidArgument for unsound options.
  Slice(Network whole, const InferenceOptions& options);

  [[nodiscard]] int size() const { return static_cast<int>(roles.size()); }
  [[nodiscard]] std::span<const int> parents(int node) const {
    return {parents_.data() + first_parent_[node], parents_.data() + first_parent_[node + 1]};
  }
  [[nodiscard]] const NodeParameters& parameters(int node) const {
    return network.initial_parameters(node);
  }
  [[nodiscard]] bool discrete(int node) const { return states[node] > 0; }
  /// How many columns the node has in a row of values.
  [[nodiscard]] int width(int node) const { return columns[node + 1] - columns[node]; }
  /// The size of `Inference::family`.
  [[nodiscard]] std::int64_t family_size(int node) const;

  /// Throws InvalidArgument unless there is such a node.
  void check_node(int node) const;
  /// The state in a column of `values`, or -1 for NaN. Throws InvalidArgument for anything else.
  [[nodiscard]] int state_in(const double* values, int column, int state_count) const {
    const double value = values[column];
    if (value >= 0 && value < state_count && static_cast<int>(value) == value) {
      return static_cast<int>(value);
    }
    if (!std::isnan(value)) refuse_value(column, value);
    return -1;
  }
  [[noreturn]] void refuse_value(int column, double value) const;

  Network network;
  std::vector<Role> roles;
  /// 0 for a continuous node.
  std::vector<int> states;
  /// As `value_offsets`.
  std::vector<int> columns;
  /// The position in `InferenceOptions::parts`, or -1.
  std::vector<int> parts;
  /// Where each discrete node's states start in the arrays of `Pass`. Slot 0 is the one state of an
  /// imagined parent of the roots. The forest assigns them.
  std::vector<int> slots;
  int slot_count = 1;
  /// As in `InferenceOptions`.
  bool coarse;

 private:
  void mark_trees();
  void mark_parts(const std::vector<std::vector<int>>& lists);

  std::vector<int> first_parent_;
  std::vector<int> parents_;
};

/// Evidence and results, by slot unless noted.
struct Pass {
  /// By column.
  const double* values = nullptr;
  /// Logarithms of soft evidence, which count where a node's first slot is `weighed`.
  std::vector<double> soft;
  std::vector<std::uint8_t> weighed;
  /// The log-likelihood of the evidence in a node's trees, less a constant. Outside the trees it
  /// ends up with the node's own evidence too.
  std::vector<double> below;
  std::vector<double> marginals;
  /// By joint: its weights, and whether they are logarithms.
  std::vector<std::vector<double>> joint_weights;
  std::vector<std::uint8_t> joint_in_logs;
  /// By part.
  std::vector<std::uint8_t> skipped;
  /// By node, and empty except in the search for the cause of impossible evidence: nodes that are
  /// always observed, whose values are taken as given.
  std::vector<std::uint8_t> muted;
  InferenceSummary summary;

  [[nodiscard]] bool is_muted(int node) const { return !muted.empty() && muted[node] != 0; }

  /// Adds a node's soft evidence and its observed `state`, if any, to `logs`.
  void add_evidence(int slot, int states, int state, double* logs) const {
    if (weighed[slot] != 0) {
      for (int s = 0; s < states; ++s) logs[s] += soft[slot + s];
    }
    if (state < 0) return;
    for (int s = 0; s < states; ++s) logs[s] = s == state ? logs[s] : impossible;
  }
};

/// Subtracts the largest of `logs` from all, and returns it. Leaves them if all are `impossible`.
inline double subtract_peak(double* logs, std::int64_t count) {
  double peak = logs[0];
  for (std::int64_t i = 1; i < count; ++i) peak = logs[i] > peak ? logs[i] : peak;
  const double shift = peak == impossible ? 0 : peak;
  for (std::int64_t i = 0; i < count; ++i) logs[i] -= shift;
  return peak;
}

/// ln Σ eˣ, one term at a time.
class LogSum {
 public:
  void add(double term) {
    if (term > peak_) {
      sum_ = sum_ == 0 ? 1 : sum_ * std::exp(peak_ - term) + 1;
      peak_ = term;
    } else if (term > impossible) {
      sum_ += std::exp(term - peak_);
    }
  }
  [[nodiscard]] double value() const { return sum_ == 1 ? peak_ : peak_ + std::log(sum_); }

 private:
  double peak_ = impossible;
  double sum_ = 0;
};

}  // namespace credent::exact
