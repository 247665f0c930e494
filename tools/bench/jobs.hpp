#pragma once

// The product's main jobs through its public interface, on generated data of a usual size.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "credent/kernels/context.hpp"
#include "credent/mixture/gaussian_mixture.hpp"
#include "tools/bench/work.hpp"

namespace credent::bench {

struct JobCase {
  std::string name;
  /// What an item is, in the plural.
  std::string unit;
  /// The context must outlive the result.
  std::function<Work(Context&)> prepare;
};

/// Learning, evaluating, combining and reducing mixtures, and their tables.
[[nodiscard]] std::vector<JobCase> mixture_jobs();
/// Filtering, localising and recognising, a step at a time.
[[nodiscard]] std::vector<JobCase> online_jobs();
/// Tracking, and keeping a world model.
[[nodiscard]] std::vector<JobCase> scene_jobs();

/// Tilted components that overlap. The same arguments give the same mixture.
[[nodiscard]] GaussianMixture generated_mixture(int dimension, int components,
                                                std::uint64_t seed = 0);

}  // namespace credent::bench
