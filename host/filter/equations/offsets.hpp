#pragma once

// Keeps large coordinates out of float32. Each expression of the state becomes a base, which is the
// same for all particles and worked out on the host, plus a small offset for each particle. Affine
// operations keep the two apart; others see their sum.

#include <span>
#include <vector>

#include "host/filter/program.hpp"

namespace credent::equations {

struct BaseAndOffset {
  Node base;
  Node offset;
  /// Their sum, with the base rounded to its grain.
  Node whole;
};

/// Splits `roots`, in which state j means the whole state. In the results it means its offset from
/// `origins[j]`. `grains` are as in `StageInputs`, and `snap(a, b)` coarsens the grain of a to b.
[[nodiscard]] std::vector<BaseAndOffset> split_bases(Graph& graph, std::span<const Node> roots,
                                                     std::span<const Node> origins,
                                                     std::span<const Node> grains);

}  // namespace credent::equations
