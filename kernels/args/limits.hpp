#pragma once

// Kernels that do nothing but arithmetic or memory traffic, to measure what a device can do.

#include <cstdint>

#include "kernels/args/common.hpp"

namespace credent::kernels {

/// Enough independent sums to hide the latency, and few enough for sixteen registers.
inline constexpr int limit_chains = 12;

/// Each of `limit_chains` sums starts at in[i] plus its number, and is multiplied by 1 + in[i]
/// `steps` times. out[i] is their total.
template <class T>
struct MultiplyAdds {
  const T* in;
  /// A multiple of `row_padding`.
  std::int64_t count;
  int steps;
  T* out;
};

/// out[i] = 2 · in[i] + out[i].
template <class T>
struct MemoryPass {
  const T* in;
  /// A multiple of `row_padding`.
  std::int64_t count;
  T* out;
};

CREDENT_KERNEL_FAMILY(LimitKernels, InBothPrecisions<MultiplyAdds>::With<MemoryPass<double>>);

}  // namespace credent::kernels
