#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "host/io/cell.hpp"
#include "host/world/concepts/search.hpp"

namespace credent {
namespace {

ConceptQuery make_concept_query(const ConceptBase& base, const Attributes& attributes,
                                const MatchOptions& options, std::string_view within = {}) {
  check_match_options(options);
  const ConceptGraph& graph = base.graph();
  int node = within.empty() ? -1 : graph.at(within);
  if (node >= 0 && graph.concepts()[node].kind == ConceptKind::dummy) {
    const auto parents = graph.links(node, ConceptGraph::Way::up);
    node = parents.empty() ? -1 : parents[0].node;
  }
  return {graph, graph.index(graph.searched_hierarchy(options.hierarchy)), attributes, options,
          node};
}

std::vector<ConceptShare> concept_shares(Context& context, const ConceptQuery& query) {
  return query.options.method == MatchMethod::likelihood ? search_by_likelihood(query)
                                                         : search_by_distance(context, query);
}

}  // namespace

bool ConceptQuery::is_transient(std::string_view attribute) const {
  return std::ranges::find(options.transient, attribute) != options.transient.end();
}

std::vector<ConceptHypothesis> ConceptQuery::hypotheses_below(int node) const {
  std::vector<ConceptHypothesis> below;
  bool has_own = false;
  bool has_classes = false;
  for (const int each : graph.reach(node, ConceptGraph::Way::down, index.hierarchy)) {
    if (index.hypothesis_of[each] < 0) continue;
    below.push_back(index.hypotheses[index.hypothesis_of[each]]);
    has_own = has_own || below.back().node == node;
    has_classes = has_classes || graph.concepts()[each].kind == ConceptKind::general;
  }
  if (!has_own) below.push_back({node, node, has_classes, has_classes ? -1.0 : 1.0});
  return below;
}

std::vector<ConceptShare> ConceptQuery::without_evidence() const {
  if (std::ranges::all_of(attributes, [&](const Attribute& each) {
        return each.belief.blank() || is_transient(each.name);
      })) {
    return {};
  }
  return {{{}, 1, options.method == MatchMethod::distance ? 1.0 : 0.0}};
}

void check_match_options(const MatchOptions& options) {
  const auto require = [](std::string_view name, double value, double least, double most) {
    if (value >= least && value <= most) return;
    throw InvalidArgument(
        fmt::format("{} must be from {} to {}, not {}", name, least, most, value));
  };
  require("confidence", options.confidence, 0, 1);
  require("unknown_prior", options.unknown_prior, 0, 0.999);
  require("dummy_prior", options.dummy_prior, 0, 1e30);
  require("candidates", options.candidates, 1, max_concepts);
  require("tolerance", options.tolerance, 0, 0.1);
  require("structure_weight", options.structure_weight, 0, 1);
  require("threshold", options.threshold, 0, 1);
  require("vague_loss", options.vague_loss, 0, 1e30);
  for (const MatchLoss& rule : options.losses) require("loss", rule.loss, 0, 1e30);
}

void check_match_names(const ConceptBase& base, const MatchOptions& options) {
  if (base.graph().hierarchy(options.hierarchy) == std::ssize(base.hierarchies())) {
    throw InvalidArgument(fmt::format(
        "the concepts have no hierarchy {}{}", io::quote(options.hierarchy),
        base.hierarchies().empty() ? "" : "; choose from " + list_names(base.hierarchies())));
  }
  for (const MatchLoss& rule : options.losses) {
    for (const std::string& name : {rule.decided, rule.actual}) {
      if (!name.empty() && name != unknown_concept) (void)base.at(name);
    }
  }
}

std::string_view match_outcome_name(MatchOutcome outcome) {
  constexpr std::string_view names[] = {"undecided", "matched", "general", "unknown"};
  return names[static_cast<int>(outcome)];
}

Match match(Context& context, const ConceptBase& base, const Attributes& attributes,
            const MatchOptions& options, std::string_view within) {
  const ConceptQuery query = make_concept_query(base, attributes, options, within);
  return decide_concept(query, concept_shares(context, query));
}

double concept_probability(Context& context, const ConceptBase& base, const Attributes& attributes,
                           std::string_view name, const MatchOptions& options) {
  const ConceptQuery query = make_concept_query(base, attributes, options);
  return probability_below(query, concept_shares(context, query),
                           name == unknown_concept ? -1 : query.graph.at(name));
}

double concept_distance(Context& context, const ConceptBase& base, const Attributes& attributes,
                        std::string_view name, const MatchOptions& options) {
  const ConceptQuery query = make_concept_query(base, attributes, options);
  return distance_to_concept(context, query, query.graph.at(name));
}

Attributes infer_attributes(Context& context, const ConceptBase& base, const Attributes& attributes,
                            const MatchOptions& options, std::string_view within) {
  // Rarer concepts would only be merged away again.
  constexpr std::size_t most_parts = 32;
  constexpr double least_share = 1e-4;
  const ConceptQuery query = make_concept_query(base, attributes, options, within);
  const std::vector<ConceptShare> shares = concept_shares(context, query);
  Attributes inferred;
  for (const ConceptColumn& column : query.index.columns) {
    const Belief* observed = find_attribute(attributes, column.name);
    if (observed != nullptr && !observed->blank()) continue;
    std::map<int, double> by_term;
    double described = 0;
    for (const auto& [hypothesis, probability, distance] : shares) {
      const int term = hypothesis.source < 0 ? -1 : column.term_of[hypothesis.source];
      if (term < 0) continue;
      by_term[term] += probability;
      described += probability;
    }
    if (described <= 0.5) continue;
    std::vector<std::pair<int, double>> terms(by_term.begin(), by_term.end());
    std::ranges::stable_sort(terms, std::greater(), &std::pair<int, double>::second);
    std::vector<Belief> parts;
    std::vector<double> weights;
    for (const auto& [term, weight] : terms) {
      if (parts.size() == most_parts || weight < least_share * terms.front().second) break;
      if (!parts.empty() && !comparable(parts.front(), *column.terms[term])) continue;
      parts.push_back(*column.terms[term]);
      weights.push_back(weight);
    }
    inferred.push_back({column.name, parts.size() == 1
                                         ? parts.front()
                                         : blend_beliefs(context, parts, weights, *column.scheme)});
  }
  return inferred;
}

}  // namespace credent
