#include "host/intent/files/yaml_outline.hpp"

#include <fmt/core.h>

#include <cctype>
#include <utility>

#include "host/filter/equations/parser.hpp"
#include "host/io/cell.hpp"

namespace credent::network_file {
namespace {

constexpr int max_fragment_depth = 8;
constexpr std::size_t max_name_bytes = 500;

}  // namespace

const Entry& section_entry(const Entry& root, std::string_view section, const Entry& key) {
  const Entry* entries = root.find(section);
  if (entries == nullptr)
    key.fail(fmt::format("{} needs a section \"{}\"", io::quote(key.text), section));
  if (const Entry* found = entries->find(key.scalar("a name"))) return *found;
  std::vector<std::string> names;
  for (const Entry& known : entries->keys) names.push_back(known.text);
  return entries->items[key.position_in(names, fmt::format("the {}", section))];
}

Outline::Outline(const Entry& root) : root_(root) {
  const Entry& body = root.at("nodes");
  const double count = count_nodes(body, 0);
  if (count > max_network_nodes) {
    body.fail(fmt::format("this makes {:.0f} nodes; the most is {}", count, max_network_nodes));
  }
  nodes_.reserve(static_cast<std::size_t>(count));
  expand(body, -1);
  positions_ = NameTable(nodes_.size());
  for (int node = 0; node < std::ssize(nodes_); ++node) {
    if (positions_.add(node, [this](int own) { return nodes_[own].name; }) == node) continue;
    nodes_[node].key->fail(fmt::format("node {} is made twice", io::quote(nodes_[node].name)));
  }
}

const Entry& Outline::body_of(const Entry& use) const {
  return section_entry(root_, "fragments", use.at("fragment"));
}

std::span<const Entry> Outline::members_of(const Entry& set) const {
  return (set.is(Entry::Kind::scalar) ? section_entry(root_, "sets", set) : set).each();
}

/// Also checks the form of every entry, once.
double Outline::count_nodes(const Entry& body, int depth) {
  if (const auto known = counts_.find(&body); known != counts_.end()) return known->second;
  body.expect_mapping("from names to nodes");
  if (body.size() == 0) body.fail("expected at least one node");
  if (depth > max_fragment_depth) {
    body.fail(fmt::format("fragments nest more than {} deep; does one contain itself?",
                          max_fragment_depth));
  }
  double count = 0;
  for (const Entry& item : body.items) {
    if (item.find("fragment") == nullptr) {
      item.expect_keys({"states", "columns", "parents", "table", "action", "rates", "gate",
                        "density", "shared", "initial", "initial_shared", "actions", "active_in",
                        "classifier", "fixed", "components", "covariance", "joint", "fragment"});
      ++count;
      continue;
    }
    item.expect_keys({"fragment", "for", "bind"});
    if (const Entry* bind = item.find("bind"))
      bind->expect_mapping("from names in the fragment to nodes");
    const Entry* loops = item.find("for");
    double instances = loops != nullptr ? 0 : 1;
    for (const Entry& variables : loops != nullptr ? loops->each() : std::span<const Entry>()) {
      variables.expect_mapping("from variables to sets");
      double product = 1;
      for (const Entry& set : variables.items) {
        if (members_of(set).empty()) set.fail("this set is empty");
        product *= static_cast<double>(members_of(set).size());
      }
      instances += product;
    }
    if (instances == 0) loops->fail("expected a mapping from variables to sets");
    count += instances * count_nodes(body_of(item), depth + 1);
  }
  return counts_[&body] = count;
}

void Outline::expand(const Entry& body, int fragment) {
  for (int i = 0; i < body.size(); ++i) {
    const Entry& item = body.items[i];
    std::string name = within(fragment, body.keys[i].text);
    if (name.size() > max_name_bytes)
      body.keys[i].fail(fmt::format("a name has at most {} bytes", max_name_bytes));
    if (item.find("fragment") == nullptr) {
      auto* kept = static_cast<char*>(names_.allocate(name.size() + 1, 1));
      nodes_.push_back({{kept, name.copy(kept, name.size())}, &body.keys[i], &item, fragment});
    } else if (const Entry* loops = item.find("for")) {
      for (const Entry& variables : loops->each())
        instantiate(name, {fragment, &item, &variables, {}});
    } else {
      instantiate(name, {fragment, &item, nullptr, {}});
    }
  }
}

/// Goes through the values of the variables that have none yet.
void Outline::instantiate(const std::string& name, Instance instance) {
  const std::size_t bound = instance.values.size();
  if (instance.variables != nullptr && bound < instance.variables->items.size()) {
    if (name.size() > max_name_bytes)
      instance.use->fail(fmt::format("a name has at most {} bytes", max_name_bytes));
    instance.values.push_back(nullptr);
    for (const Entry& member : members_of(instance.variables->items[bound])) {
      instance.values.back() = &member;
      instantiate(
          name + (bound == 0 ? '(' : '/') + substituted(member.scalar("a name"), instance.outer),
          instance);
    }
    return;
  }
  const int fragment = static_cast<int>(fragments_.size());
  const int first = static_cast<int>(nodes_.size());
  const Entry& body = body_of(*instance.use);
  fragments_.push_back({bound > 0 ? name + ')' : name, first});
  instances_.push_back(std::move(instance));
  expand(body, fragment);
  fragments_[fragment].count = static_cast<int>(nodes_.size()) - first;
}

std::string Outline::within(int fragment, std::string_view name) const {
  if (fragment < 0) return std::string(name);
  std::string whole;
  whole.reserve(fragments_[fragment].name.size() + 1 + name.size());
  whole.append(fragments_[fragment].name).append(1, '.').append(name);
  return whole;
}

std::string Outline::substituted(std::string text, int fragment) const {
  for (std::size_t sign = text.rfind('$'); sign != io::npos;
       sign = sign > 0 ? text.rfind('$', sign - 1) : io::npos) {
    std::size_t end = sign + 1;
    while (std::isalnum(static_cast<unsigned char>(text[end])) != 0 || text[end] == '_') ++end;
    for (int scope = fragment; scope >= 0; scope = instances_[scope].outer) {
      const Instance& instance = instances_[scope];
      const Entry* set = instance.variables
                             ? instance.variables->find(text.substr(sign + 1, end - sign - 1))
                             : nullptr;
      if (set == nullptr) continue;
      const Entry& value = *instance.values[set - instance.variables->items.data()];
      text.replace(sign, end - sign, substituted(value.text, instance.outer));
      if (text.size() > max_name_bytes)
        value.fail(fmt::format("a name has at most {} bytes", max_name_bytes));
      break;
    }
  }
  return text;
}

int Outline::find(std::string name, int fragment) const {
  for (int scope = fragment;; scope = instances_[scope].outer) {
    const int found =
        positions_.find(within(scope, name), [this](int own) { return nodes_[own].name; });
    if (found >= 0) return found;
    if (scope < 0) return name.starts_with('/') ? find(name.substr(1), -1) : -1;
    const Entry* bind = instances_[scope].use->find("bind");
    if (const Entry* bound = bind != nullptr ? bind->find(name) : nullptr) {
      name = substituted(bound->scalar("a node"), scope);
    }
  }
}

Parent Outline::parent(const Entry& entry, int child) {
  if (const auto known = neighbours_.find(&entry); known != neighbours_.end()) {
    return {child + known->second};
  }
  const int fragment = nodes_[child].fragment;
  const Parent found = find_parent(entry, nodes_[child]);
  const Node& own = nodes_[found.node];
  if (fragment >= 0 && own.fragment == fragment && own.key->text == entry.text &&
      entry.text.find('$') == io::npos) {
    neighbours_.emplace(&entry, found.node - child);
  }
  return found;
}

Parent Outline::find_parent(const Entry& entry, const Node& child) const {
  constexpr std::string_view previous = "previous ";
  std::string name = substituted(entry.scalar("a node"), child.fragment);
  if (const int node = find(name, child.fragment); node >= 0) return {node};
  if (name.starts_with(previous)) {
    name.erase(0, previous.size());
    if (const int node = find(name, child.fragment); node >= 0) return {node, true};
  }
  std::vector<std::string> names;
  for (const auto& [body, count] : counts_) {
    for (const Entry& key : body->keys) names.push_back(key.text);
  }
  std::erase(names, name);
  entry.fail(fmt::format("node {}: its parent {} does not exist{}", io::quote(child.name),
                         io::quote(name), equations::suggestion(name, names)));
}

}  // namespace credent::network_file
