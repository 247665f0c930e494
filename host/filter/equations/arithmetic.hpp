#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/args/operations.hpp"
#include "kernels/body/grain.hpp"

namespace credent::equations {

/// The meaning of each operation on the host. Operands that it lacks are ignored. Functions work in
/// float64 whatever T is.
template <class T>
[[gnu::always_inline]] inline T compute(kernels::Op op, T a, T b, T c) {
  using enum kernels::Op;
  constexpr double pi = std::numbers::pi;
  const auto x = static_cast<double>(a);
  const auto y = static_cast<double>(b);
  // clang-format off
  switch (op) {
    case snap: return kernels::snapped(x, y);
    case negate: return -a;
    case abs: return std::abs(a);
    case floor: return std::floor(x);
    case wrap: return std::abs(x) <= pi ? x : std::remainder(x, 2 * pi);
    case sqrt: return std::sqrt(x);
    case exp: return std::exp(x);
    case log: return std::log(x);
    case sin: return std::sin(x);
    case cos: return std::cos(x);
    case tan: return std::tan(x);
    case asin: return std::asin(x);
    case acos: return std::acos(x);
    case atan: return std::atan(x);
    case sinh: return std::sinh(x);
    case cosh: return std::cosh(x);
    case tanh: return std::tanh(x);
    case erf: return std::erf(x);
    case add: return a + b;
    case subtract: return a - b;
    case multiply: return a * b;
    case divide: return a / b;
    case atan2: return std::atan2(x, y);
    case pow: return std::pow(x, y);
    case min: return a < b ? a : b;
    case max: return a > b ? a : b;
    case less: return a < b ? 1 : 0;
    case less_equal: return a <= b ? 1 : 0;
    case equal: return a == b ? 1 : 0;
    case select: return std::abs(a) > 0 ? b : c;
    case multiply_add: return a * b + c;
    case multiply_subtract: return a * b - c;
    case subtract_product: return c - a * b;
    default: return std::numeric_limits<T>::quiet_NaN();
  }
  // clang-format on
}

}  // namespace credent::equations
