#include "host/intent/exact/elimination.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <queue>
#include <random>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace credent::exact {
namespace {

/// In bits. The missing edges of a larger clique are not counted, and one of `hopeless_bits` ends
/// the search.
constexpr double countable_bits = 40;
constexpr double hopeless_bits = 80;

enum class Criterion : std::uint8_t { weighted_fill, fill, size, fill_per_neighbour };
constexpr int criteria = 4;

/// Loses vertices in constant time, even beside one with very many neighbours.
class EliminationGraph {
 public:
  explicit EliminationGraph(std::vector<int> states)
      : states_(std::move(states)),
        neighbours_(states_.size()),
        gone_(states_.size()),
        weights_(states_.size()),
        matrix_(states_.size() <= 2048 ? states_.size() * states_.size() : 0) {
    for (const int count : states_) own_bits_.push_back(std::log2(count));
    bits_ = own_bits_;
  }

  [[nodiscard]] int size() const { return static_cast<int>(states_.size()); }
  [[nodiscard]] bool gone(int v) const { return gone_[v] != 0; }
  /// Of the clique of `v` and its neighbours.
  [[nodiscard]] double bits(int v) const { return bits_[v]; }

  [[nodiscard]] bool joined(int a, int b) const {
    return matrix_.empty() ? edges_.contains(edge(a, b)) : matrix_[edge(a, b)] != 0;
  }

  /// Whether the edge is new.
  bool join(int a, int b) {
    if (joined(a, b)) return false;
    if (matrix_.empty()) {
      edges_.insert(edge(a, b));
    } else {
      matrix_[edge(a, b)] = 1;
    }
    neighbours_[a].push_back(b);
    neighbours_[b].push_back(a);
    bits_[a] += own_bits_[b];
    bits_[b] += own_bits_[a];
    return true;
  }

  const std::vector<int>& neighbours(int v) {
    std::erase_if(neighbours_[v], [&](int other) { return gone(other); });
    return neighbours_[v];
  }

  /// The edges that `v`'s neighbours lack, each as the product of its ends' states if `weighted`.
  double fill(int v, bool weighted) {
    const std::vector<int>& around = neighbours(v);
    std::int64_t all = 0;
    for (const int a : around) all += weights_[a] = weighted ? states_[a] : 1;
    double twice = 0;
    for (const int a : around) {
      std::int64_t lacking = all - weights_[a];
      if (neighbours_[a].size() <= 8 * around.size()) {
        for (const int b : neighbours_[a]) lacking -= weights_[b];
      } else {
        for (const int b : around) lacking -= b != a && joined(a, b) ? weights_[b] : 0;
      }
      twice += static_cast<double>(lacking) * weights_[a];
    }
    for (const int a : around) weights_[a] = 0;
    return twice / 2;
  }

  void remove(int v) {
    gone_[v] = 1;
    for (const int other : neighbours_[v]) bits_[other] -= own_bits_[v];
  }

 private:
  [[nodiscard]] std::size_t edge(int a, int b) const {
    return std::min(a, b) * states_.size() + std::max(a, b);
  }

  std::vector<int> states_;
  std::vector<std::vector<int>> neighbours_;
  std::vector<std::uint8_t> gone_;
  /// Zeros, outside `fill`.
  std::vector<int> weights_;
  std::vector<double> own_bits_;
  std::vector<double> bits_;
  std::vector<std::uint8_t> matrix_;
  std::unordered_set<std::size_t> edges_;
};

double removal_score(EliminationGraph& graph, int v, Criterion criterion) {
  if (graph.bits(v) > countable_bits) return 1e30 * graph.bits(v);
  double fill = graph.fill(v, criterion != Criterion::fill);
  // A vertex whose neighbours are all joined never does harm, and smaller cliques break ties.
  if (fill > 0 && criterion == Criterion::size) return std::exp2(graph.bits(v) / 2);
  if (criterion == Criterion::fill_per_neighbour) fill /= graph.bits(v);
  return fill + 1e-4 * graph.bits(v);
}

/// Gives up, with infinite `entries`, when they pass `bound`. Scores are scaled at random by up to
/// 1 + `noise`.
Elimination eliminate_greedily(EliminationGraph graph, Criterion criterion, double noise,
                               std::mt19937& random, double bound) {
  using Entry = std::pair<double, int>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  std::vector<double> scores(graph.size());
  std::vector<int> scored_at(graph.size(), -1);
  Elimination result;
  const auto rescore = [&](int v) {
    const int now = static_cast<int>(result.order.size());
    if (std::exchange(scored_at[v], now) == now) return;
    scores[v] = removal_score(graph, v, criterion) * (1 + noise * 0x1p-32 * random());
    queue.emplace(scores[v], v);
  };
  for (int v = 0; v < graph.size(); ++v) rescore(v);
  std::vector<int> last_beside(graph.size(), -1);
  while (!queue.empty()) {
    const auto [score, v] = queue.top();
    queue.pop();
    if (graph.gone(v) || score != scores[v]) continue;
    const double entries = std::round(std::exp2(std::min(graph.bits(v), hopeless_bits)));
    result.entries += entries;
    result.largest = std::max(result.largest, entries);
    if (result.entries > bound) return {.entries = HUGE_VAL};
    result.abandoned = graph.bits(v) >= hopeless_bits;
    if (result.abandoned) break;
    result.order.push_back(v);
    const std::vector<int>& around = graph.neighbours(v);
    graph.remove(v);
    bool filled = false;
    for (std::size_t i = 0; i < around.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) filled = graph.join(around[i], around[j]) || filled;
    }
    for (const int other : around) rescore(other);
    // A new edge also lowers the fill of every vertex beside both its ends.
    for (const int end : around) {
      if (!filled || graph.bits(end) > countable_bits) continue;
      for (const int other : graph.neighbours(end)) {
        if (std::exchange(last_beside[other], v) == v) rescore(other);
      }
    }
  }
  return result;
}

}  // namespace

Elimination eliminate(const std::vector<const Scope*>& scopes, const std::vector<int>& states,
                      bool thorough) {
  std::unordered_map<int, int> vertices;
  std::vector<int> variables;
  std::vector<int> sizes;
  for (const Scope* scope : scopes) {
    for (const int variable : *scope) {
      if (!vertices.emplace(variable, static_cast<int>(variables.size())).second) continue;
      variables.push_back(variable);
      sizes.push_back(states[variable]);
    }
  }
  EliminationGraph graph(std::move(sizes));
  for (const Scope* scope : scopes) {
    for (std::size_t i = 0; i < scope->size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) graph.join(vertices[(*scope)[i]], vertices[(*scope)[j]]);
    }
  }

  std::mt19937 random(1);
  Elimination best = eliminate_greedily(graph, Criterion::weighted_fill, 0, random, HUGE_VAL);
  // An attempt takes about as long per vertex as a pass does for 5,000 entries. A search of a few
  // passes' time is soon repaid, but none should take more than a second or so.
  const auto attempts = [&] {
    const double vertex_count = graph.size() + 1.0;
    const double repaid = best.entries / (vertex_count * (thorough ? 200 : 5000));
    return std::min({repaid, 5e4 / vertex_count, thorough && best.entries < 1e13 ? 200.0 : 4.0});
  };
  for (int attempt = 1; attempt < attempts() && !best.abandoned; ++attempt) {
    Elimination other =
        eliminate_greedily(graph, static_cast<Criterion>(attempt % criteria),
                           attempt < criteria ? 0 : 0.25 * (1 + attempt % 3), random, best.entries);
    if (other.entries < best.entries) best = std::move(other);
  }
  for (int& vertex : best.order) vertex = variables[vertex];
  return best;
}

}  // namespace credent::exact
