#pragma once

// The greedy reductions as their authors state them: every step tries every choice.

#include <vector>

#include "kernels/args/greedy.hpp"
#include "kernels/check/reference.hpp"

namespace credent::kernels::check {

/// Each record has a positive weight, a mean and the lower triangle of a covariance.
using PlainMixture = std::vector<Record>;

/// The weights of `mixture` sum to one, and so do those of the result, whose components are in the
/// order of their heaviest parts.
[[nodiscard]] PlainMixture plain_reduction(PlainMixture mixture, GreedyRule rule, int count);

}  // namespace credent::kernels::check
