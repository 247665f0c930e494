#pragma once

#include <optional>
#include <span>
#include <vector>

#include "credent/intent/network.hpp"

namespace credent {

/// A submodel cannot tell apart the combinations in which none of its actions is active, so one
/// state stands for them all. Rows, beliefs and results are those of the network it came from,
/// unless a row gives the combination itself.
struct MergedCombinations {
  Network network;
  /// The node that lists them.
  int node;
};

/// For the target's longest list of combinations that has only actions as children, is neither
/// carried, classified nor `watched`, and becomes shorter; if there is one.
[[nodiscard]] std::optional<MergedCombinations> merge_combinations(
    const Network& network, const std::vector<bool>& evaluated, std::span<const int> watched);

}  // namespace credent
