#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "credent/core/stop_reason.hpp"
#include "credent/kernels/context.hpp"
#include "credent/mixture/gaussian_mixture.hpp"
#include "credent/mixture/mixture_batch.hpp"
#include "credent/mixture/probe_options.hpp"
#include "credent/mixture/weak_options.hpp"

namespace credent {

/// All but `prune`, `williams` and `wc` keep the mixture's mean and covariance.
enum class ReduceMethod {
  /// Starts from `runnalls`, and optimises the weak distance and the integrated squared difference.
  automatic,
  /// Keeps the heaviest components.
  prune,
  /// Merges the lightest component into the one whose mean is nearest.
  west,
  /// Merges the pair that takes the least from the spread between the means.
  salmond,
  /// Merges the pair with the lowest bound on the Kullback-Leibler divergence that this adds.
  runnalls,
  /// Merges or prunes, whichever leaves the least integrated squared difference to the original.
  williams,
  /// Weak-continuous: `williams` on the blurred and windowed mixture, transformed back.
  wc,
  /// Weak-discrete: starts from `runnalls`, and optimises the distance over `probes`.
  wd,
};

/// Components are removed until the first of `components` and `max_error` says to stop.
struct ReduceOptions {
  ReduceMethod method = ReduceMethod::automatic;
  /// Components to keep: by default 16, or 1 with `max_error`. Fewer evaluate faster but blur
  /// nearby modes. A mixture that has no more comes back as it is.
  std::optional<int> components;
  /// The largest normalised `weak_distance` to the original, from 0 to 1. The result meets it, and
  /// would not with one component fewer.
  std::optional<double> max_error;
  /// The most steps. A greedy method's step removes one component, so running out leaves more than
  /// were asked for. An optimiser always reaches the count, and counts its own steps.
  std::optional<int> iterations;
  /// Blur and window of the weak distance. What is left open is chosen from the mixtures.
  WeakOptions weak;
  /// Whether to find the summary's `error` without `max_error` too. That takes about as long as
  /// `runnalls` does.
  bool measure_error = false;
  /// What `wd` compares.
  ProbeOptions probes;
};

struct ReduceSummary {
  /// `as_asked` at the count, `converged` at the error bound or an optimum, or `out_of_budget`.
  StopReason stop_reason = StopReason::as_asked;
  int iterations = 0;
  /// The normalised weak distance to the original.
  std::optional<double> error;
  /// The blur and window of `error`, at full size.
  WeakOptions weak;
  /// Of the whole call.
  double seconds = 0;
  std::string device;
};

struct ReduceResult {
  GaussianMixture mixture;
  ReduceSummary summary;
};

/// Approximates `mixture` with fewer components. Throws InvalidArgument for options out of range,
/// and when `wc` merges to a component that the given window cannot have produced.
[[nodiscard]] ReduceResult reduce(Context& context, const GaussianMixture& mixture,
                                  const ReduceOptions& options = {});

/// The same for each of many mixtures of one dimension and any sizes. A greedy method takes
/// thousands of small ones in one launch, and `max_error` in one for each count that it tries.
[[nodiscard]] std::vector<ReduceResult> reduce(Context& context,
                                               std::span<const GaussianMixture> mixtures,
                                               const ReduceOptions& options = {});

/// The same on the device. From `prune` to `williams`, and without `max_error`, nothing is copied
/// to the host.
[[nodiscard]] MixtureBatch reduce(Context& context, const MixtureBatch& mixtures,
                                  const ReduceOptions& options = {});

}  // namespace credent
