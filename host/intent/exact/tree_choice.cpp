#include "host/intent/exact/tree_choice.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace credent::exact {
namespace {

/// The fixed cost of a factor's steps, in entries.
constexpr double factor_overhead = 100;
/// A tree with fewer entries per factor is not worth splitting, and larger networks take too long.
constexpr double least_to_split = 5000;
constexpr std::size_t most_factors_to_split = 3000;

double tree_cost(const TreeChoice& tree) {
  return tree.elimination.entries + factor_overhead * static_cast<double>(tree.factors.size());
}

std::vector<int> with_ancestors(const std::vector<FactorRole>& factors, std::vector<int> waiting) {
  std::vector<bool> seen(factors.size());
  std::vector<int> result;
  while (!waiting.empty()) {
    const int next = waiting.back();
    waiting.pop_back();
    if (seen[next]) continue;
    seen[next] = true;
    result.push_back(next);
    waiting.insert(waiting.end(), factors[next].parents.begin(), factors[next].parents.end());
  }
  std::sort(result.begin(), result.end());
  return result;
}

std::vector<int> united(const std::vector<int>& a, const std::vector<int>& b) {
  std::vector<int> result;
  std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(result));
  return result;
}

}  // namespace

std::vector<TreeChoice> choose_trees(const std::vector<FactorRole>& factors,
                                     const std::vector<int>& states) {
  const auto plan = [&](std::vector<int> chosen, bool thorough) {
    std::vector<const Scope*> scopes;
    scopes.reserve(chosen.size());
    for (const int factor : chosen) scopes.push_back(factors[factor].scope);
    return TreeChoice{std::move(chosen), eliminate(scopes, states, thorough)};
  };
  std::vector<int> informed;
  std::vector<int> barren;
  for (int factor = 0; factor < std::ssize(factors); ++factor) {
    if (factors[factor].informed) {
      informed.push_back(factor);
    } else if (factors[factor].wanted) {
      barren.push_back(factor);
    }
  }
  const std::vector<int> needed = with_ancestors(factors, united(informed, barren));
  if (barren.empty() || needed.size() > most_factors_to_split) return {plan(needed, true)};
  const TreeChoice whole = plan(needed, false);
  const auto unsplit = [&] {
    return std::vector{whole.elimination.abandoned ? whole : plan(needed, true)};
  };
  if (tree_cost(whole) < least_to_split * static_cast<double>(needed.size())) return unsplit();

  std::vector<std::vector<int>> lines;
  lines.reserve(barren.size());
  for (const int factor : barren) lines.push_back(with_ancestors(factors, {factor}));
  std::stable_sort(lines.begin(), lines.end(),
                   [](const auto& a, const auto& b) { return a.size() > b.size(); });
  std::vector<TreeChoice> trees;
  double total = 0;
  for (const std::vector<int>& line : lines) {
    // The tree that lacks the fewest of the line is the one that it might join.
    TreeChoice* nearest = nullptr;
    std::size_t least = line.size() + 1;
    for (TreeChoice& tree : trees) {
      const std::size_t lacking = united(tree.factors, line).size() - tree.factors.size();
      if (lacking < least) nearest = &tree;
      least = std::min(least, lacking);
    }
    if (least == 0) continue;
    TreeChoice alone = plan(with_ancestors(factors, united(informed, line)), false);
    TreeChoice joined = nearest == nullptr ? alone : plan(united(nearest->factors, line), false);
    if (nearest != nullptr && tree_cost(joined) <= tree_cost(*nearest) + tree_cost(alone)) {
      total += tree_cost(joined) - tree_cost(*nearest);
      *nearest = std::move(joined);
    } else {
      total += tree_cost(alone);
      trees.push_back(std::move(alone));
    }
    if (total >= tree_cost(whole)) return unsplit();
  }
  for (TreeChoice& tree : trees) tree = plan(tree.factors, true);
  return trees;
}

}  // namespace credent::exact
