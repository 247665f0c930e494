#pragma once

// Chooses the size of situations by replaying held-out sequences.

#include <span>
#include <vector>

#include "credent/intent/recognize.hpp"
#include "credent/intent/sequences.hpp"

namespace credent {

struct BudgetTrial {
  /// As in `SelectionOptions`; 0 for the network's own situations.
  double budget = 0;
  int situations = 0;
  /// The mean share of the full model's work in a row.
  double work = 0;
  /// The share of rows whose likeliest state of the target is not the full model's.
  double disagreement = 0;
};

struct SelectionTuning {
  /// Those of the trial with the least work within the tolerance; off if none saves a tenth.
  SelectionOptions options;
  std::vector<BudgetTrial> trials;
};

/// Turns sequences with labels into measurements: blanks the nodes that recognition would not read.
void blank_inferred(const Network& network, const RecognizeOptions& options,
                    std::span<Sequence> sequences);

/// Filters the sequences, which hold only measurements, in full and with the situations of several
/// budgets. Rows are one slice apart. `tolerance` is the largest disagreement to accept. Throws
/// InvalidArgument without rows, and as `NetworkFilter` does with `SelectionMode::on`.
[[nodiscard]] SelectionTuning tune_selection(Context& context, const Network& network,
                                             std::span<const Sequence> sequences,
                                             const NetworkFilterOptions& options = {},
                                             double tolerance = 0.02);

}  // namespace credent
