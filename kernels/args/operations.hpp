#pragma once

// The operations of a system's equations, on the host and on particles.

#include <cstdint>

namespace credent::kernels {

// clang-format off
enum class Op : std::int32_t {
  // No operands. The draws are standard normal, and uniform in [0, 1).
  constant, value, state, normal_draw, uniform_draw,
  // One operand. `wrap` subtracts the nearest multiple of 2π.
  negate, abs, floor, wrap, sqrt, exp, log, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, erf,
  // One of the results of the call that is its operand.
  result,
  // Two operands. Comparisons give 0 or 1. min and max give b if either is NaN.
  add, subtract, multiply, divide, atan2, pow, min, max, less, less_equal, equal,
  // a and b as arguments of a call; lists nest in a.
  list,
  // Calls, on particles only: their one operand is a list.
  mixture_draw, mixture_log_density, raster,
  // Three operands: a ≠ 0 ? b : c, then a · b + c, a · b − c and c − a · b.
  select, multiply_add, multiply_subtract, subtract_product
};
// clang-format on

}  // namespace credent::kernels
