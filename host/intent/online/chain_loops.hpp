#pragma once

// The recursions of one long chain, with its states in the lanes. They are compiled once for each
// instruction set, and the host calls them directly.

#include <cstdint>

namespace credent::online {

/// Its matrices and vectors have lines of `stride` numbers, a multiple of `exact::widest_vector`,
/// and zeros after the last state's.
struct ChainTables {
  int states;
  int stride;
  /// A line for each state: the probabilities of those after it, and of it after each.
  const double* forward;
  const double* backward;
  /// The least prediction of each state that plain numbers get right; 0 if nothing leads to it.
  const double* floors;
  /// Whether the transitions alone keep every prediction above that.
  bool mixes;
  /// Room for four lines.
  double* work;
};

/// A piece of rows with the results of `kernels::RowMessages`.
struct FilterRun {
  const double* ratios;
  const double* largest;
  std::int64_t count;
  /// A line: the probabilities before the next row.
  double* predicted;
  /// Receive each row's probabilities, without padding, and its likelihood over 2^`largest`.
  double* beliefs;
  double* scales;
};

struct PathRun {
  int states;
  int stride;
  /// As `ChainTables::forward` in base-2 logarithms, and the largest and least of each line.
  const double* moves;
  const double* highest;
  const double* lowest;
  const double* messages;
  std::int64_t count;
  /// Lines: each state's best score before the next row, and after the last, less a constant.
  double* predicted;
  double* scores;
  /// Receives for each row and state in the next row the best state to come from, without padding.
  std::int16_t* origins;
};

struct ChainLoops {
  /// Writes a line: the probabilities after `belief`. Needs only the sizes and `forward`.
  void (*predict)(const ChainTables& chain, const double* belief, double* predicted);
  /// Takes the rows from `row` on. Returns the first that needs logarithms, or the count.
  std::int64_t (*filter)(const ChainTables& chain, const FilterRun& run, std::int64_t row);
  /// Turns filtered beliefs into smoothed ones, from `row` down. Returns the first that needs
  /// logarithms, or -1. Unless `pairs` is null, entry (i, j) of its lines grows by the expected
  /// moves from i to j, over their probability.
  std::int64_t (*smooth)(const ChainTables& chain, double* beliefs, std::int64_t row,
                         double* pairs);
  /// Returns the base-2 logarithm that the best score grew by; minus infinity if there is no path.
  double (*extend_paths)(const PathRun& run);
};

[[nodiscard]] const ChainLoops& chain_loops();

}  // namespace credent::online
