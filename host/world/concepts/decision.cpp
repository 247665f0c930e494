// From the probabilities of hypotheses to one answer.

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "host/world/concepts/search.hpp"

namespace credent {
namespace {

using ConceptWay = ConceptGraph::Way;

/// The probability of each concept with all below it.
class ConceptMasses {
 public:
  ConceptMasses(const ConceptQuery& query, const std::vector<ConceptShare>& shares)
      : masses_(query.graph.size()) {
    std::vector<int> visitor(query.graph.size(), -1);
    std::vector<int> open;
    for (int i = 0; i < std::ssize(shares); ++i) {
      if (shares[i].hypothesis.node >= 0) open.push_back(shares[i].hypothesis.node);
      while (!open.empty()) {
        const int node = open.back();
        open.pop_back();
        if (visitor[node] == i) continue;
        if (visitor[node] < 0) nodes_.push_back(node);
        visitor[node] = i;
        masses_[node] += shares[i].probability;
        for (const ConceptGraph::Link up : query.graph.links(node, ConceptWay::up)) {
          if (up.hierarchy == query.index.hierarchy) open.push_back(up.node);
        }
      }
    }
  }

  /// Those that have any.
  [[nodiscard]] const std::vector<int>& nodes() const { return nodes_; }
  [[nodiscard]] double operator[](int node) const { return std::min(masses_[node], 1.0); }

 private:
  std::vector<double> masses_;
  std::vector<int> nodes_;
};

/// Names a concept, or with -1 the unknown.
void name_concept(const ConceptQuery& query, const std::vector<ConceptShare>& shares, int node,
                  Match& found) {
  found.probability = probability_below(query, shares, node);
  if (node < 0) {
    found.outcome = MatchOutcome::unknown;
    return;
  }
  found.id = query.graph.concepts()[node].id;
  const bool is_lowest = std::ranges::any_of(shares, [&](const ConceptShare& share) {
    return share.hypothesis.node == node && !share.hypothesis.dummy;
  });
  found.outcome = is_lowest ? MatchOutcome::matched : MatchOutcome::general;
}

/// The most probable of the lowest concepts that reach the confidence, or -1.
int step_back(const ConceptQuery& query, const std::vector<ConceptShare>& shares) {
  if (query.graph.hierarchies().empty()) return -1;
  const ConceptMasses masses(query, shares);
  // Sums that should be one may fall short by rounding.
  const auto is_sure = [&](int node) { return masses[node] >= query.options.confidence - 1e-12; };
  const auto is_sure_child = [&](ConceptGraph::Link down) {
    return down.hierarchy == query.index.hierarchy && is_sure(down.node);
  };
  int best = -1;
  for (const int node : masses.nodes()) {
    if (is_sure(node) && (best < 0 || masses[node] > masses[best]) &&
        std::ranges::none_of(query.graph.links(node, ConceptWay::down), is_sure_child)) {
      best = node;
    }
  }
  return best;
}

/// Sorts the `count` most probable to the front.
void bring_best_forward(std::vector<ConceptShare>& shares, std::ptrdiff_t count) {
  auto end = shares.end();
  if (count <= 8) {
    // The `count` largest probabilities, without a branch that could be mispredicted.
    std::array<double, 8> largest = {};
    for (const ConceptShare& share : shares) {
      double rest = share.probability;
      for (double& held : largest) {
        const double larger = std::max(held, rest);
        rest = std::min(held, rest);
        held = larger;
      }
    }
    end = std::partition(shares.begin(), end, [&](const ConceptShare& share) {
      return !(share.probability < largest[count - 1]);
    });
    end = std::max(end, shares.begin() + count);
  }
  const auto rank = [](const ConceptShare& share) {
    return std::pair(-share.probability, share.hypothesis.source);
  };
  if (end - shares.begin() == count) {
    std::ranges::sort(shares.begin(), end, {}, rank);
  } else {
    std::ranges::partial_sort(shares.begin(), shares.begin() + count, end, {}, rank);
  }
}

/// Eq. 3.25. Concepts are positions, and -1 is the unknown.
class ConceptRisks {
 public:
  ConceptRisks(const ConceptQuery& query, const std::vector<ConceptShare>& shares)
      : query_(query), shares_(shares) {
    for (const MatchLoss& rule : query.options.losses) {
      rules_.push_back({position_of(rule.decided), position_of(rule.actual), rule.loss});
    }
    for (const ConceptShare& share : shares) lineages_.push_back(lineage(share.hypothesis.node));
  }

  /// The decision and its risk.
  [[nodiscard]] std::pair<int, double> least() const {
    constexpr std::size_t most_considered = 64;
    const ConceptMasses masses(query_, shares_);
    std::vector<int> choices = masses.nodes();
    std::ranges::stable_sort(choices, std::greater(), [&](int node) { return masses[node]; });
    choices.resize(std::min(choices.size(), most_considered));
    for (const Rule& rule : rules_) {
      if (rule.decided >= 0) choices.push_back(rule.decided);
    }
    choices.push_back(-1);
    const int within = query_.within;
    std::pair best(within, ComponentBox::far);
    for (const int choice : choices) {
      if (within >= 0 && !covers(within, lineage(choice))) continue;
      if (const double risk = risk_of(choice); risk < best.second) best = {choice, risk};
    }
    return best;
  }

 private:
  static constexpr int anything = -2;
  static constexpr int nothing = -3;

  struct Rule {
    int decided;
    int actual;
    double loss;
  };

  [[nodiscard]] int position_of(const std::string& name) const {
    if (name.empty()) return anything;
    if (name == unknown_concept) return -1;
    const int node = query_.graph.find(name);
    return node < 0 ? nothing : node;
  }

  [[nodiscard]] std::vector<int> lineage(int node) const {
    if (node < 0) return {-1};
    return query_.graph.reach(node, ConceptWay::up, query_.index.hierarchy);
  }

  static bool covers(int node, const std::vector<int>& lineage) {
    return node == anything || std::ranges::find(lineage, node) != lineage.end();
  }

  [[nodiscard]] double risk_of(int choice) const {
    const std::vector<int> chosen = lineage(choice);
    double risk = 0;
    for (std::size_t i = 0; i < shares_.size(); ++i) {
      double loss = 1;
      if (covers(choice, lineages_[i])) {
        loss = choice == lineages_[i].front() ? 0 : query_.options.vague_loss;
      } else {
        for (const Rule& rule : rules_) {
          if (covers(rule.decided, chosen) && covers(rule.actual, lineages_[i])) loss = rule.loss;
        }
      }
      risk += shares_[i].probability * loss;
    }
    return risk;
  }

  const ConceptQuery& query_;
  const std::vector<ConceptShare>& shares_;
  std::vector<Rule> rules_;
  std::vector<std::vector<int>> lineages_;
};

}  // namespace

double probability_below(const ConceptQuery& query, const std::vector<ConceptShare>& shares,
                         int node) {
  if (node >= 0 && !query.graph.links(node, ConceptWay::down).empty()) {
    return ConceptMasses(query, shares)[node];
  }
  const auto found = std::ranges::find(
      shares, node, [](const ConceptShare& each) { return each.hypothesis.node; });
  return found == shares.end() ? 0 : found->probability;
}

Match decide_concept(const ConceptQuery& query, std::vector<ConceptShare> shares) {
  const MatchOptions& options = query.options;
  Match found;
  if (shares.empty()) return found;
  const auto listed = std::min<std::ptrdiff_t>(std::ssize(shares), options.candidates);
  bring_best_forward(shares, listed);
  found.candidates.reserve(listed);
  for (const auto& [hypothesis, probability, distance] : std::span(shares).first(listed)) {
    found.candidates.push_back({hypothesis.node < 0 ? std::string(unknown_concept)
                                                    : query.graph.concepts()[hypothesis.node].id,
                                hypothesis.dummy, probability, distance});
  }
  for (const ConceptShare& share : shares) {
    if (share.hypothesis.dummy) found.novelty = std::min(found.novelty + share.probability, 1.0);
  }

  if (options.decision == MatchDecision::minimum_risk) {
    const auto [node, risk] = ConceptRisks(query, shares).least();
    name_concept(query, shares, node, found);
    found.risk = risk;
  } else if (options.method == MatchMethod::distance ||
             shares.front().probability >= options.confidence) {
    name_concept(query, shares, shares.front().hypothesis.node, found);
  } else if (const int node = step_back(query, shares); node >= 0) {
    name_concept(query, shares, node, found);
  } else if (query.within >= 0) {
    name_concept(query, shares, query.within, found);
  }
  return found;
}

}  // namespace credent
