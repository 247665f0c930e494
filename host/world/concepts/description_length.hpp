#pragma once

// A two-part code for things: first a concept, then each of its members given that concept.

#include <span>
#include <vector>

#include "credent/world/concept_learning.hpp"
#include "host/world/concepts/index.hpp"

namespace credent {

struct ConceptProposal {
  /// Positions among the examples.
  std::vector<int> members;
  Attributes attributes;
  /// In nats, against describing the members by the dummy.
  double saving = 0;
};

/// The disjoint groups of examples whose concepts together save the most, as far as merging the
/// best pair again and again finds them.
[[nodiscard]] std::vector<ConceptProposal> propose_concepts(
    const ConceptGraph& graph, const ConceptIndex& index,
    std::span<const Attributes* const> examples, const ConceptLearningOptions& options);

}  // namespace credent
