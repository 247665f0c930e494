#include "host/world/concepts/graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "credent/world/fusion.hpp"
#include "host/filter/equations/parser.hpp"
#include "host/io/cell.hpp"
#include "host/world/concepts/index.hpp"

namespace credent {
namespace {

constexpr double max_concept_number = 1e30;

[[noreturn]] void reject_concept(const Concept& faulty, std::string_view message) {
  const std::string_view end = end_of_iri(faulty.id);
  throw InvalidArgument(
      fmt::format("concept {}: {}", io::quote(end.empty() ? faulty.id : end), message));
}

void check_concept_numbers(const Concept& checked) {
  const auto within = [](const std::optional<double>& number, double least) {
    return !number || (*number >= least && *number <= max_concept_number);
  };
  if (!within(checked.prior, 0)) reject_concept(checked, "the prior must be from 0 to 1e30");
  for (const ConceptAging& aging : checked.aging) {
    if (!within(aging.half_life, 1 / max_concept_number)) {
      reject_concept(checked, "half_life must be positive, and at most 1e30");
    }
    if (!within(aging.rate, 0)) reject_concept(checked, "the rate of aging must be from 0 to 1e30");
    if (std::ranges::count(checked.aging, aging.context, &ConceptAging::context) > 1) {
      reject_concept(checked, "aging is given twice for one context");
    }
  }
}

void require_concept_room(std::size_t count) {
  if (count <= max_concepts) return;
  throw InvalidArgument(fmt::format("there can be at most {} concepts", max_concepts));
}

}  // namespace

std::string_view end_of_iri(std::string_view id) {
  const std::size_t last = id.find_last_of("#/");
  return last == io::npos || id.find(':') > last ? std::string_view() : id.substr(last + 1);
}

ConceptBase::Graph::Graph(Scheme scheme, std::vector<Concept> concepts, std::int64_t revision)
    : scheme_(std::move(scheme)), concepts_(std::move(concepts)), revision_(revision) {
  require_concept_room(concepts_.size());
  ids_.reserve(concepts_.size());
  for (int node = 0; node < size(); ++node) {
    check(concepts_[node], samples_);
    enter_names(node);
  }
  for (Concept& child : concepts_) resolve_parents(child, hierarchies_);
  link_all();

  const std::vector<int> order = top_down();
  if (order.size() == concepts_.size()) return;
  // Whatever is left has a parent that is left, so going up ends in a cycle.
  std::vector<char> left(concepts_.size(), 1);
  for (const int node : order) left[node] = 0;
  auto node = static_cast<int>(std::ranges::find(left, 1) - left.begin());
  while (std::exchange(left[node], 2) != 2) {
    node = std::ranges::find_if(parents_[node], [&](Link up) { return left[up.node] != 0; })->node;
  }
  reject_concept(concepts_[node], "it lies below itself; is_a must not form a cycle");
}

ConceptBase::Graph::~Graph() = default;

void ConceptBase::Graph::append(Concept added) {
  require_concept_room(concepts_.size() + 1);
  Attributes samples = samples_;
  std::vector<std::string> hierarchies = hierarchies_;
  check(added, samples);
  resolve_parents(added, hierarchies);

  samples_ = std::move(samples);
  concepts_.push_back(std::move(added));
  enter_names(size() - 1);
  if (hierarchies == hierarchies_) {
    parents_.emplace_back();
    children_.emplace_back();
    link(size() - 1);
  } else {
    hierarchies_ = std::move(hierarchies);
    link_all();
  }
  indices_.clear();
  ++revision_;
}

void ConceptBase::Graph::check(Concept& checked, Attributes& samples) const {
  if (checked.id.empty() || checked.id.size() > max_concept_id_bytes) {
    reject_concept(checked, fmt::format("an id has 1 to {} bytes", max_concept_id_bytes));
  }
  if (checked.id == unknown_concept) {
    reject_concept(checked, "this id is reserved; a dummy without a parent describes the unknown");
  }
  if (const auto taken = ids_.find(checked.id); taken != ids_.end()) {
    reject_concept(checked,
                   "it is already in the module " + io::quote(concepts_[taken->second].module));
  }
  if (checked.kind == ConceptKind::dummy && checked.parents.size() > 1) {
    reject_concept(checked, "a dummy has at most one parent");
  }
  if (checked.kind == ConceptKind::dummy && checked.parents.empty() && checked.prior) {
    reject_concept(checked, "the prior of the unknown is the option unknown_prior of matching");
  }
  check_concept_numbers(checked);

  Attributes& attributes = checked.attributes;
  std::erase_if(attributes, [](const Attribute& each) { return each.belief.blank(); });
  std::ranges::sort(attributes, {}, &Attribute::name);
  if (std::ranges::adjacent_find(attributes, {}, &Attribute::name) != attributes.end()) {
    reject_concept(checked, "an attribute is given twice");
  }
  for (const auto& [name, belief] : attributes) {
    Belief& sample = attribute_slot(samples, name);
    try {
      check_belief(belief, scheme_[name]);
      check_comparable(sample, belief);
    } catch (const InvalidArgument& error) {
      reject_concept(checked, fmt::format("attribute {}: {}", io::quote(name), error.what()));
    }
    if (sample.blank() || belief.dimension() > sample.dimension()) sample = belief;
    if (samples.size() > max_concept_attributes) {
      reject_concept(checked, fmt::format("concepts have at most {} different attributes",
                                          max_concept_attributes));
    }
  }
}

void ConceptBase::Graph::resolve_parents(Concept& child,
                                         std::vector<std::string>& hierarchies) const {
  for (ConceptParent& parent : child.parents) {
    if (parent.hierarchy.empty()) parent.hierarchy = default_hierarchy;
    const Concept* above = nullptr;
    try {
      above = &concepts_[at(parent.id)];
    } catch (const InvalidArgument& error) {
      reject_concept(child, fmt::format("is_a: {}", error.what()));
    }
    if (above->kind != ConceptKind::general) {
      reject_concept(child, fmt::format("nothing lies below {}, which is an individual or a dummy",
                                        io::quote(parent.id)));
    }
    parent.id = above->id;
    if (std::ranges::find(hierarchies, parent.hierarchy) != hierarchies.end()) continue;
    if (hierarchies.size() == max_hierarchies) {
      reject_concept(child, fmt::format("there can be at most {} hierarchies", max_hierarchies));
    }
    hierarchies.insert(
        parent.hierarchy == default_hierarchy ? hierarchies.begin() : hierarchies.end(),
        parent.hierarchy);
  }
  // A file lists the parents of one hierarchy together.
  std::ranges::stable_sort(child.parents, {}, [&](const ConceptParent& parent) {
    return std::ranges::find(hierarchies, parent.hierarchy) - hierarchies.begin();
  });
}

void ConceptBase::Graph::enter_names(int node) {
  const Concept& named = concepts_[node];
  ids_.emplace(named.id, node);
  for (const std::string_view name : {end_of_iri(named.id), std::string_view(named.label)}) {
    if (name.empty()) continue;
    int& holder = short_names_.emplace(name, node).first->second;
    if (holder != node) holder = -1;
  }
}

void ConceptBase::Graph::link(int node) {
  for (const ConceptParent& parent : concepts_[node].parents) {
    const Link up{find(parent.id), hierarchy(parent.hierarchy)};
    parents_[node].push_back(up);
    children_[up.node].push_back({node, up.hierarchy});
  }
}

void ConceptBase::Graph::link_all() {
  parents_.assign(concepts_.size(), {});
  children_.assign(concepts_.size(), {});
  for (int node = 0; node < size(); ++node) link(node);
}

int ConceptBase::Graph::find(std::string_view name) const {
  if (const auto found = ids_.find(name); found != ids_.end()) return found->second;
  const auto found = short_names_.find(name);
  return found == short_names_.end() ? -1 : found->second;
}

int ConceptBase::Graph::at(std::string_view name) const {
  if (const int node = find(name); node >= 0) return node;
  std::vector<std::string> names;
  std::string holders;
  for (const Concept& each : concepts_) {
    const std::string_view end = end_of_iri(each.id);
    names.emplace_back(end.empty() ? each.id : end);
    if (!name.empty() && (end == name || each.label == name) && holders.size() < 1000) {
      holders += fmt::format("{}<{}>", holders.empty() ? "" : ", ", each.id);
    }
  }
  if (!holders.empty()) {
    throw InvalidArgument(fmt::format("several concepts are called {}; write the whole id: {}",
                                      io::quote(name), holders));
  }
  throw InvalidArgument(
      fmt::format("there is no concept {}{}", io::quote(name), equations::suggestion(name, names)));
}

int ConceptBase::Graph::hierarchy(std::string_view name) const {
  if (name.empty()) return all;
  return static_cast<int>(std::ranges::find(hierarchies_, name) - hierarchies_.begin());
}

std::vector<int> ConceptBase::Graph::reach(int node, Way way, int hierarchy) const {
  // Most walks are short, and need no set.
  constexpr std::size_t few = 32;
  std::vector<int> found = {node};
  std::unordered_set<int> seen;
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const Link step : links(found[next], way)) {
      if (hierarchy != all && step.hierarchy != hierarchy) continue;
      if (found.size() == few && seen.empty()) seen.insert(found.begin(), found.end());
      if (found.size() < few ? std::ranges::find(found, step.node) == found.end()
                             : seen.insert(step.node).second) {
        found.push_back(step.node);
      }
    }
  }
  return found;
}

std::vector<int> ConceptBase::Graph::top_down() const {
  std::vector<int> order;
  std::vector<std::size_t> waiting(concepts_.size());
  for (int node = 0; node < size(); ++node) {
    waiting[node] = parents_[node].size();
    if (waiting[node] == 0) order.push_back(node);
  }
  for (std::size_t next = 0; next < order.size(); ++next) {
    for (const Link down : children_[order[next]]) {
      if (--waiting[down.node] == 0) order.push_back(down.node);
    }
  }
  return order;
}

const ConceptIndex& ConceptBase::Graph::index(int hierarchy) const {
  const std::lock_guard lock(index_mutex_);
  std::unique_ptr<const ConceptIndex>& made = indices_[hierarchy];
  if (!made) made = std::make_unique<ConceptIndex>(*this, hierarchy);
  return *made;
}

}  // namespace credent
