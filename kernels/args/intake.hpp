#pragma once

// The kernels that prepare rows for a fit without the host seeing them. None reads `rows.weights`,
// and the first `size` of `rows` are not padding.

#include <cstdint>

#include "kernels/args/common.hpp"

namespace credent::kernels {

/// Widens ranges to hold the rows. Range j · `slices` + s takes coordinate j of the rows s,
/// s + `slices`, and so on.
template <class T>
struct Extremes {
  Rows<T> rows;
  std::int64_t size;
  /// A multiple of `row_padding`.
  int slices;
  T* low;
  T* high;
};

/// out[j · count + i] = coordinate j of the row index[i] − first.
template <class T>
struct Pick {
  Rows<T> rows;
  const std::int64_t* index;
  std::int64_t first;
  std::int64_t count;
  T* out;
};

/// Writes A (x − c) for each row x, as the values of `Rows` and then their weights of 1. Padding
/// repeats the last row.
template <class T>
struct Whiten {
  Rows<T> rows;
  std::int64_t size;
  const T* centre;
  /// A, column by column. Only its lower triangle is read.
  const T* matrix;
  /// One of these is null. The arithmetic is T's either way.
  T* out;
  float* narrow_out;
};

CREDENT_KERNEL_FAMILY(IntakeKernels, List<Extremes<double>, Pick<double>, Whiten<double>>);

}  // namespace credent::kernels
