#pragma once

// How probable each hypothesis is, given what is known of a thing.

#include <vector>

#include "credent/world/matching.hpp"
#include "host/world/concepts/index.hpp"

namespace credent {

struct ConceptShare {
  ConceptHypothesis hypothesis;
  double probability = 0;
  double distance = 0;
};

struct ConceptQuery {
  const ConceptGraph& graph;
  const ConceptIndex& index;
  const Attributes& attributes;
  const MatchOptions& options;
  /// The concept that the thing is known to be, or -1.
  int within = -1;

  [[nodiscard]] bool is_transient(std::string_view attribute) const;
  [[nodiscard]] double prior(const ConceptHypothesis& hypothesis) const {
    return hypothesis.prior < 0 ? options.dummy_prior : hypothesis.prior;
  }
  /// Those at or below a concept, with one for the concept itself even if the index has none.
  [[nodiscard]] std::vector<ConceptHypothesis> hypotheses_below(int node) const;
  /// For a thing that no concept can be compared with: the unknown, or nothing if it is blank.
  [[nodiscard]] std::vector<ConceptShare> without_evidence() const;
};

/// The shares sum to one, unless there are none.
[[nodiscard]] std::vector<ConceptShare> search_by_likelihood(const ConceptQuery& query);
[[nodiscard]] std::vector<ConceptShare> search_by_distance(Context& context,
                                                           const ConceptQuery& query);

/// Eq. 3.14 for one concept.
[[nodiscard]] double distance_to_concept(Context& context, const ConceptQuery& query, int node);

/// Everything of a `Match`, from the shares.
[[nodiscard]] Match decide_concept(const ConceptQuery& query, std::vector<ConceptShare> shares);

/// P(the thing is `node`, or below it).
[[nodiscard]] double probability_below(const ConceptQuery& query,
                                       const std::vector<ConceptShare>& shares, int node);

}  // namespace credent
