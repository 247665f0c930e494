#pragma once

// Formats without actions, such as BIF, repeat a row for each state of the parent.

#include <optional>
#include <vector>

#include "credent/intent/network.hpp"

namespace credent::online {

struct WrittenAction {
  NodeParameters parameters;
  std::vector<int> active_in;
};

/// The short form of a node with one parent, if its table is long and has two different rows.
[[nodiscard]] std::optional<WrittenAction> as_action(const Network& network, int node);

}  // namespace credent::online
