// Writes a network as YAML. Instances that read alike become one fragment again.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "credent/core/error.hpp"
#include "host/intent/files/formats.hpp"
#include "host/intent/files/yaml_text.hpp"
#include "host/io/cell.hpp"

namespace credent::network_file {
namespace {

/// `name` without what stands in brackets: "take.near" of "take(cup).near".
std::string without_arguments(std::string_view name) {
  std::string result;
  int depth = 0;
  for (const char letter : name) {
    depth += letter == '(' ? 1 : 0;
    if (depth == 0) result += letter;
    depth -= letter == ')' && depth > 0 ? 1 : 0;
  }
  return result;
}

std::string unused_name(const std::string& wanted, std::set<std::string>& taken) {
  std::string name = wanted;
  for (std::size_t suffix = taken.size(); !taken.insert(name).second; ++suffix)
    name = fmt::format("{}_{}", wanted, suffix);
  return name;
}

class YamlWriter {
 public:
  explicit YamlWriter(const Network& network)
      : network_(network), uses_(network.all_parameters().size()) {
    for (int node = 0; node < network.size(); ++node) {
      count_use(node, false);
      if (has_initial(node)) count_use(node, true);
      for (const int state : network.active_in(node))
        actions_[network.parents(node)[0].node][state].push_back(node);
    }
    for (const Classifier& classifier : network.settings().classifiers) {
      if (!classifiers_.emplace(classifier.node, &classifier).second)
        refuse(classifier.node, "a file holds one classifier for each node");
    }
  }

  std::string write() {
    const NetworkSettings& settings = network_.settings();
    const std::string nodes = body(0, network_.size());
    std::string text;
    if (!settings.name.empty()) text += fmt::format("name: {}\n", yaml_name(settings.name));
    if (settings.target >= 0)
      text += fmt::format("target: {}\n", yaml_name(network_.name(settings.target)));
    if (settings.step_seconds > 0) text += fmt::format("step_seconds: {}\n", settings.step_seconds);
    for (const auto& [key, section] : {std::pair<std::string_view, std::string>{"nodes", nodes},
                                       {"situations", situations()},
                                       {"fragments", fragments_},
                                       {"shared", shared_}}) {
      if (!section.empty())
        text += fmt::format("{}{}:\n{}", text.empty() ? "" : "\n", key, indented(section));
    }
    if (text.size() > max_yaml_bytes) {
      throw InvalidArgument(
          fmt::format("the network takes {} MiB as YAML, and a file has at most {}",
                      text.size() >> 20, max_yaml_bytes >> 20));
    }
    return text;
  }

 private:
  struct Use {
    int count = 0;
    int first_node = 0;
    bool first_initial = false;
    /// Whether all its nodes have the same states and parents' states.
    bool by_name = true;
    /// Under `shared`, once it is there.
    std::string name;
  };

  [[noreturn]] void refuse(int node, std::string_view cause) const {
    throw InvalidArgument(fmt::format("node {}: {}", io::quote(network_.name(node)), cause));
  }

  [[nodiscard]] bool has_initial(int node) const {
    return std::ranges::any_of(network_.parents(node), &Parent::previous);
  }

  [[nodiscard]] int index_of(int node, bool initial) const {
    return initial ? network_.initial_parameters_index(node) : network_.parameters_index(node);
  }

  void count_use(int node, bool initial) {
    Use& use = uses_[index_of(node, initial)];
    if (use.count++ == 0) use = {1, node, initial};
    use.by_name = use.by_name && FamilyShape(network_, node, initial)
                                     .reads_like({network_, use.first_node, use.first_initial});
  }

  /// `name` without the prefix of the open fragment.
  [[nodiscard]] std::string local(int node, std::string_view name) const {
    if (!name.starts_with(prefixes_.back()))
      refuse(node, "its name and columns must start with the name of its fragment");
    return std::string(name.substr(prefixes_.back().size()));
  }

  [[nodiscard]] std::string columns_text(int node, std::vector<std::string> columns) const {
    for (std::string& column : columns) column = local(node, column);
    return yaml_list(columns);
  }

  /// The shortest name that leads to `node` from inside the open fragments.
  [[nodiscard]] std::string reference(int node) const {
    const std::string_view name = network_.name(node);
    auto scope = prefixes_.rbegin();
    while (!name.starts_with(*scope)) ++scope;
    const std::string relative(name.substr(scope->size()));
    const bool hidden = std::any_of(prefixes_.rbegin(), scope, [&](const std::string& inner) {
      return network_.find(inner + relative) >= 0;
    });
    return hidden ? fmt::format("/{}", name) : relative;
  }

  std::string parameters_text(int node, bool initial) {
    const NodeParameters& parameters = network_.all_parameters()[index_of(node, initial)];
    const NodeParameters& later = network_.parameters(node);
    Use& use = uses_[index_of(node, initial)];
    const bool shares = use.count > 1 || !parameters.name.empty() || prefixes_.size() > 1;
    // The key `initial` has no form of its own.
    const bool stands_alone =
        initial && (parameters.fixed || parameters.diagonal || later.fixed || later.diagonal ||
                    (parameters.untrained && !parameters.densities.empty()));
    if (!shares && !stands_alone)
      return yaml_parameters(parameters, {network_, node, initial}, true, initial);
    if (use.name.empty()) {
      use.name = unused_name(parameters.name.empty() ? without_arguments(network_.name(node)) +
                                                           (initial ? ".initial" : "")
                                                     : parameters.name,
                             shared_names_);
      shared_ +=
          yaml_name(use.name) + ":\n" +
          indented(yaml_parameters(parameters, {network_, node, initial}, use.by_name, false));
    }
    return fmt::format("{}: {}\n", initial ? "initial_shared" : "shared", yaml_name(use.name));
  }

  [[nodiscard]] std::string actions_text(int node) const {
    std::string text;
    for (const auto& [state, actions] : actions_.at(node)) {
      std::vector<std::string> names;
      for (const int action : actions) {
        const std::string_view name = network_.name(action);
        names.emplace_back(
            name.substr(name.starts_with(prefixes_.back()) ? prefixes_.back().size() : 0));
      }
      text +=
          fmt::format("{}: {}\n", yaml_name(network_.domain(node).states[state]), yaml_list(names));
    }
    return "actions:\n" + indented(text);
  }

  std::string node_text(int node) {
    const Domain& domain = network_.domain(node);
    std::string text;
    if (domain.discrete()) text += fmt::format("states: {}\n", yaml_list(domain.states));
    if (!domain.columns.empty())
      text += fmt::format("columns: {}\n", columns_text(node, domain.columns));
    std::vector<std::string> parents;
    for (const Parent& parent : network_.parents(node))
      parents.push_back((parent.previous ? "previous " : "") + reference(parent.node));
    if (!parents.empty()) text += fmt::format("parents: {}\n", yaml_list(parents));
    if (has_initial(node)) text += parameters_text(node, true);
    text += parameters_text(node, false);
    if (network_.parameters(node).kind == NodeParameters::Kind::action &&
        network_.active_in(node).empty())
      text += "active_in: []\n";
    if (actions_.contains(node)) text += actions_text(node);
    if (const auto found = classifiers_.find(node); found != classifiers_.end()) {
      text +=
          fmt::format("classifier:\n  columns: {}\n  prior: {}\n",
                      columns_text(node, found->second->columns), yaml_list(found->second->prior));
    }
    return yaml_name(local(node, network_.name(node))) + ":\n" + indented(text);
  }

  /// Instances of one fragment that follow each other, such as take(cup) and take(pot).
  struct Run {
    std::string stem;
    std::string fragment;
    std::vector<std::string> arguments;
  };

  static std::string end_run(Run& run, std::set<std::string>& stems) {
    std::string text;
    const std::string use = fmt::format(":\n  fragment: {}\n", yaml_name(run.fragment));
    if (run.arguments.size() > 1 && stems.insert(run.stem).second) {
      text = yaml_name(run.stem) + use +
             "  for:\n    item: " + indented(indented(yaml_list(run.arguments))).substr(4) + "\n";
    } else {
      for (const std::string& argument : run.arguments)
        text += yaml_name(argument.empty() ? run.stem : fmt::format("{}({})", run.stem, argument)) +
                use;
    }
    run.arguments.clear();
    return text;
  }

  /// The name under `fragments` of what this instance holds.
  std::string define(const Fragment& instance, const std::string& stem) {
    prefixes_.push_back(instance.name + '.');
    const std::string text = body(instance.first, instance.first + instance.count);
    prefixes_.pop_back();
    const auto [known, is_new] = definitions_.try_emplace(text);
    if (is_new) {
      known->second = unused_name(stem, fragment_names_);
      fragments_ += yaml_name(known->second) + ":\n" + indented(text);
    }
    return known->second;
  }

  std::string body(int first, int end) {
    const std::vector<Fragment>& instances = network_.fragments();
    std::string text;
    Run run;
    std::set<std::string> stems;
    for (int node = first; node < end;) {
      if (next_instance_ == instances.size() || instances[next_instance_].first != node) {
        text += end_run(run, stems);
        text += node_text(node++);
        continue;
      }
      const Fragment& instance = instances[next_instance_++];
      const std::string name = local(node, instance.name);
      const std::size_t open = name.find('(');
      const bool splits = open != io::npos && open > 0 && name.ends_with(')') &&
                          open + 2 < name.size() &&
                          network_.find(prefixes_.back() + name.substr(0, open)) < 0;
      const std::string stem = splits ? name.substr(0, open) : name;
      const std::string fragment = define(instance, stem);
      if (!splits || stem != run.stem || fragment != run.fragment) text += end_run(run, stems);
      run.stem = stem;
      run.fragment = fragment;
      run.arguments.push_back(splits ? name.substr(open + 1, name.size() - open - 2) : "");
      if (!splits) text += end_run(run, stems);
      node += instance.count;
    }
    return text + end_run(run, stems);
  }

  [[nodiscard]] std::string situations() const {
    std::string text;
    for (const Situation& situation : network_.situations()) {
      std::vector<std::string> states;
      std::vector<std::string> fragments;
      for (const int state : situation.states)
        states.push_back(network_.domain(network_.target()).states[state]);
      for (const int fragment : situation.fragments)
        fragments.push_back(network_.fragments()[fragment].name);
      text += yaml_name(situation.name) +
              (fragments.empty() ? fmt::format(": {}\n", yaml_list(states))
                                 : fmt::format(":\n  states: {}\n  fragments: {}\n",
                                               yaml_list(states), yaml_list(fragments)));
    }
    return text;
  }

  const Network& network_;
  std::vector<Use> uses_;
  /// For each parent of actions, those that each state makes active.
  std::map<int, std::map<int, std::vector<int>>> actions_;
  std::map<int, const Classifier*> classifiers_;
  /// Of the names in each open fragment, from the outside in.
  std::vector<std::string> prefixes_ = {""};
  std::size_t next_instance_ = 0;
  /// From the text of a fragment to its name.
  std::map<std::string, std::string> definitions_;
  std::set<std::string> fragment_names_;
  std::set<std::string> shared_names_;
  std::string fragments_;
  std::string shared_;
};

}  // namespace

std::string write_yaml(const Network& network) { return YamlWriter(network).write(); }

}  // namespace credent::network_file
