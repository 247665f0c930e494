#pragma once

// The workload of each job that can gain from a GPU, from what is known before it starts.

#include "credent/mixture/distance.hpp"
#include "tools/common/workload.hpp"

namespace credent {

struct FilterOptions;
struct FitOptions;
struct LocalizerOptions;
struct OptimalSampleOptions;
struct ReduceOptions;

/// Scores, predictions or draws for that many rows.
[[nodiscard]] Workload evaluation_work(double rows, const GaussianMixture& mixture);
/// The columns are those of `options.column_names`.
[[nodiscard]] Workload fit_work(double rows, const FitOptions& options);
[[nodiscard]] Workload distance_work(const Distribution& f, const Distribution& g,
                                     const DistanceOptions& options);
[[nodiscard]] Workload reduction_work(const GaussianMixture& mixture, const ReduceOptions& options);
[[nodiscard]] Workload sampling_work(const Distribution& source,
                                     const OptimalSampleOptions& options);
/// Only a particle filter whose count is given can be large.
[[nodiscard]] Workload filter_work(double steps, int states, const FilterOptions& options);
[[nodiscard]] Workload localizer_work(double scans, const LocalizerOptions& options);
/// Many small filters that step together, each with its own `operations` and `numbers` in a step.
[[nodiscard]] Workload batch_work(double filters, double operations, double numbers);

}  // namespace credent
