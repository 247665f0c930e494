#pragma once

// What kernel arguments are made of. They are plain data, whose pointers all lead to device memory.

#include <cstdint>
#include <type_traits>
#include <utility>

#include "kernels/body/qualifiers.hpp"

namespace credent::kernels {

/// Arrays with one entry per row are padded to a multiple of this, so kernels have no tails.
inline constexpr int row_padding = 64;

CREDENT_FN constexpr std::int64_t padded(std::int64_t count, std::int64_t multiple = row_padding) {
  return (count + multiple - 1) / multiple * multiple;
}

/// Entries of a lower triangle stored row by row; also the position at which row `n` starts.
CREDENT_FN constexpr int triangle(int n) { return n * (n + 1) / 2; }

/// Numbers that describe one Gaussian, or its moments: a scalar, a vector and a matrix.
CREDENT_FN constexpr int field_count(int dimension, bool diagonal) {
  return 1 + dimension + (diagonal ? dimension : triangle(dimension));
}

/// Distance between records, rounded up so that a GPU can load four fields at once.
CREDENT_FN constexpr int record_stride(int dimension, bool diagonal) {
  return static_cast<int>(padded(field_count(dimension, diagonal), 4));
}

/// Points, one array per coordinate. Padding holds finite coordinates and zero weights.
template <class T>
struct Rows {
  /// Coordinate j of row i is values[j * count + i].
  const T* values;
  /// Read only by kernels that sum over rows.
  const T* weights;
  /// A multiple of `row_padding`.
  std::int64_t count;
  int dimension;
};

/// Gaussian terms 2^(s − |A (x − μ)|²), with A lower triangular or diagonal.
template <class T>
struct Terms {
  /// s, μ and A of each term, `record_stride` apart. Every s is finite.
  const T* records;
  int count;
  bool diagonal;
};

/// Weighted Gaussians, one array per field: weight, mean, then the covariance's lower triangle or
/// diagonal. Padding repeats a valid Gaussian with zero weight.
template <class T>
struct Gaussians {
  /// Field f of Gaussian i is fields[f * padded(count) + i].
  const T* fields;
  int count;
  int dimension;
  bool diagonal;
};

template <class... Args>
struct List {
  template <class... More>
  using With = List<Args..., More...>;

  static constexpr int size = sizeof...(Args);
};

template <template <class> class... Kernel>
using InBothPrecisions = List<Kernel<float>..., Kernel<double>...>;

template <class Args, class... Kernels>
constexpr int position_in(List<Kernels...> /*unused*/) {
  int position = 0;
  return ((std::is_same_v<Args, Kernels> || (++position, false)) || ...) ? position : -1;
}

/// The number of a family's first kernel. It comes from the name, so families need no order.
constexpr int first_id_of(const char* name) {
  int hash = 0;
  for (; *name != 0; ++name) hash = (hash * 31 + *name) % 8388593;
  return hash * 256;
}

/// Declares a `List` of kernels that are compiled together, and apart from all others.
#define CREDENT_KERNEL_FAMILY(Name, ...)                \
  struct Name {                                         \
    using Kernels = __VA_ARGS__;                        \
    static constexpr int first_id = first_id_of(#Name); \
  };                                                    \
  template <class Args>                                 \
  std::enable_if_t<position_in<Args>(Name::Kernels{}) >= 0, Name> family_of(const Args&)

template <class Args, class Family = decltype(family_of(std::declval<Args>()))>
inline constexpr int kernel_id = Family::first_id + position_in<Args>(typename Family::Kernels{});

template <class Family>
CREDENT_FN constexpr bool in_family(int kernel) {
  return kernel >= Family::first_id && kernel < Family::first_id + Family::Kernels::size;
}

}  // namespace credent::kernels
