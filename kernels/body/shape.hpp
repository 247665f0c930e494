#pragma once

#include "kernels/args/common.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// The dimension and covariance form that a body is compiled for. A dimension that is known only at
/// run time (`Fixed` false) is at most `Capacity`, and its arrays live in memory.
template <int Capacity, bool Fixed, bool Diagonal>
struct Shape {
  static constexpr int capacity = Capacity;
  static constexpr bool fixed = Fixed;
  static constexpr bool diagonal = Diagonal;
  static constexpr int field_capacity = field_count(Capacity, Diagonal);
  static constexpr int matrix_capacity = field_capacity - 1 - Capacity;

  int given_dimension;

  CREDENT_FN int dimension() const { return Fixed ? Capacity : given_dimension; }
  CREDENT_FN int fields() const { return field_count(dimension(), Diagonal); }
  CREDENT_FN int stride() const { return record_stride(dimension(), Diagonal); }
  /// The first column that row `i` of a matrix stores.
  CREDENT_FN static int first_column(int i) { return Diagonal ? i : 0; }
  /// The position of entry (i, j), j ≤ i, in a stored matrix.
  CREDENT_FN static int at(int i, int j) { return Diagonal ? i : triangle(i) + j; }
};

/// Calls `action` with the Shape for `dimension`: a fixed one up to four, otherwise the first of
/// the run-time capacities that holds it.
template <bool Diagonal, int Capacity, int... Larger, class Action>
void with_shape(int dimension, const Action& action) {
  if (dimension == 1) return action(Shape<1, true, true>{1});
  if (dimension == 2) return action(Shape<2, true, Diagonal>{2});
  if (dimension == 3) return action(Shape<3, true, Diagonal>{3});
  if (dimension == 4) return action(Shape<4, true, Diagonal>{4});
  if constexpr (sizeof...(Larger) > 0) {
    if (dimension > Capacity) return with_shape<Diagonal, Larger...>(dimension, action);
  }
  action(Shape<Capacity, false, Diagonal>{dimension});
}

/// What a launcher needs to know about a kernel's arguments. A body follows one of two patterns.
///
/// A map has `apply<V>(args, shape, outer, item)`, which writes the results of `V::size`
/// neighbouring items. A sum has `add<V>(args, shape, outer, item, sums)`, which adds their terms
/// to `width(shape)` registers; the launcher stores each total at `args.out[outer * width + i]`.
struct Extent {
  int outer;
  /// A multiple of `row_padding`.
  std::int64_t items;
  int dimension;
  bool diagonal;
  /// Rough count of Gaussians that one item visits, for sizing tasks.
  int effort;
};

enum class Pattern { map, sum };

/// Specialised for each kernel of a family, with its `pattern`, its `extent(args)`, the `parts`
/// it keeps in flight, and `apply` or `add`.
template <class Args>
struct Body;

}  // namespace credent::kernels::CREDENT_TARGET
