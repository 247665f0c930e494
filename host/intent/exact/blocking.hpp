#pragma once

// How the variables of one contraction are split between the vectorised block and the loops
// around it.

#include <array>
#include <cstdint>
#include <vector>

#include "host/intent/exact/elimination.hpp"
#include "host/intent/exact/vector_loops.hpp"

namespace credent::exact {

struct Blocking {
  /// Each with the fastest first. Outer axes that are summed over lead.
  std::vector<OuterAxis> inner;
  std::vector<OuterAxis> outer;
  /// Of a, b and out. Out is never `constant`, and a and b are not both.
  std::array<BlockAccess::Kind, 3> kinds = {};

  /// Of each entry of the block in a, b or out.
  [[nodiscard]] std::vector<std::int32_t> offsets(int table) const;
};

/// The fastest by a model of the costs, for out = Σ a · b with these scopes.
[[nodiscard]] Blocking choose_blocking(const std::array<const Scope*, 3>& scopes,
                                       const std::vector<int>& states);

}  // namespace credent::exact
