#pragma once

// Dynamic Bayesian networks: the likelihoods that trees of sensors send up, and the recursions of
// many hidden Markov chains. Messages are base-2 logarithms.

#include <cstdint>

#include "kernels/args/common.hpp"

namespace credent::kernels {

/// A message at or below this stands for a likelihood of zero.
inline constexpr double impossible_message = -1e307;
/// The least log₂ of a ratio of likelihoods. A chain keeps a smaller probability as its log₂.
inline constexpr double least_message_ratio = -900;
/// A smaller predicted probability is not divided by.
inline constexpr double least_prediction = 0x1p-1020;

/// One step of a program that works on numbered slots. It changes `size` slots from `target` on;
/// r counts those. x are the cells of the row from its column on, and NaN is a missing value. A
/// value that its node cannot have is impossible in all slots.
struct MessageStep {
  enum class Kind : std::int32_t {
    /// Sets the slots to 0.
    clear,
    /// Makes every slot but number x impossible.
    observe,
    /// Adds log₂ x[r] + parameter r.
    weigh,
    /// Adds parameter r · count + x.
    look_up,
    /// Adds the density at x of a mixture of `count` records, those of one slot after another's.
    /// Uses `density_slots` from `source` on.
    density,
    /// Adds log₂ Σₛ parameter(r · count + s) · 2^slot(source + s), and spoils the source. No
    /// parameter is near zero.
    dense_sum,
    /// Adds log₂ Σₖ 2^(parameter k + slot(source + states[k])) for starts[r] ≤ k < starts[r + 1].
    /// The indices hold `size` + 1 starts and then the states.
    sparse_sum,
    /// Notes slot `source` + 1 for the `count` slots that the indices list, and slot `source` for
    /// all others, in the `size` + 2 slots behind the target's.
    activate,
    /// Adds what `activate` has noted.
    settle,
  };

  Kind kind;
  int target;
  int size;
  int source;
  int count;
  /// Positions in the program's arrays.
  int parameters;
  int indices;
  int column;
  /// Of a density.
  int dimension;
  int diagonal;
};

/// A component starts as a record of `Terms` does. In several dimensions its log₂ weight and the
/// lower triangle of its covariance follow, for rows that lack some of the cells.
CREDENT_FN constexpr int density_fields(int dimension, bool diagonal) {
  return field_count(dimension, diagonal) + (dimension > 1 ? 1 + triangle(dimension) : 0);
}

CREDENT_FN constexpr int density_slots(int dimension, int components) {
  return components + 2 * dimension + triangle(dimension);
}

template <class T>
struct MessageProgram {
  const MessageStep* steps;
  const T* parameters;
  const int* indices;
  const int* columns;
  /// The most that one run uses.
  int slots;
};

/// Trees of one form that run side by side.
inline constexpr int trees_per_task = 16;

/// Its parameters, columns and results each hold `trees_per_task` numbers in place of one.
struct TreeTask {
  std::int64_t parameters;
  std::int64_t columns;
  /// Receives the first `results` slots.
  std::int64_t out;
  int results;
  int first_step;
  int steps;
  int indices;
};

/// The messages of many trees for one row.
template <class T>
struct TreeMessages {
  MessageProgram<T> program;
  const TreeTask* tasks;
  std::int64_t count;
  /// Gaussians and steps of a typical tree.
  int effort;
  const T* row;
  T* out;
};

/// Where a number for each state of each row lies: blocks of rows, and in each the states in turn.
CREDENT_FN constexpr std::int64_t state_position(int states, int state, std::int64_t row) {
  return (row / row_padding * states + state) * row_padding + row % row_padding;
}

/// One program for many rows. The padding repeats the last row.
template <class T>
struct RowMessages {
  MessageProgram<T> program;
  int steps;
  int effort;
  /// Row after row.
  const T* rows;
  std::int64_t count;
  std::int64_t width;
  int states;
  /// Receives the first `states` slots, at their `state_position`.
  T* out;
  /// Unless null, the same as likelihoods over the row's largest, and for each row its message.
  T* ratios;
  T* largest;
};

/// State j follows sources[k] with probabilities[k], for starts[j] ≤ k < starts[j + 1], ascending.
template <class T>
struct Transitions {
  const int* starts;
  const int* sources;
  const T* probabilities;
  int states;
  int entries;
};

/// Filters many chains. Step t of chain i is row t · count + i.
template <class T>
struct FilterChains {
  Transitions<T> transitions;
  /// A multiple of `row_padding`.
  std::int64_t count;
  int steps;
  /// The `out` of `RowMessages`, which becomes the probabilities (or log₂) given the rows so far.
  T* beliefs;
  /// A row for each chain: the probabilities before the first step, and then after the last.
  T* predicted;
  /// For each row, the natural logarithm of its likelihood. An impossible row gets
  /// `impossible_message` and is left out.
  T* log_likelihoods;
};

/// Turns the beliefs of `FilterChains` into those given all steps.
template <class T>
struct SmoothChains {
  Transitions<T> transitions;
  std::int64_t count;
  int steps;
  T* beliefs;
  /// Room for a row for each chain.
  T* work;
};

CREDENT_KERNEL_FAMILY(
    IntentKernels,
    List<TreeMessages<double>, RowMessages<double>, FilterChains<double>, SmoothChains<double>>);

}  // namespace credent::kernels
