#pragma once

// Loops over a block of points, with a point in each lane. They are compiled once for each
// instruction set. A *line* holds one number of every point, and lines lie `point_block` apart. The
// loops may read and write each up to the next multiple of `widest_vector`.

namespace credent::exact {

inline constexpr int point_block = 128;

struct PointLoops {
  /// A line for each of the `components`: its record's first number less the square of the offset
  /// from its mean, which follows, times the lower triangle or diagonal that follows that.
  /// `offsets` has room for a line for each dimension.
  void (*log_terms)(const double* records, int components, int dimension, bool diagonal,
                    const double* points, int count, double* offsets, double* terms);
  /// The logarithm of the sum of e to the power of some lines; minus infinity if that is zero.
  void (*log_sum)(const double* terms, int lines, int count, double* totals);
  /// Adds Σ w (1, z)(1, z)ᵀ to the lower triangle of a matrix, or only to its first column and
  /// diagonal. The padding must have finite numbers and no weight.
  void (*add_moments)(const double* points, int dimension, bool diagonal, const double* weights,
                      int count, double* sums);
  /// The Box-Muller transform of any number of uniform pairs, in place of their `radii`.
  void (*make_normal)(double* radii, const double* turns, int count);
};

[[nodiscard]] const PointLoops& point_loops();

}  // namespace credent::exact
