#include "host/intent/exact/grouping.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace credent::exact {
namespace {

/// A group is worked through once for each combination on its boundary, without any reduction
/// between them.
constexpr double most_boundary_bits = 8;

bool may_be_hidden(const Slice& slice, int node) {
  return !slice.discrete(node) && !slice.roles[node].observed;
}

/// For each node its group, numbered from 0, or -1.
std::vector<int> join_by_hidden_arcs(const Slice& slice) {
  std::vector<int> leaders(slice.size(), -1);
  const auto leader = [&](int node) {
    if (leaders[node] < 0) leaders[node] = node;
    while (leaders[node] != node) node = leaders[node] = leaders[leaders[node]];
    return node;
  };
  for (int node = 0; node < slice.size(); ++node) {
    for (const int parent : slice.parents(node)) {
      if (!may_be_hidden(slice, parent)) continue;
      const int own = leader(node);
      leaders[own] = leader(parent);
    }
  }
  std::vector<int> groups(slice.size(), -1);
  int count = 0;
  for (int node = 0; node < slice.size(); ++node) {
    if (leaders[node] < 0) continue;
    int& group = groups[leader(node)];
    if (group < 0) group = count++;
    groups[node] = group;
  }
  return groups;
}

/// Appends members so that each is followed soon by the evidence on it, and a discrete parent comes
/// only when it is needed. Messages then stay narrow and are reduced late.
class MemberOrder {
 public:
  MemberOrder(const Slice& slice, const std::vector<int>& groups)
      : slice_(slice), groups_(groups), placed_(slice.size()) {}

  void place(int node, std::vector<int>& members) {
    std::vector<int> waiting = {node};
    while (!waiting.empty()) {
      const int next = waiting.back();
      const std::span<const int> parents = slice_.parents(next);
      const auto missing = std::find_if(parents.begin(), parents.end(),
                                        [&](int parent) { return lacks(parent, groups_[node]); });
      if (missing != parents.end()) {
        waiting.push_back(*missing);
        continue;
      }
      waiting.pop_back();
      if (placed_[next]) continue;
      placed_[next] = true;
      members.push_back(next);
      if (!may_be_hidden(slice_, next)) continue;
      for (const int child : slice_.network.children(next)) {
        if (is_ready_end(child)) waiting.push_back(child);
      }
    }
  }

 private:
  [[nodiscard]] bool lacks(int node, int group) const {
    return groups_[node] == group && !placed_[node];
  }

  [[nodiscard]] bool is_ready_end(int node) const {
    const int group = groups_[node];
    return std::ranges::none_of(slice_.network.children(node),
                                [&](int child) { return groups_[child] == group; }) &&
           std::ranges::none_of(slice_.parents(node), [&](int parent) {
             return !slice_.discrete(parent) && lacks(parent, group);
           });
  }

  const Slice& slice_;
  const std::vector<int>& groups_;
  std::vector<bool> placed_;
};

}  // namespace

std::vector<GroupShape> find_groups(const Slice& slice) {
  std::vector<int> groups = join_by_hidden_arcs(slice);
  std::vector<GroupShape> shapes(groups.empty() ? 0 : 1 + *std::ranges::max_element(groups));
  if (shapes.empty()) return shapes;
  std::vector<std::set<int>> boundaries(shapes.size());
  std::vector<double> bits(shapes.size());
  const auto is_variable = [&](int node) {
    return slice.discrete(node) && !slice.roles[node].observed;
  };
  const auto share = [&](int node, int group) {
    if (is_variable(node) && boundaries[group].insert(node).second) {
      bits[group] += std::log2(slice.states[node]);
    }
  };
  const auto take_in = [&](int node, int group) {
    groups[node] = group;
    share(node, group);
    for (const int parent : slice.parents(node)) share(parent, group);
  };
  const auto keep_inside = [&](int node, int group) {
    if (boundaries[group].erase(node) > 0) bits[group] -= std::log2(slice.states[node]);
  };
  const auto is_private = [&](int node, int group) {
    return !slice.roles[node].in_joint &&
           std::ranges::all_of(slice.network.children(node), [&](int child) {
             return slice.roles[child].in_tree || groups[child] == group;
           });
  };
  const std::span<const int> order = slice.network.order();
  for (const int node : order) {
    if (groups[node] >= 0) take_in(node, groups[node]);
  }
  for (const int node : order) {
    if (groups[node] >= 0 && is_private(node, groups[node])) keep_inside(node, groups[node]);
  }
  // Once a group has to sum over ancestors, it takes every one that does not widen its boundary.
  const std::vector<double> first_bits = bits;
  const auto pays = [&](int node, int group) {
    double growth = -std::log2(slice.states[node]);
    for (const int parent : slice.parents(node)) {
      if (is_variable(parent) && !boundaries[group].contains(parent)) {
        growth += std::log2(slice.states[parent]);
      }
    }
    return (growth > 0 ? bits : first_bits)[group] > most_boundary_bits;
  };
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    if (!slice.discrete(*node) || slice.roles[*node].in_tree) continue;
    int group = groups[*node];
    for (const int child : slice.network.children(*node)) group = group < 0 ? groups[child] : group;
    if (group < 0 || !boundaries[group].contains(*node) || !is_private(*node, group)) continue;
    if (groups[*node] < 0 && !pays(*node, group)) continue;
    take_in(*node, group);
    keep_inside(*node, group);
  }

  MemberOrder member_order(slice, groups);
  for (const bool discrete : {false, true}) {
    for (const int node : order) {
      if (groups[node] < 0 || slice.discrete(node) != discrete) continue;
      member_order.place(node, shapes[groups[node]].members);
    }
  }
  for (std::size_t group = 0; group < shapes.size(); ++group) {
    shapes[group].boundary.assign(boundaries[group].begin(), boundaries[group].end());
  }
  return shapes;
}

}  // namespace credent::exact
