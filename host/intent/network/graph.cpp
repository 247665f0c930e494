#include "host/intent/network/graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_set>
#include <utility>

#include "credent/core/error.hpp"
#include "host/io/cell.hpp"

namespace credent {
namespace {

bool all_below(std::span<const int> positions, std::size_t count) {
  return std::ranges::all_of(
      positions, [&](int position) { return static_cast<std::size_t>(position) < count; });
}

void index_names(NetworkGraph& graph) {
  graph.by_name = NameTable(graph.size());
  const auto name_of = [&](int node) { return graph.name(node); };
  for (int node = 0; node < graph.size(); ++node) {
    if (graph.name(node).empty()) throw InvalidArgument(fmt::format("node {} has no name", node));
    if (graph.by_name.add(node, name_of) != node) graph.fail(node, "another node has this name");
  }
}

void check_domains(const NetworkGraph& graph) {
  std::vector<bool> checked(graph.domains.size());
  std::unordered_set<std::string_view> columns;
  for (int node = 0; node < graph.size(); ++node) {
    if (!all_below({&graph.domain_of[node], 1}, checked.size())) graph.fail(node, "no such domain");
    const Domain& domain = graph.domain(node);
    for (const std::string& column : domain.columns) {
      if (domain.discrete()) graph.fail(node, "a node has states or columns, not both");
      const int namesake = graph.find(column);
      const bool taken = namesake >= 0 && namesake != node &&
                         graph.domains.at(graph.domain_of[namesake]).columns.empty();
      if (column.empty() || taken || !columns.insert(column).second) {
        graph.fail(node, fmt::format("the column {} needs a name of its own", io::quote(column)));
      }
    }
    if (checked[graph.domain_of[node]]) continue;
    checked[graph.domain_of[node]] = true;
    NameTable states(domain.states.size());
    const auto name_of = [&](int state) -> std::string_view { return domain.states[state]; };
    for (int i = 0; i < std::ssize(domain.states); ++i) {
      const std::string& state = domain.states[i];
      if (state.empty()) graph.fail(node, "a state has no name");
      if (states.add(i, name_of) != i) {
        graph.fail(node, fmt::format("the state {} is given twice", io::quote(state)));
      }
    }
  }
}

void link_children(NetworkGraph& graph) {
  std::vector<std::size_t>& starts = graph.children.starts;
  starts.assign(graph.domain_of.size() + 1, 0);
  // The last node that has each one as a parent: in this slice, and from the one before.
  std::vector<int> last_child[2] = {std::vector(graph.size(), -1), std::vector(graph.size(), -1)};
  for (int node = 0; node < graph.size(); ++node) {
    for (const Parent& parent : graph.parents[node]) {
      if (!all_below({&parent.node, 1}, graph.size())) graph.fail(node, "a parent does not exist");
      if (std::exchange(last_child[parent.previous][parent.node], node) == node) {
        graph.fail(node,
                   fmt::format("the parent {} is given twice", io::quote(graph.name(parent.node))));
      }
      if (!parent.previous) ++starts[parent.node];
    }
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  graph.children.items.resize(starts.back());
  for (int node = graph.size() - 1; node >= 0; --node) {
    for (const Parent& parent : graph.parents[node]) {
      if (!parent.previous) graph.children.items[--starts[parent.node]] = node;
    }
  }
  for (int node = 0; node < graph.size(); ++node) {
    if (last_child[1][node] >= 0) graph.carried.push_back(node);
  }
}

struct Visit {
  int node;
  std::size_t next_parent;
};

[[noreturn]] void fail_on_cycle(const NetworkGraph& graph, std::span<const Visit> path, int node) {
  constexpr int most_named = 12;
  std::string cycle = io::quote(graph.name(node));
  int named = 0;
  for (auto visit = path.rbegin(); visit->node != node && named <= most_named; ++visit) {
    cycle += " -> " + (++named > most_named ? "..." : io::quote(graph.name(visit->node)));
  }
  graph.fail(node, fmt::format("it is on a cycle, {} -> {}; only arcs from the previous slice may "
                               "lead back",
                               cycle, io::quote(graph.name(node))));
}

/// Keeps the declared order wherever it has parents first.
void sort_nodes(NetworkGraph& graph) {
  enum class Mark : char { unseen, open, placed };
  std::vector<Mark> marks(graph.size(), Mark::unseen);
  std::vector<Visit> path;
  const auto enter = [&](int node) {
    if (marks[node] == Mark::open) fail_on_cycle(graph, path, node);
    if (marks[node] == Mark::placed) return;
    marks[node] = Mark::open;
    path.push_back({node, 0});
  };
  graph.order.reserve(graph.size());
  for (int start = 0; start < graph.size(); ++start) {
    enter(start);
    while (!path.empty()) {
      Visit& visit = path.back();
      if (visit.next_parent == graph.parents[visit.node].size()) {
        marks[visit.node] = Mark::placed;
        graph.order.push_back(visit.node);
        path.pop_back();
      } else if (const Parent parent = graph.parents[visit.node][visit.next_parent++];
                 !parent.previous) {
        enter(parent.node);
      }
    }
  }
}

}  // namespace

int NetworkGraph::find(std::string_view wanted) const {
  return by_name.find(wanted, [this](int node) { return name(node); });
}

void NetworkGraph::complete() {
  if (size() == 0) throw InvalidArgument("the network has no nodes");
  index_names(*this);
  check_domains(*this);
  link_children(*this);
  sort_nodes(*this);
}

void NetworkGraph::fail(int node, std::string_view message) const {
  throw InvalidArgument(fmt::format("node {}: {}", io::quote(name(node)), message));
}

void check_settings(const NetworkGraph& graph, const NetworkSettings& settings) {
  const auto require_discrete = [&](int node, std::string_view role) {
    if (!all_below({&node, 1}, graph.size())) {
      throw InvalidArgument(fmt::format("{} is no node of the network", role));
    }
    if (!graph.domain(node).discrete()) graph.fail(node, fmt::format("{} needs states", role));
  };
  if (!(settings.step_seconds >= 0 && std::isfinite(settings.step_seconds))) {
    throw InvalidArgument("step_seconds must be finite and not negative");
  }
  if (settings.target != -1 || !settings.situations.empty()) {
    require_discrete(settings.target, "the target");
  }
  for (const Fragment& fragment : settings.fragments) {
    if (fragment.first < 0 || fragment.count < 1 ||
        fragment.count > graph.size() - fragment.first) {
      throw InvalidArgument(
          fmt::format("fragment {} has nodes outside the network", io::quote(fragment.name)));
    }
  }
  for (const Situation& situation : settings.situations) {
    if (situation.states.empty() ||
        !all_below(situation.states, graph.domain(settings.target).size()) ||
        !all_below(situation.fragments, settings.fragments.size())) {
      throw InvalidArgument(
          fmt::format("situation {} needs states of the target, and fragments that exist",
                      io::quote(situation.name)));
    }
  }
  for (const Classifier& classifier : settings.classifiers) {
    require_discrete(classifier.node, "a classifier's node");
    const std::size_t states = graph.domain(classifier.node).size();
    const auto positive = [](double share) { return share > 0 && std::isfinite(share); };
    if (classifier.columns.size() != states || classifier.prior.size() != states ||
        !std::ranges::all_of(classifier.prior, positive)) {
      graph.fail(classifier.node,
                 "its classifier needs a column and a positive prior for each state");
    }
  }
}

}  // namespace credent
