#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "credent/mixture/distance.hpp"
#include "credent/reduce/reduce.hpp"

namespace credent {

/// The most points of an optimal sample. An iteration takes time in proportion to N (N + M), for M
/// components or particles.
inline constexpr int max_optimal_points = 20'000;
/// A larger particle set is stood in for by this many stratified picks, also in the reported error.
/// The moments are still those of the whole set.
inline constexpr int max_compared_particles = 50'000;

struct OptimalSampleOptions {
  /// How many points. With `max_error` it is the most, and 2,048 by default.
  std::optional<int> points;
  /// Asks for the fewest points whose normalised weak distance is at most this.
  std::optional<double> max_error;
  /// Free weights come about twice as close; equal ones suit whatever expects plain draws.
  bool equal_weights = false;
  /// Of L-BFGS. With none, the result is a stratified sample with exact moments.
  int iterations = 100;
  /// What is left open is chosen from the source. The blur must be above zero.
  WeakOptions weak;
  /// Of the start.
  std::uint64_t seed = 0;
};

struct OptimalSample {
  PointSet points;
  /// It always has the `error`. With `max_error`, `out_of_budget` means that the bound is missed.
  ReduceSummary summary;
  /// False when there are too few points to span the source.
  bool exact_covariance = true;
};

/// Points of the least weak distance to a mixture or a particle set, with its mean and covariance.
///
/// N points span N − 1 dimensions. If the source spans more, the mean is still exact, and so is the
/// covariance along the N − 1 leading principal axes of its correlation matrix. The points of a
/// singular source stay in its subspace. With free weights, a set of no more than N particles comes
/// back as it is, less those of weight zero. Throws InvalidArgument for options out of range.
[[nodiscard]] OptimalSample optimal_sample(Context& context, const Distribution& source,
                                           const OptimalSampleOptions& options);

/// The same for each of many sources of one dimension. Without `max_error`, each step of the
/// optimiser is one launch for all.
[[nodiscard]] std::vector<OptimalSample> optimal_samples(Context& context,
                                                         std::span<const Distribution> sources,
                                                         const OptimalSampleOptions& options);

}  // namespace credent
