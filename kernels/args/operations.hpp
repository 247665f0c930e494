#pragma once

// The operations of a system's equations, on the host and on particles.

#include <cstdint>

namespace credent::kernels {

// clang-format off
enum class Op : std::int32_t {
  // In graphs only. A list holds the arguments a and b of a call, and nests in a.
  constant, value, state, list,
  // On the host only: `snapped(a, b)`.
  snap,
  // On particles only; `Instruction` describes them.
  normal_draw, uniform_draw, lookup, log2_terms, pick_term,
  // One operand. `wrap` subtracts the nearest multiple of 2π.
  copy, negate, abs, floor, wrap, sqrt, exp, log, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh,
  erf,
  // Two operands. Comparisons give 0 or 1. min and max give b if either is NaN.
  add, subtract, multiply, divide, atan2, pow, min, max, less, less_equal, equal,
  // Three operands: |a| > 0 ? b : c, then a · b + c, a · b − c and c − a · b.
  select, multiply_add, multiply_subtract, subtract_product
};
// clang-format on

/// The operations from `copy` on are functions of their operands alone.
inline constexpr int first_function = static_cast<int>(Op::copy);
inline constexpr int operation_count = static_cast<int>(Op::subtract_product) + 1;

}  // namespace credent::kernels
