#pragma once

// How a network stores its nodes: one array per field.

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "credent/intent/network.hpp"
#include "host/intent/network/name_table.hpp"

namespace credent {

/// One list per node, end to end.
template <class Item>
struct NodeLists {
  std::vector<std::size_t> starts = {0};
  std::vector<Item> items;

  template <class Range>
  void append(const Range& list) {
    items.insert(items.end(), list.begin(), list.end());
    starts.push_back(items.size());
  }
  [[nodiscard]] std::span<const Item> operator[](int node) const {
    return {items.data() + starts[node], items.data() + starts[node + 1]};
  }
};

struct NetworkGraph {
  std::vector<Domain> domains;
  NodeLists<char> names;
  NodeLists<Parent> parents;
  NodeLists<int> active_in;
  std::vector<int> domain_of;
  std::vector<int> parameters_of;
  std::vector<int> initial_of;

  // Set by `complete`.
  NodeLists<int> children;
  std::vector<int> order;
  std::vector<int> carried;
  NameTable by_name;

  [[nodiscard]] int size() const { return static_cast<int>(domain_of.size()); }
  [[nodiscard]] std::string_view name(int node) const {
    return {names[node].data(), names[node].size()};
  }
  [[nodiscard]] const Domain& domain(int node) const { return domains[domain_of[node]]; }
  /// The node of this name, or -1.
  [[nodiscard]] int find(std::string_view wanted) const;

  /// Checks the nodes and arcs, and derives the rest.
  void complete();
  /// Throws InvalidArgument.
  [[noreturn]] void fail(int node, std::string_view message) const;
};

/// Checks `all` against the nodes that use them, rescales their rows and applies their rates.
void fit_parameters(const NetworkGraph& graph, double step_seconds,
                    std::vector<NodeParameters>& all);

void check_settings(const NetworkGraph& graph, const NetworkSettings& settings);

}  // namespace credent
