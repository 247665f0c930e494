#pragma once

// The kitchen of Krauthausen's example 7.1. Its numbers are made up, so data drawn from it are
// synthetic.

#include <string>

#include "credent/intent/network.hpp"

namespace credent {

struct KitchenOptions {
  /// The model gets the most nodes that fragments allow up to this number: exactly 305 or 611, and
  /// never more than three fewer than asked for.
  int nodes = 611;
  int intentions = 15;
  int situations = 4;
  /// Gaussians in each density of a distance or speed. More cost more to evaluate.
  int components = 1;
  /// Whether any intention follows any other equally, instead of keeping to its situation.
  bool unstructured = false;
  /// Whether actions are independent given the intention, so that any number of them happen at
  /// once. Otherwise a node lists the permitted combinations.
  bool independent_actions = false;
};

/// The text of the network file. Its nodes are `situation` and `intention`, which have arcs across
/// slices, `combination`, and a tree for each action, such as `take(cup)`, whose leaves are the
/// sensors. Throws InvalidArgument for options that leave an intention without an action.
[[nodiscard]] std::string kitchen_file(const KitchenOptions& options = {});

[[nodiscard]] Network kitchen_network(const KitchenOptions& options = {});

}  // namespace credent
