#pragma once

// The parts of a network that a submodel can leave out, and the intentions that each tells about.

#include <span>
#include <vector>

#include "credent/intent/network.hpp"

namespace credent {

/// A node with all its descendants, each of which has that one parent only and no arc across
/// slices. It hangs on the target, or on a list of action combinations that does.
struct SensorTree {
  int top = 0;
  /// Its position in `SensorTrees::groups`.
  int group = 0;
  double work = 0;
  /// The largest total variation that a state of the target causes in `top`.
  double effect = 0;
};

/// The trees that depend on the same states of the target.
struct TreeGroup {
  std::vector<int> states;
  double work = 0;
};

/// Work is counted in nodes and Gaussians, of a nanosecond or two each.
struct SensorTrees {
  std::vector<SensorTree> trees;
  std::vector<TreeGroup> groups;
  /// For each node, its position in `trees` or −1.
  std::vector<int> tree_of;
  /// Of the nodes in no tree, and of all.
  double fixed_work = 0;
  double work = 0;

  /// Whether the group depends on a state of the target where `members` is not 0.
  [[nodiscard]] bool serves(int group, std::span<const char> members) const;
  /// The share of all work that the fixed nodes and the trees serving `members` take.
  [[nodiscard]] double share(std::span<const char> members) const;
};

/// Whether a child of the target is a table of combinations that nothing but actions depends on.
[[nodiscard]] bool lists_only_actions(const Network& network, int node);

/// The work of a step with the full model.
[[nodiscard]] double network_work(const Network& network);

[[nodiscard]] SensorTrees find_sensor_trees(const Network& network);

}  // namespace credent
