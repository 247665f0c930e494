#pragma once

#include <vector>

#include "credent/intent/inference.hpp"
#include "credent/intent/network_filter.hpp"

namespace credent::online {

/// The core of one slice as a static network. Core node i is node i. Except in the first slice,
/// the carried nodes of the slice before follow, in the order of `Network::carried`: the discrete
/// ones uniform, and the continuous ones flat in the numbers that are known.
struct CoreNetwork {
  const Network& network;
  /// Ascending.
  const std::vector<int>& core;
  /// Nodes with rates keep their state, as their time has already passed.
  bool timeless;

  [[nodiscard]] Network first_slice() const;
  /// The hidden numbers of `before` get its densities.
  [[nodiscard]] Network later_slice(const NetworkBelief& before) const;

  /// Gives them to what was compiled from the later slice of a belief with as many components.
  void load_hidden(const NetworkBelief& before, Inference& inference) const;

  /// The position of a core node, and of a carried one's copy.
  [[nodiscard]] int now(int node) const;
  [[nodiscard]] int previous(int node) const;

  /// ln of the flat density of one number, wherever it lies.
  [[nodiscard]] static double log_flat_density();
};

}  // namespace credent::online
