#pragma once

#include "kernels/body/qualifiers.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// The CPU's team of threads has one member; see `cuda/team.hpp`.
struct Solo {
  static constexpr int size = 1;
  /// Up to this many, prefetching only costs time.
  static constexpr int cached_particles = 1 << 17;

  CREDENT_FN static int rank() { return 0; }

  /// Starts to fetch `Count` numbers into the second-level cache.
  template <int Count, class T>
  CREDENT_FN static void prefetch(const T* numbers) {
    CREDENT_UNROLL
    for (unsigned i = 0; i < Count; i += 64 / sizeof(T)) __builtin_prefetch(numbers + i, 0, 2);
  }

  template <class T>
  CREDENT_FN static T largest(T own) {
    return own;
  }

  template <class T, int Count, class Take>
  CREDENT_FN static void sums(const T (&own)[Count], const Take& take) {
    CREDENT_UNROLL
    for (int n = 0; n < Count; ++n) take(n, own[n]);
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
