#pragma once

// How the variables of one contraction are split between the vectorised block and the loops
// around it.

#include <array>
#include <cmath>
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
  /// Roughly in cycles per multiplication.
  double cost = HUGE_VAL;
};

/// As products of small matrices; the sides are those of `TiledContraction`.
struct Tiling {
  std::vector<OuterAxis> rows;
  std::vector<OuterAxis> columns;
  std::vector<OuterAxis> terms;
  /// Those that are summed over lead.
  std::vector<OuterAxis> outer;
  double cost = HUGE_VAL;
};

/// The variables of out = Σ a · b with these scopes.
[[nodiscard]] std::vector<OuterAxis> contraction_axes(const std::array<const Scope*, 3>& scopes,
                                                      const std::vector<int>& states);

/// Of each combination of `axes` in a, b or out.
[[nodiscard]] std::vector<std::int32_t> offsets_along(const std::vector<OuterAxis>& axes,
                                                      int table);

/// Each is the fastest of its kind by a model of the costs.
[[nodiscard]] Blocking choose_blocking(std::vector<OuterAxis> axes);
[[nodiscard]] Tiling choose_tiling(std::vector<OuterAxis> axes);

}  // namespace credent::exact
