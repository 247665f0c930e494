#pragma once

// Which nodes have to be taken together because hidden continuous nodes join them.

#include <vector>

#include "host/intent/exact/slice.hpp"

namespace credent::exact {

struct GroupShape {
  /// The nodes whose distributions the group holds, parents first.
  std::vector<int> members;
  /// The discrete nodes, members or not, that it shares with the rest of the network. Those that
  /// are always observed are left out.
  std::vector<int> boundary;
};

/// A group holds continuous nodes that may be hidden and have children, those children, and as many
/// discrete ancestors as it takes to keep the boundary small.
[[nodiscard]] std::vector<GroupShape> find_groups(const Slice& slice);

}  // namespace credent::exact
