#pragma once

// Learns a network's parameters from sequences. docs/reference/networks.md describes the method.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "credent/core/stop_reason.hpp"
#include "credent/intent/sequences.hpp"

namespace credent {

class Context;

struct TrainOptions {
  /// Added to the count of each cell of a table, unless the network gave it as exactly zero. More
  /// keep rare events possible, and pull rows with little data towards uniform.
  double pseudo_count = 1;
  /// The most passes over the data, from each start.
  int iterations = 200;
  /// Converged when a pass changes the log-likelihood by less than this, in nats per slice.
  double tolerance = 1e-5;
  /// Random starts, of which the likeliest result is kept, if there are untrained parameters that
  /// the data do not show directly. More escape poor optima, and take as much longer.
  int starts = 4;
  /// The least variance of a mixture's component, as a share of the whole mixture's. Less follows
  /// finer structure, but lets components collapse onto repeated values.
  double variance_floor = 1e-3;
  std::uint64_t seed = 0;
};

struct TrainSummary {
  /// Of all sequences under the result.
  double log_likelihood = 0;
  /// The log-likelihood before each pass and after the last, from the start that was kept.
  std::vector<double> history;
  int iterations = 0;
  StopReason stop_reason = StopReason::converged;
  std::int64_t slices = 0;
  /// Whether missing values had to be inferred, and not just counted.
  bool inferred = false;
  /// What the user should know: parameters that the data say nothing about.
  std::vector<std::string> notes;
  double seconds = 0;
};

struct TrainResult {
  Network network;
  TrainSummary summary;
};

/// Maximises the likelihood over all parameters that are not `fixed`, by counting where families
/// are complete and otherwise by EM, which starts from the network's numbers where it has any.
/// Sequences may differ in length, have one row per slice, and hold NaN for what is missing. The
/// result does not depend on the number of threads. Throws InvalidArgument, naming the node, for a
/// value outside its domain, or an untrained density without any data.
[[nodiscard]] TrainResult train(Context& context, const Network& network,
                                std::span<const Sequence> sequences,
                                const TrainOptions& options = {});

/// Rows with time stamps, in any order, as one row per slice of `step_seconds`. Rows of one slice
/// are joined, and a slice without any has only missing values. Without `step_seconds` the rows are
/// only put in order. `replaced` grows by the values that later ones of the same slice replace.
/// Throws InvalidArgument if the gaps would take more than 2 GiB.
[[nodiscard]] Sequence on_slices(const Network& network, std::span<const double> times,
                                 const Sequence& rows, std::int64_t* replaced = nullptr);

}  // namespace credent
