#include "host/intent/select/merged_combinations.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "host/intent/select/sensor_trees.hpp"

namespace credent {
namespace {

int longest_mergeable(const Network& network, std::span<const int> watched) {
  int longest = -1;
  for (const int node : network.children(network.target())) {
    if (!lists_only_actions(network, node) || std::ranges::count(watched, node) > 0 ||
        std::ranges::count(network.settings().classifiers, node, &Classifier::node) > 0) {
      continue;
    }
    if (longest < 0 || network.domain(node).size() > network.domain(longest).size()) longest = node;
  }
  return longest;
}

/// The new position of each state; 0 for all in which no evaluated action is active.
std::vector<int> merged_positions(const Network& network, int node,
                                  const std::vector<bool>& evaluated) {
  std::vector<int> positions(network.domain(node).size());
  for (const int action : network.children(node)) {
    if (!evaluated[action]) continue;
    for (const int state : network.active_in(action)) positions[state] = 1;
  }
  int count = 0;
  for (int& position : positions) position = position > 0 ? ++count : 0;
  return positions;
}

NodeParameters merged_table(const std::vector<double>& table, const std::vector<int>& positions,
                            std::size_t states) {
  NodeParameters merged;
  merged.probabilities.resize(table.size() / positions.size() * states);
  for (std::size_t cell = 0; cell < table.size(); ++cell) {
    const std::size_t row = cell / positions.size();
    merged.probabilities[row * states + positions[cell % positions.size()]] += table[cell];
  }
  return merged;
}

}  // namespace

std::optional<MergedCombinations> merge_combinations(const Network& network,
                                                     const std::vector<bool>& evaluated,
                                                     std::span<const int> watched) {
  const int list = longest_mergeable(network, watched);
  if (list < 0) return {};
  const std::vector<int> positions = merged_positions(network, list, evaluated);
  const int states = *std::ranges::max_element(positions) + 1;
  if (states < 2 || states >= std::ssize(positions)) return {};

  NetworkBuilder builder;
  // Parameters keep their positions; those of the list itself may be tied to other nodes.
  for (const NodeParameters& parameters : network.all_parameters()) {
    builder.add_parameters(parameters);
  }
  std::vector<int> domains;
  for (int node = 0; node < network.size(); ++node) {
    const std::span<const Parent> parents = network.parents(node);
    NodeDefinition own{std::string(network.name(node)), 0, {parents.begin(), parents.end()}};
    own.parameters = network.parameters_index(node);
    if (std::ranges::any_of(parents, &Parent::previous)) {
      own.initial_parameters = network.initial_parameters_index(node);
    }
    const std::span<const int> active = network.active_in(node);
    own.active_in.assign(active.begin(), active.end());
    if (!active.empty() && parents[0].node == list) {
      if (!evaluated[node]) own.active_in.clear();
      for (int& state : own.active_in) state = positions[state];
    }
    if (node == list) {
      Domain numbered;
      for (int state = 0; state < states; ++state) numbered.states.push_back(std::to_string(state));
      own.domain = builder.add_domain(std::move(numbered));
      own.parameters = builder.add_parameters(merged_table(network.table(list), positions, states));
    } else {
      const auto index = static_cast<std::size_t>(network.domain_index(node));
      domains.resize(std::max(domains.size(), index + 1), -1);
      if (domains[index] < 0) domains[index] = builder.add_domain(network.domain(node));
      own.domain = domains[index];
    }
    builder.add_node(own);
  }
  return MergedCombinations{builder.build(network.settings()), list};
}

}  // namespace credent
