#pragma once

#include <span>
#include <vector>

#include "credent/reduce/reduce.hpp"

namespace credent {

/// Moves each of `starts` towards its original by the direct optimiser, all with the original's
/// mean and covariance. Reads `options.weak` and `options.iterations`, and fills each summary's
/// stop reason, iterations and error. A start that is no smaller than its original stays as it is.
[[nodiscard]] std::vector<ReduceResult> refine_weakly(Context& context,
                                                      std::span<const GaussianMixture> originals,
                                                      std::span<const GaussianMixture> starts,
                                                      const ReduceOptions& options);

}  // namespace credent
