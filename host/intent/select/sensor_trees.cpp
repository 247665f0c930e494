#include "host/intent/select/sensor_trees.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace credent {
namespace {

/// A state whose effect on a tree is below this share of the largest does not count as having one.
constexpr double least_relative_effect = 0.1;

/// By position in `all_parameters()`.
std::vector<double> parameter_work(const Network& network) {
  // Entries of a table that take as long as one Gaussian.
  constexpr double entries_per_unit = 4;
  std::vector<double> work;
  for (const NodeParameters& parameters : network.all_parameters()) {
    double own = 1 + std::ssize(parameters.probabilities) / entries_per_unit;
    for (const NodeDensity& density : parameters.densities) {
      own += density.mixture.size() * density.mixture.dimension();
    }
    work.push_back(own);
  }
  return work;
}

/// For each node, whether it and its descendants form a tree that only its one parent reaches.
std::vector<char> detachable_nodes(const Network& network) {
  std::vector<char> detachable(network.size(), 1);
  for (const int node : network.carried()) detachable[node] = 0;
  const std::span<const int> order = network.order();
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    const std::span<const Parent> parents = network.parents(*node);
    if (parents.size() != 1 || parents[0].previous || !network.discrete(parents[0].node)) {
      detachable[*node] = 0;
    }
    if (detachable[*node]) continue;
    for (const Parent& parent : parents) detachable[parent.node] = 0;
  }
  return detachable;
}

bool is_action(const Network& network, int node) {
  return network.parameters(node).kind == NodeParameters::Kind::action;
}

bool lists_combinations(const Network& network, int node) {
  const std::span<const Parent> parents = network.parents(node);
  return parents.size() == 1 && !parents[0].previous && network.discrete(node) &&
         std::ranges::any_of(network.children(node),
                             [&](int child) { return is_action(network, child); });
}

/// The probability of each state of a tree's parent, given that of the target.
class ParentGivenTarget {
 public:
  ParentGivenTarget(const Network& network, int parent)
      : states_(network.domain(parent).size()),
        table_(parent == network.target() ? std::vector<double>() : network.table(parent)) {}

  [[nodiscard]] int states() const { return states_; }
  [[nodiscard]] double operator()(int state, int target) const {
    if (table_.empty()) return state == target ? 1 : 0;
    return table_[static_cast<std::size_t>(target) * states_ + state];
  }

 private:
  int states_;
  std::vector<double> table_;
};

/// Total variations from the state of the target that makes the action least likely.
void action_effects(const Network& network, int node, const ParentGivenTarget& given,
                    std::span<double> effects) {
  const std::vector<double>& rows = network.parameters(node).probabilities;
  const std::size_t states = rows.size() / 2;
  double contrast = 0;
  for (std::size_t s = 0; s < states; ++s) contrast += std::abs(rows[s] - rows[states + s]) / 2;
  for (int target = 0; target < std::ssize(effects); ++target) {
    for (const int state : network.active_in(node)) effects[target] += given(state, target);
  }
  const double least = *std::ranges::min_element(effects);
  for (double& effect : effects) effect = contrast * (effect - least);
}

/// Total variations from the median over the target's states.
void table_effects(const Network& network, int node, const ParentGivenTarget& given,
                   std::span<double> effects) {
  const std::vector<double>& table = network.parameters(node).probabilities;
  const std::size_t states = network.domain(node).size();
  for (std::size_t own = 0; own < states; ++own) {
    std::vector<double> column(effects.size());
    for (int target = 0; target < std::ssize(effects); ++target) {
      for (int row = 0; row < given.states(); ++row) {
        column[target] += given(row, target) * table[row * states + own];
      }
    }
    std::vector<double> sorted = column;
    std::ranges::sort(sorted);
    for (std::size_t target = 0; target < effects.size(); ++target) {
      effects[target] += std::abs(column[target] - sorted[sorted.size() / 2]) / 2;
    }
  }
}

class TreeFinder {
 public:
  explicit TreeFinder(const Network& network)
      : network_(network), detachable_(detachable_nodes(network)) {
    found_.tree_of.assign(network.size(), -1);
  }

  SensorTrees find() && {
    add_trees_below(network_.target());
    const std::vector<double> work = parameter_work(network_);
    for (const int node : network_.order()) {
      int& tree = found_.tree_of[node];
      if (tree < 0 && detachable_[node]) tree = found_.tree_of[network_.parents(node)[0].node];
      const double own = work[network_.parameters_index(node)];
      (tree < 0 ? found_.fixed_work : found_.trees[tree].work) += own;
      found_.work += own;
    }
    for (const int node : network_.children(network_.target())) {
      if (lists_only_actions(network_, node))
        share_out(node, work[network_.parameters_index(node)]);
    }
    for (const SensorTree& tree : found_.trees) found_.groups[tree.group].work += tree.work;
    return std::move(found_);
  }

 private:
  /// A list of combinations shrinks with the actions that are left out.
  void share_out(int list, double work) {
    const double share = work / std::ssize(network_.children(list));
    for (const int action : network_.children(list)) {
      if (found_.tree_of[action] < 0) continue;
      found_.trees[found_.tree_of[action]].work += share;
      found_.fixed_work -= share;
    }
  }

  void add_trees_below(int parent) {
    const ParentGivenTarget given(network_, parent);
    for (const int child : network_.children(parent)) {
      if (parent == network_.target() && lists_combinations(network_, child)) {
        add_trees_below(child);
      } else if (detachable_[child] && network_.discrete(child)) {
        add_tree(child, given);
      }
    }
  }

  void add_tree(int top, const ParentGivenTarget& given) {
    std::vector<double> effects(network_.domain(network_.target()).size());
    (is_action(network_, top) ? action_effects : table_effects)(network_, top, given, effects);
    const double largest = *std::ranges::max_element(effects);
    std::vector<int> states;
    for (int state = 0; state < std::ssize(effects); ++state) {
      if (effects[state] > least_relative_effect * largest) states.push_back(state);
    }
    const auto [entry, is_new] = group_of_.try_emplace(states, found_.groups.size());
    if (is_new) found_.groups.push_back({std::move(states)});
    found_.tree_of[top] = static_cast<int>(found_.trees.size());
    found_.trees.push_back({.top = top, .group = entry->second, .effect = largest});
  }

  const Network& network_;
  std::vector<char> detachable_;
  std::map<std::vector<int>, int> group_of_;
  SensorTrees found_;
};

}  // namespace

bool SensorTrees::serves(int group, std::span<const char> members) const {
  return std::ranges::any_of(groups[group].states, [&](int state) { return members[state] != 0; });
}

double SensorTrees::share(std::span<const char> members) const {
  double sum = fixed_work;
  for (int group = 0; group < std::ssize(groups); ++group) {
    if (serves(group, members)) sum += groups[group].work;
  }
  return sum / work;
}

bool lists_only_actions(const Network& network, int node) {
  return lists_combinations(network, node) && !is_action(network, node) &&
         !std::ranges::binary_search(network.carried(), node) &&
         std::ranges::all_of(network.children(node),
                             [&](int child) { return is_action(network, child); });
}

double network_work(const Network& network) {
  const std::vector<double> work = parameter_work(network);
  double sum = 0;
  for (int node = 0; node < network.size(); ++node) sum += work[network.parameters_index(node)];
  return sum;
}

SensorTrees find_sensor_trees(const Network& network) { return TreeFinder(network).find(); }

}  // namespace credent
