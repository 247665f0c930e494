#include "host/filter/system_file/relation_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "credent/filter/system.hpp"
#include "credent/io/column_names.hpp"
#include "host/io/cell.hpp"

namespace credent::system_file {
namespace {

Usage usage_in(Role role) {
  if (role == Role::prior) return {0, "the prior can use only parameters"};
  if (role == Role::sensor) return {};
  return {equations::mentions_anything & ~equations::mentions_row,
          "a step lies between rows, so it sees controls but no columns or landmarks"};
}

}  // namespace

RelationReader::RelationReader(Scope& scope, Role role)
    : scope_(scope), role_(role), usage_(usage_in(role)) {}

int RelationReader::add_output(const std::string& name, Node equation) {
  names_.push_back(name);
  equations_.push_back(equation);
  return static_cast<int>(names_.size()) - 1;
}

int RelationReader::add_column(const Entry& place, const std::string& name) {
  if (name.empty()) place.fail("a column needs a name");
  if (std::ranges::find(names_, name) != names_.end()) {
    place.fail(fmt::format("the sensor measures {} twice", io::quote(name)));
  }
  if (std::ssize(names_) == max_sensor_outputs) {
    place.fail(fmt::format("a sensor measures at most {} columns", max_sensor_outputs));
  }
  return add_output(name, Graph::zero);
}

void RelationReader::add_to(int output, Node term) {
  equations_[output] = scope_.graph().apply(Op::add, equations_[output], term);
}

void RelationReader::add_normal(int output, Node deviation) {
  terms_.push_back({{.outputs = {output}}, {deviation}});
}

void RelationReader::read(const Entry& entry) {
  std::vector<int> written;
  if (const Entry* equations = entry.find("equations")) {
    equations->expect_mapping("from names to their equations");
    for (int i = 0; i < equations->size(); ++i) {
      const Entry& name = equations->keys[i];
      const Node equation = scope_.parse(equations->items[i], usage_).node;
      written.push_back(role_ == Role::sensor ? add_column(name, name.text)
                                              : name.position_in(names_, "the states"));
      equations_[written.back()] = equation;
    }
  }
  if (entry.find("model") != nullptr) {
    std::vector<int> open = uncovered();
    std::erase_if(open, [&](int output) { return std::ranges::count(written, output) > 0; });
    if (open.empty() && role_ == Role::transition) {
      entry.at("model").fail(
          "every state has an equation; to add the model to them as their error, put it under "
          "\"noise\"");
    }
    Term term = read_learned(entry, open);
    for (const int output : term.noise.outputs) equations_[output] = Graph::zero;
    add_term(entry, std::move(term));
  } else {
    for (const char* key : {"inputs", "outputs"}) {
      if (entry.find(key) != nullptr) entry.at(key).fail("this belongs beside a \"model\"");
    }
  }
  if (names_.empty()) entry.fail("a sensor needs \"equations\" or a \"model\"");
  const Entry* noise = entry.find("noise");
  read_noise(noise != nullptr ? *noise : Entry{entry.source, entry.offset});
}

void RelationReader::read_noise(const Entry& entry) {
  for (const Entry& item : entry.each()) add_term(item, read_term(item));
  const std::vector<int> left = uncovered();
  if (role_ == Role::transition || left.empty()) return;
  entry.fail(fmt::format("{} for {}; if it is exact, give it a deviation of 0",
                         role_ == Role::prior ? "there is no prior" : "there is no \"noise\"",
                         io::quote(names_[left[0]])));
}

std::vector<int> RelationReader::uncovered() const {
  std::vector<int> outputs(names_.size());
  std::iota(outputs.begin(), outputs.end(), 0);
  for (const Term& term : terms_) {
    for (const int output : term.noise.outputs) std::erase(outputs, output);
  }
  return outputs;
}

std::vector<std::string> RelationReader::names_of(const std::vector<int>& outputs) const {
  std::vector<std::string> names;
  names.reserve(outputs.size());
  for (const int output : outputs) names.push_back(names_[output]);
  return names;
}

std::vector<int> RelationReader::outputs_on(const Entry& entry, std::vector<int> otherwise) const {
  const Entry* on = entry.find("on");
  if (on == nullptr) return otherwise;
  std::vector<int> outputs;
  for (const Entry& name : on->each()) {
    outputs.push_back(
        name.position_in(names_, role_ == Role::sensor ? "the sensor's columns" : "the states"));
    if (std::ranges::count(outputs, outputs.back()) > 1) name.fail("this is listed twice");
  }
  if (outputs.empty()) on->fail("expected at least one name");
  return outputs;
}

void RelationReader::add_term(const Entry& entry, Term term) {
  const std::vector<int> open = uncovered();
  for (const int output : term.noise.outputs) {
    if (std::ranges::find(open, output) != open.end()) continue;
    entry.fail(fmt::format("{} already has noise or a model", io::quote(names_[output])));
  }
  std::sort(term.noise.outputs.begin(), term.noise.outputs.end());
  terms_.push_back(std::move(term));
}

std::vector<Node> RelationReader::vector(const Entry& entry, const std::vector<int>& outputs,
                                         const Usage& usage, bool complete) {
  const std::vector<std::string> names = names_of(outputs);
  std::vector<Node> nodes(outputs.size(), Graph::zero);
  if (entry.is(Entry::Kind::mapping)) {
    for (int i = 0; i < entry.size(); ++i) {
      const Node node = scope_.parse(entry.items[i], usage).node;
      nodes[entry.keys[i].position_in(names, "what this applies to")] = node;
    }
    for (const std::string& name : complete ? names : std::vector<std::string>{}) {
      static_cast<void>(entry.at(name));
    }
  } else if (entry.is(Entry::Kind::list)) {
    std::vector<Node> listed;
    for (const Entry& item : entry.items) listed.push_back(scope_.parse(item, usage).node);
    if (listed.size() != nodes.size()) {
      entry.fail(fmt::format("expected {} entries, for {}, not {}", nodes.size(), list_names(names),
                             listed.size()));
    }
    nodes = listed;
  } else {
    nodes.assign(nodes.size(), scope_.parse(entry, usage).node);
  }
  return nodes;
}

std::shared_ptr<const Relation> RelationReader::finish(int states, std::vector<bool> angles) const {
  const std::size_t size = names_.size();
  Relation::Parts parts{.graph = scope_.shared_graph(),
                        .states = states,
                        .equations = equations_,
                        .angles = std::move(angles),
                        .scale = std::vector<Node>(size * size, Graph::zero)};
  for (const Term& term : terms_) {
    auto entry = term.scale.begin();
    for (const int j : term.noise.outputs) {
      for (const int i : term.noise.outputs) parts.scale[i + j * size] = *entry++;
    }
    parts.noise.push_back(term.noise);
    parts.noise.back().first_input = static_cast<int>(parts.inputs.size());
    parts.inputs.insert(parts.inputs.end(), term.inputs.begin(), term.inputs.end());
  }
  return std::make_shared<const Relation>(std::move(parts));
}

}  // namespace credent::system_file
