#pragma once

// Small filters run unrolled, and the others in vector registers.

#include "credent/filter/system.hpp"
#include "host/filter/vectors/vector_steps.hpp"
#include "kernels/body/square_root.hpp"

namespace credent {

static_assert(max_states == vectors::most_rows && max_sensor_outputs == vectors::most_rows);
using AnyStepSizes = kernels::square_root::Sizes<max_states, max_sensor_outputs, false>;

/// Calls `action` with Sizes of as many outputs as states, which are fixed up to `Most`.
template <int Most = 4, int States = 1, class Action>
auto with_square_sizes(int states, const Action& action) {
  if constexpr (States <= Most) {
    if (states == States) return action(kernels::square_root::Sizes<States, States, true>{});
    return with_square_sizes<Most, States + 1>(states, action);
  } else {
    return action(AnyStepSizes{states, states});
  }
}

/// `out` = `matrix` · `vector`, whose sizes are constants if those of S are.
template <class S>
[[gnu::always_inline]] inline void times_vector(int rows, int columns, const double* matrix,
                                                const double* vector, double* out) {
  if constexpr (S::fixed) {
    for (int i = 0; i < rows; ++i) {
      double sum = matrix[i] * vector[0];
      for (int j = 1; j < columns; ++j) sum += matrix[i + j * rows] * vector[j];
      out[i] = sum;
    }
  } else {
    vectors::steps().multiply(rows, columns, 1, matrix, vector, vectors::Right::dense, out);
  }
}

}  // namespace credent
