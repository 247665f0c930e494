#pragma once

// One register of numbers, for the files that are compiled once for each instruction set.

#include "kernels/body/elementary.hpp"

namespace credent::kernels::CREDENT_TARGET {

using Doubles = Lanes<double, 1>;
inline constexpr int doubles = Doubles::size;
inline constexpr double nothing = -__builtin_inf();

inline Doubles read(const double* source) {
  Doubles result;
  __builtin_memcpy(&result.part[0], source, sizeof result);
  return result;
}

inline void write(double* target, const Doubles& value) {
  __builtin_memcpy(target, &value.part[0], sizeof value);
}

inline double sum_of(const Doubles& value) {
  double sums[doubles];
  write(sums, value);
  CREDENT_UNROLL
  for (int half = doubles / 2; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i) sums[i] += sums[half + i];
  }
  return sums[0];
}

}  // namespace credent::kernels::CREDENT_TARGET
