#pragma once

#include "credent/reduce/reduce.hpp"

namespace credent {

/// Throws InvalidArgument for a count, an error bound or a budget out of range.
void check_limits(const ReduceOptions& options);

/// The fewest components that a result may have, unless the original has fewer.
[[nodiscard]] int least_components(const ReduceOptions& options);

}  // namespace credent
