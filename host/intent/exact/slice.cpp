#include "host/intent/exact/slice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/intent/sequences.hpp"

namespace credent::exact {

Slice::Slice(Network whole, const InferenceOptions& options)
    : network(std::move(whole)),
      roles(network.size()),
      columns(value_offsets(network)),
      parts(network.size(), -1),
      slots(network.size(), -1),
      coarse(options.coarse) {
  network.require_trained();
  if (options.components < 1) throw InvalidArgument("components must be at least 1");
  if (options.memory_limit < 0) throw InvalidArgument("memory_limit must not be negative");
  first_parent_.push_back(0);
  for (int node = 0; node < size(); ++node) {
    states.push_back(static_cast<int>(network.domain(node).states.size()));
    for (const Parent& parent : network.parents(node)) {
      if (!parent.previous) parents_.push_back(parent.node);
    }
    first_parent_.push_back(static_cast<int>(parents_.size()));
    roles[node].takes_evidence = !options.evidence;
    roles[node].queried = !options.query;
  }
  const auto role = [&](int node) -> Role& {
    check_node(node);
    return roles[node];
  };
  for (const int node : options.observed) {
    role(node).observed = true;
    role(node).takes_evidence = true;
  }
  if (options.evidence) {
    for (const int node : *options.evidence) role(node).takes_evidence = true;
  }
  if (options.query) {
    for (const int node : *options.query) role(node).queried = true;
  }
  for (const std::vector<int>& joint : options.joints) {
    for (const int node : joint) {
      role(node).in_joint = true;
      if (!discrete(node) || std::count(joint.begin(), joint.end(), node) > 1) {
        throw InvalidArgument(fmt::format(
            "node \"{}\": a joint takes only discrete nodes, and each once", network.name(node)));
      }
    }
  }
  mark_trees();
  mark_parts(options.parts);
}

void Slice::mark_trees() {
  const std::span<const int> order = network.order();
  for (auto next = order.rbegin(); next != order.rend(); ++next) {
    const std::span<const int> above = parents(*next);
    Role& role = roles[*next];
    role.in_tree = !role.in_joint && (above.empty() || (above.size() == 1 && discrete(above[0]))) &&
                   parameters(*next).kind != NodeParameters::Kind::gate;
    role.informed = role.takes_evidence || role.in_joint;
    role.wanted = role.queried;
    for (const int child : network.children(*next)) {
      role.in_tree = role.in_tree && roles[child].in_tree;
      role.informed = role.informed || roles[child].informed;
      role.wanted = role.wanted || (roles[child].wanted && roles[child].in_tree);
    }
  }
}

void Slice::mark_parts(const std::vector<std::vector<int>>& lists) {
  const auto refuse = [&](int node, const char* cause) {
    throw InvalidArgument(
        fmt::format("node \"{}\" cannot be in a part to skip: {}", network.name(node), cause));
  };
  for (std::size_t part = 0; part < lists.size(); ++part) {
    for (const int node : lists[part]) {
      check_node(node);
      if (parts[node] >= 0) refuse(node, "it is listed twice");
      if (!roles[node].in_tree) refuse(node, "it is not in a tree of discrete parents");
      parts[node] = static_cast<int>(part);
    }
    for (const int node : lists[part]) {
      for (const int child : network.children(node)) {
        if (parts[child] != parts[node]) refuse(node, "the part lacks one of its children");
      }
    }
  }
}

std::int64_t Slice::family_size(int node) const {
  std::int64_t entries = std::max(states[node], 1);
  for (const int parent : parents(node)) entries *= std::max(states[parent], 1);
  return entries;
}

void Slice::check_node(int node) const {
  if (node < 0 || node >= size()) {
    throw InvalidArgument(fmt::format("there is no node {} among {}", node, size()));
  }
}

void Slice::refuse_value(int column, double value) const {
  const auto node = static_cast<int>(std::upper_bound(columns.begin(), columns.end(), column) -
                                     columns.begin() - 1);
  if (std::isnan(value)) {
    throw InvalidArgument(fmt::format(
        "node \"{}\" was compiled as always observed but has no value", network.name(node)));
  }
  if (discrete(node)) {
    throw InvalidArgument(fmt::format("node \"{}\" has no state {}; they count from 0 to {}",
                                      network.name(node), value, states[node] - 1));
  }
  throw InvalidArgument(
      fmt::format("node \"{}\": {} is not a finite number", network.name(node), value));
}

}  // namespace credent::exact
