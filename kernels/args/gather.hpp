#pragma once

// The kernel that reads arrays which another library laid out.

#include <cstdint>

#include "kernels/args/common.hpp"

namespace credent::kernels {

enum class Number : std::int32_t { float64, float32, int64, int32 };

/// A matrix in any order. Strides count elements, and may be zero or negative.
struct Strided {
  const void* data;
  Number number;
  int columns;
  std::int64_t rows;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

/// Beyond this, the square of a value in deviations could overflow.
inline constexpr double largest_regular = 1e100;

/// out[j · padded(source.rows) + i] = entry (i, j), and 0 in the padding.
template <class T>
struct Gather {
  Strided source;
  T* out;
  /// Becomes 1 if an entry is NaN or beyond ±`largest_regular`, and is otherwise left alone.
  T* irregular;
};

CREDENT_KERNEL_FAMILY(GatherKernels, List<Gather<double>>);

}  // namespace credent::kernels
