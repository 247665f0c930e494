#pragma once

// The submodels of a network, and whether selecting among them is worth it.

#include <vector>

#include "credent/intent/selection.hpp"
#include "host/intent/select/chain.hpp"
#include "host/intent/select/situations.hpp"

namespace credent {

/// All but `plan` is empty unless that is active. The lists go by `SelectionPlan::submodels`.
struct Submodels {
  SelectionPlan plan;
  TargetChain chain = {};
  std::vector<SituationMembers> members = {};
  /// For each state of the target, a lower bound on the overlap of the observations' densities in
  /// the submodel and the full model. 0 for a state outside the submodel.
  std::vector<std::vector<double>> overlap = {};
  /// For each node, whether the submodel has it.
  std::vector<std::vector<char>> evaluated = {};
  /// Whether a search is large enough to gain from threads.
  bool wide_search = false;
};

/// Throws as the constructor of `SubmodelSelector` does.
[[nodiscard]] Submodels plan_submodels(const Network& network, const SelectionOptions& options);

}  // namespace credent
