#pragma once

// Finding situations: states of the target that mostly follow each other.

#include <Eigen/Core>
#include <vector>

#include "host/intent/select/sensor_trees.hpp"

namespace credent {

/// For each state of the target, 1 if it belongs to the situation.
using SituationMembers = std::vector<char>;

/// `flow` is `TargetChain::flow()`. Merges the clusters with the largest average flow between them
/// while they take at most the share `budget` of the work, and then lets each take in its likeliest
/// successors under the same limit. Every state ends up in a situation.
[[nodiscard]] std::vector<SituationMembers> find_situations(const Eigen::MatrixXd& flow,
                                                            const SensorTrees& trees,
                                                            double budget);

/// The budget that just holds the clusters of the highest modularity.
[[nodiscard]] double natural_budget(const Eigen::MatrixXd& flow, const SensorTrees& trees);

/// The share of changes of state that stay within a situation, less the share that would if the
/// new state were independent of the old. It is 0 or less without structure.
[[nodiscard]] double situation_modularity(const Eigen::MatrixXd& flow,
                                          const std::vector<SituationMembers>& situations);

}  // namespace credent
