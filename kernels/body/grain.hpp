#pragma once

// Resampling amplifies a change in the last bit of one weight into Monte Carlo error. Coordinates
// far from zero carry rounding errors of their own, which must therefore not reach the particles.

#include <cstdint>

#include "kernels/body/qualifiers.hpp"

namespace credent::kernels {

/// The largest power of two up to |value|, or 0.
CREDENT_FN double power_of_two_within(double value) {
  std::uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(bits));
  bits &= 0x7ff0000000000000;
  __builtin_memcpy(&value, &bits, sizeof(bits));
  return value;
}

/// `value` rounded to a multiple of the largest power of two up to |grain|; 0 leaves it as it is.
CREDENT_FN double snapped(double value, double grain) {
  const double rounder = power_of_two_within(grain) * 0x1.8p52;
  return (value + rounder) - rounder;
}

}  // namespace credent::kernels
