// Belkin's matching: the lowest concepts whose distance is below a threshold.

#include <algorithm>
#include <cmath>

#include "credent/core/error.hpp"
#include "host/world/concepts/search.hpp"

namespace credent {
namespace {

class ConceptDistances {
 public:
  ConceptDistances(Context& context, const ConceptQuery& query) : context_(context), query_(query) {
    for (const auto& [name, belief] : query.attributes) {
      if (belief.blank()) continue;
      const bool counts = !query.is_transient(name) && name != query.options.type_attribute;
      observed_ += counts ? 1 : 0;
      if (const ConceptColumn* column = query.index.column(name)) {
        parts_.push_back({column, &belief, counts, std::vector(column->terms.size(), -1.0)});
      }
    }
  }

  [[nodiscard]] bool empty() const { return parts_.empty(); }

  /// Stops comparing values once the distance is sure to reach `enough`.
  double to(int node, double enough) {
    int shared = 0;
    int observed = observed_;
    for (const Part& part : parts_) {
      if (described(part, node) == nullptr) continue;
      ++shared;
      observed += part.counts ? 0 : 1;
    }
    const MatchOptions& options = query_.options;
    const double structural = structural_distance(observed, query_.index.attribute_counts[node],
                                                  shared, options.structure);
    const auto combined = [&] {
      return combined_distance(structural, values_, options.structure_weight);
    };
    values_.assign(shared, 0);
    std::size_t next = 0;
    for (Part& part : parts_) {
      const Belief* belief = described(part, node);
      if (belief == nullptr) continue;
      if (combined() >= enough) break;
      double& known = part.distances[part.column->term_of[node]];
      if (known < 0) {
        known = std::abs(
            value_distance(context_, *part.observed, *belief, options.value, *part.column->scheme));
      }
      values_[next++] = known;
    }
    return combined();
  }

 private:
  struct Part {
    const ConceptColumn* column;
    const Belief* observed;
    /// Whether it counts against a concept that lacks it.
    bool counts;
    /// To each of the column's terms, which concepts share with those below; negative until known.
    std::vector<double> distances;
  };

  static const Belief* described(const Part& part, int node) {
    const int term = part.column->term_of[node];
    if (term < 0 || !comparable(*part.column->terms[term], *part.observed)) return nullptr;
    return part.column->terms[term];
  }

  Context& context_;
  const ConceptQuery& query_;
  std::vector<Part> parts_;
  int observed_ = 0;
  std::vector<double> values_;
};

}  // namespace

double structural_distance(int observed, int described, int shared, StructureMetric metric) {
  if (shared < 0 || shared > std::min(observed, described)) {
    throw InvalidArgument("two sets share from none to all of the smaller one");
  }
  const double both = static_cast<double>(observed) + described;
  if (both == 0) return 0;
  return (both - 2.0 * shared) / (metric == StructureMetric::tanimoto ? both - shared : both);
}

double combined_distance(double structural, std::span<const double> value_distances,
                         double structure_weight) {
  double value = 1;
  for (const double distance : value_distances) {
    value -= std::exp2(-std::abs(distance)) / static_cast<double>(value_distances.size());
  }
  return structure_weight * structural + (1 - structure_weight) * std::max(value, 0.0);
}

double distance_to_concept(Context& context, const ConceptQuery& query, int node) {
  return ConceptDistances(context, query).to(node, ComponentBox::far);
}

std::vector<ConceptShare> search_by_distance(Context& context, const ConceptQuery& query) {
  ConceptDistances distances(context, query);
  if (distances.empty() && query.within < 0) return query.without_evidence();
  const double threshold = query.options.threshold;
  const std::vector<ConceptHypothesis> below =
      query.within < 0 ? std::vector<ConceptHypothesis>() : query.hypotheses_below(query.within);
  std::vector<ConceptShare> shares;
  std::vector<char> has_candidate_below(query.graph.size());
  for (const ConceptHypothesis& each : query.within < 0 ? query.index.hypotheses : below) {
    const double distance = distances.to(each.source, threshold);
    if (distance >= threshold || each.prior == 0) continue;
    shares.push_back({each, 1 - distance, distance});
    for (const int above :
         query.graph.reach(each.node, ConceptGraph::Way::up, query.index.hierarchy)) {
      if (above != each.node) has_candidate_below[above] = 1;
    }
  }
  std::erase_if(shares, [&](const ConceptShare& share) {
    return has_candidate_below[share.hypothesis.node] != 0;
  });
  if (shares.empty()) return {{{query.within, query.within}, 1, 1}};
  double total = 0;
  for (const ConceptShare& share : shares) total += share.probability;
  for (ConceptShare& share : shares) share.probability /= total;
  return shares;
}

}  // namespace credent
