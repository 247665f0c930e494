#pragma once

// The methods that optimise the result of a greedy one, with its mean and covariance kept exact.

#include <cstdint>
#include <functional>
#include <span>

#include "credent/reduce/reduce.hpp"

namespace credent {

struct Refinement {
  const GaussianMixture* original;
  /// Arrives holding the start, which is smaller and has no weight of zero. Leaves with the stop
  /// reason and the iterations in its summary.
  ReduceResult* result;
};

using Refinements = std::span<const Refinement>;

/// Lowers the weak distance and the ISD, and also fills in each `error`.
void refine_weakly(Context& context, Refinements all, const ReduceOptions& options);
/// Lowers the distance over the probes of `options`.
void refine_on_probes(Context& context, Refinements all, const ReduceOptions& options);

/// Calls `work` on groups of up to `most`, which are to share each launch. The CPU gives each
/// mixture a thread instead, since a core is fastest with one in its cache.
void for_each_group(Context& context, Refinements all, std::int64_t most,
                    const std::function<void(Refinements)>& work);

}  // namespace credent
