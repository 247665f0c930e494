#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/args/operations.hpp"

namespace credent::equations {

/// The meaning of each operation in float64. Operands that it lacks are ignored.
[[gnu::always_inline]] inline double compute(kernels::Op op, double a, double b, double c) {
  using enum kernels::Op;
  // clang-format off
  switch (op) {
    case negate: return -a;
    case abs: return std::abs(a);
    case floor: return std::floor(a);
    case wrap: return std::remainder(a, 2 * std::numbers::pi);
    case sqrt: return std::sqrt(a);
    case exp: return std::exp(a);
    case log: return std::log(a);
    case sin: return std::sin(a);
    case cos: return std::cos(a);
    case tan: return std::tan(a);
    case asin: return std::asin(a);
    case acos: return std::acos(a);
    case atan: return std::atan(a);
    case sinh: return std::sinh(a);
    case cosh: return std::cosh(a);
    case tanh: return std::tanh(a);
    case erf: return std::erf(a);
    case add: return a + b;
    case subtract: return a - b;
    case multiply: return a * b;
    case divide: return a / b;
    case atan2: return std::atan2(a, b);
    case pow: return std::pow(a, b);
    case min: return a < b ? a : b;
    case max: return a > b ? a : b;
    case less: return a < b ? 1 : 0;
    case less_equal: return a <= b ? 1 : 0;
    case equal: return a == b ? 1 : 0;
    case select: return a != 0 ? b : c;
    case multiply_add: return a * b + c;
    case multiply_subtract: return a * b - c;
    case subtract_product: return c - a * b;
    default: return std::numeric_limits<double>::quiet_NaN();
  }
  // clang-format on
}

}  // namespace credent::equations
