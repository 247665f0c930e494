#include "host/intent/online/row_cells.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "credent/core/error.hpp"
#include "credent/intent/sequences.hpp"

namespace credent::online {

RowCells::RowCells(const Network& network)
    : values(value_offsets(network)), classifiers{values.back()} {
  for (const Classifier& classifier : network.settings().classifiers) {
    classifiers.push_back(classifiers.back() + network.domain(classifier.node).size());
  }
}

bool RowCells::has_classifiers(std::int64_t width) const {
  if (width == values.back()) return false;
  if (width == classifiers.back()) return true;
  throw InvalidArgument(fmt::format(
      "a row has {} cells, but the network's nodes take {}{}", width, values.back(),
      classifiers.size() > 1 ? fmt::format(", or {} with its classifiers", classifiers.back())
                             : ""));
}

std::int64_t count_combinations(const Network& network, std::span<const int> nodes) {
  constexpr std::int64_t most = std::int64_t{1} << 62;
  std::int64_t count = 1;
  for (const int node : nodes) {
    const int size = network.domain(node).size();
    count = count > most / size ? most : count * size;
  }
  return count;
}

std::vector<int> discrete_among(const Network& network, std::span<const int> nodes) {
  std::vector<int> discrete;
  std::ranges::copy_if(nodes, std::back_inserter(discrete),
                       [&](int node) { return network.discrete(node); });
  return discrete;
}

std::vector<int> path_nodes(const Network& network, std::span<const int> watched) {
  std::vector<int> nodes = discrete_among(network, network.carried());
  for (const int node : discrete_among(network, watched)) {
    if (!std::ranges::binary_search(network.carried(), node)) nodes.push_back(node);
  }
  return nodes;
}

bool has_continuous_time(const Network& network) {
  for (int node = 0; node < network.size(); ++node) {
    const bool follows = std::ranges::any_of(network.parents(node), &Parent::previous);
    if (follows && network.parameters(node).rates.empty()) return false;
  }
  return network.dynamic() && network.settings().step_seconds > 0;
}

}  // namespace credent::online
