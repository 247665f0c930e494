#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "credent/core/error.hpp"
#include "host/io/cell.hpp"
#include "host/world/belief/formats.hpp"
#include "host/world/concepts/graph.hpp"

namespace credent {
namespace {

std::vector<std::string> related_ids(const ConceptGraph& graph, std::string_view name,
                                     ConceptGraph::Way way, std::string_view hierarchy) {
  std::vector<std::string> ids;
  const int start = graph.at(name);
  for (const int node : graph.reach(start, way, graph.hierarchy(hierarchy))) {
    if (node != start) ids.push_back(graph.concepts()[node].id);
  }
  return ids;
}

std::vector<Concept> concepts_outside(const ConceptGraph& graph, std::string_view module) {
  std::vector<Concept> others = graph.concepts();
  std::erase_if(others, [&](const Concept& each) { return each.module == module; });
  return others;
}

void put_optional(StateWriter& state, const std::optional<double>& number) {
  state.put<std::uint8_t>(number ? 1 : 0).put(number.value_or(0));
}

std::optional<double> get_optional(StateReader& state) {
  const bool given = state.get<std::uint8_t>() != 0;
  const auto number = state.get<double>();
  return given ? std::optional(number) : std::nullopt;
}

}  // namespace

ConceptBase::ConceptBase(Scheme scheme)
    : graph_(std::make_unique<Graph>(std::move(scheme), std::vector<Concept>(), 0)) {}
ConceptBase::ConceptBase(const ConceptBase& other)
    : graph_(std::make_unique<Graph>(other.scheme(), other.concepts(), other.revision())) {}
ConceptBase::ConceptBase(ConceptBase&& other) noexcept = default;
ConceptBase& ConceptBase::operator=(const ConceptBase& other) { return *this = ConceptBase(other); }
ConceptBase& ConceptBase::operator=(ConceptBase&& other) noexcept = default;
ConceptBase::~ConceptBase() = default;

void ConceptBase::load(ConceptModule module) {
  std::vector<Concept> all = concepts_outside(*graph_, module.name);
  for (Concept& each : module.concepts) {
    each.module = module.name;
    all.push_back(std::move(each));
  }
  graph_ = std::make_unique<Graph>(scheme(), std::move(all), revision() + 1);
}

void ConceptBase::unload(std::string_view module) {
  std::vector<Concept> others = concepts_outside(*graph_, module);
  if (others.size() == concepts().size()) {
    throw InvalidArgument(fmt::format("there is no module {}", io::quote(module)));
  }
  for (const Concept& other : others) {
    for (const ConceptParent& parent : other.parents) {
      if (at(parent.id).module != module) continue;
      throw InvalidArgument(fmt::format("the module {} builds on {}; unload it first",
                                        io::quote(other.module), io::quote(module)));
    }
  }
  graph_ = std::make_unique<Graph>(scheme(), std::move(others), revision() + 1);
}

void ConceptBase::add(Concept added) {
  const int node = graph_->find(added.id);
  if (node < 0 || concepts()[node].id != added.id) {
    graph_->append(std::move(added));
    return;
  }
  std::vector<Concept> all = concepts();
  if (added.module.empty()) added.module = all[node].module;
  all[node] = std::move(added);
  graph_ = std::make_unique<Graph>(scheme(), std::move(all), revision() + 1);
}

const Scheme& ConceptBase::scheme() const { return graph_->scheme(); }
const std::vector<Concept>& ConceptBase::concepts() const { return graph_->concepts(); }
const std::vector<std::string>& ConceptBase::hierarchies() const { return graph_->hierarchies(); }
std::int64_t ConceptBase::revision() const { return graph_->revision(); }

std::vector<std::string> ConceptBase::modules() const {
  std::vector<std::string> names;
  for (const Concept& each : concepts()) {
    if (std::ranges::find(names, each.module) == names.end()) names.push_back(each.module);
  }
  return names;
}

const Concept* ConceptBase::find(std::string_view name) const {
  const int node = graph_->find(name);
  return node < 0 ? nullptr : &concepts()[node];
}

const Concept& ConceptBase::at(std::string_view name) const { return concepts()[graph_->at(name)]; }

bool ConceptBase::is_a(std::string_view name, std::string_view ancestor,
                       std::string_view hierarchy) const {
  const int node = graph_->find(name);
  const int above = graph_->find(ancestor);
  if (node < 0 || above < 0) return false;
  return node == above ||
         std::ranges::count(graph_->reach(node, Graph::Way::up, graph_->hierarchy(hierarchy)),
                            above) > 0;
}

std::vector<std::string> ConceptBase::ancestors(std::string_view name,
                                                std::string_view hierarchy) const {
  return related_ids(*graph_, name, Graph::Way::up, hierarchy);
}

std::vector<std::string> ConceptBase::descendants(std::string_view name,
                                                  std::string_view hierarchy) const {
  return related_ids(*graph_, name, Graph::Way::down, hierarchy);
}

Concept ConceptBase::inherited(std::string_view name) const {
  Concept whole = at(name);
  for (const int node : graph_->reach(graph_->at(name), Graph::Way::up, Graph::all)) {
    for (const auto& [attribute, belief] : concepts()[node].attributes) {
      Belief& slot = attribute_slot(whole.attributes, attribute);
      if (slot.blank()) slot = belief;
    }
    for (const std::string& trait : concepts()[node].traits) {
      if (std::ranges::count(whole.traits, trait) == 0) whole.traits.push_back(trait);
    }
  }
  return whole;
}

ConceptAging ConceptBase::aging(std::string_view name, std::string_view context) const {
  ConceptAging found{std::string(context), {}, {}};
  const int start = graph_->find(name);
  if (start < 0) return found;
  for (const int node : graph_->reach(start, Graph::Way::up, Graph::all)) {
    for (const std::string_view wanted : {context, std::string_view()}) {
      for (const ConceptAging& given : concepts()[node].aging) {
        if (given.context != wanted) continue;
        if (!found.half_life) found.half_life = given.half_life;
        if (!found.rate) found.rate = given.rate;
      }
    }
  }
  return found;
}

void ConceptBase::save(StateWriter& state) const {
  state.put(revision()).put_count(concepts().size());
  for (const Concept& each : concepts()) {
    state.put_text(each.id).put_text(each.label).put_text(each.module).put(each.kind);
    put_optional(state, each.prior);
    save_attributes(state, each.attributes);
    state.put_count(each.parents.size());
    for (const ConceptParent& parent : each.parents) {
      state.put_text(parent.id).put_text(parent.hierarchy);
    }
    state.put_count(each.traits.size());
    for (const std::string& trait : each.traits) state.put_text(trait);
    state.put_count(each.aging.size());
    for (const ConceptAging& aging : each.aging) {
      put_optional(state.put_text(aging.context), aging.half_life);
      put_optional(state, aging.rate);
    }
  }
}

void ConceptBase::load(StateReader& state) {
  const auto saved_revision = state.get<std::int64_t>();
  std::vector<Concept> all;
  for (std::size_t left = state.get_count(); left > 0; --left) {
    Concept& each = all.emplace_back();
    each.id = state.get_text();
    each.label = state.get_text();
    each.module = state.get_text();
    state.get(each.kind);
    StateReader::require(each.kind <= ConceptKind::dummy);
    each.prior = get_optional(state);
    each.attributes = load_attributes(state);
    // Braces evaluate in order.
    for (std::size_t i = state.get_count(); i > 0; --i) {
      each.parents.push_back({std::string(state.get_text()), std::string(state.get_text())});
    }
    for (std::size_t i = state.get_count(); i > 0; --i) each.traits.emplace_back(state.get_text());
    for (std::size_t i = state.get_count(); i > 0; --i) {
      each.aging.push_back(
          {std::string(state.get_text()), get_optional(state), get_optional(state)});
    }
  }
  graph_ = std::make_unique<Graph>(scheme(), std::move(all), saved_revision);
}

}  // namespace credent
