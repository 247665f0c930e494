#pragma once

#include "credent/reduce/reduce.hpp"

namespace credent {

/// Moves `start` to lower its distance to `original` over the probes of `options`.
[[nodiscard]] ReduceResult fit_to_probes(Context& context, const GaussianMixture& original,
                                         const GaussianMixture& start,
                                         const ReduceOptions& options);

}  // namespace credent
