#pragma once

// Equations as a graph of operations, from which every evaluator is compiled.

#include <cstdint>

namespace credent::equations {

class Graph;

/// An expression: a position in a graph, after those of its operands.
using Node = std::int32_t;

}  // namespace credent::equations
