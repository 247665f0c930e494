#include "credent/intent/network.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "host/filter/equations/parser.hpp"
#include "host/intent/network/graph.hpp"
#include "host/io/cell.hpp"

namespace credent {

int Domain::find(std::string_view state) const {
  const auto found = std::find(states.begin(), states.end(), state);
  return found == states.end() ? -1 : static_cast<int>(found - states.begin());
}

int Network::size() const { return graph_->size(); }
std::string_view Network::name(int node) const { return graph_->name(node); }
int Network::find(std::string_view name) const { return graph_->find(name); }

int Network::node(std::string_view name) const {
  if (const int found = find(name); found >= 0) return found;
  std::vector<std::string> names(size());
  for (int other = 0; other < size(); ++other) names[other] = graph_->name(other);
  throw InvalidArgument(fmt::format("the network has no node {}{}", io::quote(name),
                                    equations::suggestion(name, names)));
}

int Network::state(int node, std::string_view name) const {
  if (const int found = domain(node).find(name); found >= 0) return found;
  graph_->fail(node,
               fmt::format("it has no state {}; {}", io::quote(name),
                           discrete(node) ? "its states are " + list_names(domain(node).states)
                                          : "it is continuous"));
}

const Domain& Network::domain(int node) const { return graph_->domain(node); }
int Network::domain_index(int node) const { return graph_->domain_of[node]; }

std::vector<std::string> Network::columns(int node) const {
  return domain(node).columns.empty() ? std::vector{std::string(name(node))} : domain(node).columns;
}

std::span<const Parent> Network::parents(int node) const { return graph_->parents[node]; }
std::span<const int> Network::children(int node) const { return graph_->children[node]; }
std::span<const int> Network::order() const { return graph_->order; }
std::span<const int> Network::carried() const { return graph_->carried; }

const NodeParameters& Network::parameters(int node) const {
  return (*parameters_)[parameters_index(node)];
}
const NodeParameters& Network::initial_parameters(int node) const {
  return (*parameters_)[initial_parameters_index(node)];
}
int Network::parameters_index(int node) const { return graph_->parameters_of[node]; }
int Network::initial_parameters_index(int node) const { return graph_->initial_of[node]; }
const std::vector<NodeParameters>& Network::all_parameters() const { return *parameters_; }
std::span<const int> Network::active_in(int node) const { return graph_->active_in[node]; }
const NetworkSettings& Network::settings() const { return *settings_; }

std::vector<double> Network::table(int node, bool initial) const {
  const NodeParameters& source = initial ? initial_parameters(node) : parameters(node);
  if (source.kind == NodeParameters::Kind::table) return source.probabilities;
  if (source.kind != NodeParameters::Kind::action) {
    graph_->fail(node, "it has no table, because it or a parent is continuous");
  }
  const std::size_t states = domain(node).size();
  const std::size_t rows = domain(parents(node)[0].node).size();
  std::vector<double> cells(rows * states);
  const double* inactive = source.probabilities.data();
  for (std::size_t row = 0; row < rows; ++row) std::copy_n(inactive, states, &cells[row * states]);
  for (const int row : active_in(node))
    std::copy_n(inactive + states, states, &cells[row * states]);
  return cells;
}

Network Network::with_parameters(std::vector<NodeParameters> parameters) const {
  fit_parameters(*graph_, settings_->step_seconds, parameters);
  Network result = *this;
  result.parameters_ = std::make_shared<const std::vector<NodeParameters>>(std::move(parameters));
  return result;
}

Network Network::with_settings(NetworkSettings settings) const {
  check_settings(*graph_, settings);
  const bool same_step = settings.step_seconds == settings_->step_seconds;
  Network result = *this;
  result.settings_ = std::make_shared<const NetworkSettings>(std::move(settings));
  return same_step ? result : result.with_parameters(*parameters_);
}

void Network::require_trained() const {
  if (std::ranges::none_of(*parameters_, &NodeParameters::untrained)) return;
  for (int node = 0; node < size(); ++node) {
    if (parameters(node).untrained || initial_parameters(node).untrained) {
      graph_->fail(node, "it has no parameters yet; give them, or learn them with credent train");
    }
  }
}

struct NetworkBuilder::Draft {
  NetworkGraph graph;
  std::vector<NodeParameters> parameters;
  /// Positions of domains, by a hash of their names.
  std::multimap<std::size_t, int> domains;
};

NetworkBuilder::NetworkBuilder() : draft_(std::make_unique<Draft>()) {}
NetworkBuilder::NetworkBuilder(NetworkBuilder&&) noexcept = default;
NetworkBuilder& NetworkBuilder::operator=(NetworkBuilder&&) noexcept = default;
NetworkBuilder::~NetworkBuilder() = default;

int NetworkBuilder::size() const { return draft_->graph.size(); }

int NetworkBuilder::add_domain(Domain domain) {
  std::size_t hash = 0;
  for (const std::string& name : domain.discrete() ? domain.states : domain.columns) {
    hash = 31 * hash + std::hash<std::string>{}(name);
  }
  std::vector<Domain>& known = draft_->graph.domains;
  for (auto [entry, end] = draft_->domains.equal_range(hash); entry != end; ++entry) {
    const Domain& other = known[entry->second];
    if (other.states == domain.states && other.columns == domain.columns) return entry->second;
  }
  known.push_back(std::move(domain));
  return draft_->domains.emplace(hash, known.size() - 1)->second;
}

int NetworkBuilder::add_parameters(NodeParameters parameters) {
  draft_->parameters.push_back(std::move(parameters));
  return static_cast<int>(draft_->parameters.size()) - 1;
}

int NetworkBuilder::add_node(const NodeDefinition& node) {
  NetworkGraph& graph = draft_->graph;
  std::vector<int> active = node.active_in;
  std::sort(active.begin(), active.end());
  active.erase(std::unique(active.begin(), active.end()), active.end());
  const bool needs_initial = std::ranges::any_of(node.parents, &Parent::previous);
  graph.names.append(node.name);
  graph.parents.append(node.parents);
  graph.active_in.append(active);
  graph.domain_of.push_back(node.domain);
  graph.parameters_of.push_back(node.parameters);
  graph.initial_of.push_back(needs_initial || node.initial_parameters >= 0 ? node.initial_parameters
                                                                           : node.parameters);
  return graph.size() - 1;
}

int NetworkBuilder::add_discrete(std::string name, std::vector<std::string> states,
                                 std::vector<Parent> parents, std::vector<double> table,
                                 std::vector<double> initial) {
  if (states.empty())
    throw InvalidArgument(fmt::format("node {}: it has no states", io::quote(name)));
  const int domain = add_domain({std::move(states), {}});
  const int later = add_parameters({.probabilities = std::move(table)});
  const int first = initial.empty() ? -1 : add_parameters({.probabilities = std::move(initial)});
  return add_node({std::move(name), domain, std::move(parents), later, first});
}

int NetworkBuilder::add_continuous(std::string name, int size, std::vector<Parent> parents,
                                   std::vector<NodeDensity> densities,
                                   std::vector<NodeDensity> initial) {
  if (size < 1) throw InvalidArgument(fmt::format("node {}: it has no numbers", io::quote(name)));
  Domain numbers;
  for (int i = 0; size > 1 && i < size; ++i)
    numbers.columns.push_back(fmt::format("{}.{}", name, i));
  const int domain = add_domain(std::move(numbers));
  constexpr auto kind = NodeParameters::Kind::density;
  const int later = add_parameters({.kind = kind, .densities = std::move(densities)});
  const int first =
      initial.empty() ? -1 : add_parameters({.kind = kind, .densities = std::move(initial)});
  return add_node({std::move(name), domain, std::move(parents), later, first});
}

Network NetworkBuilder::build(NetworkSettings settings) {
  const std::unique_ptr<Draft> draft = std::exchange(draft_, std::make_unique<Draft>());
  draft->graph.complete();
  check_settings(draft->graph, settings);
  Network network;
  network.graph_ = std::make_shared<const NetworkGraph>(std::move(draft->graph));
  network.settings_ = std::make_shared<const NetworkSettings>(std::move(settings));
  return network.with_parameters(std::move(draft->parameters));
}

}  // namespace credent
