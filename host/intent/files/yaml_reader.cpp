// Makes a network of a YAML file's outline.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "credent/io/column_names.hpp"
#include "host/intent/files/name_index.hpp"
#include "host/intent/files/yaml_outline.hpp"
#include "host/intent/files/yaml_parameters.hpp"
#include "host/intent/network/graph.hpp"
#include "host/io/cell.hpp"

namespace credent::network_file {
namespace {

bool same_numbers(const NodeParameters& a, const NodeParameters& b) {
  const auto same = [](const auto& x, const auto& y) {
    return x.rows() == y.rows() && x.cols() == y.cols() && x == y;
  };
  return a.probabilities == b.probabilities && a.rates == b.rates &&
         std::ranges::equal(
             a.densities, b.densities, [&](const NodeDensity& x, const NodeDensity& y) {
               return same(x.mixture.means(), y.mixture.means()) && same(x.gain, y.gain) &&
                      same(x.mixture.covariance_factors(), y.mixture.covariance_factors());
             });
}

class YamlReader {
 public:
  explicit YamlReader(const Entry& root) : root_(root), outline_(root), nodes_(outline_.nodes()) {}

  Network read() {
    definitions_.resize(nodes_.size());
    const int count = static_cast<int>(nodes_.size());
    for (int node = 0; node < count; ++node) read_domain(node);
    for (int node = 0; node < count; ++node) read_family(node);
    for (int node = 0; node < count; ++node) read_activity(node);
    for (int node = 0; node < count; ++node) {
      if (const Entry* actions = nodes_[node].definition->find("actions"))
        read_actions(node, *actions);
      if (const Entry* classifier = nodes_[node].definition->find("classifier"))
        read_classifier(node, *classifier);
    }
    for (NodeParameters& parameters : parameters_) builder_.add_parameters(std::move(parameters));
    NodeDefinition definition;
    for (int node = 0; node < count; ++node) {
      const Draft& own = definitions_[node];
      const std::span<const Parent> parents = parents_[node];
      definition.name = nodes_[node].name;
      definition.domain = own.domain;
      definition.parents.assign(parents.begin(), parents.end());
      definition.parameters = own.parameters;
      definition.initial_parameters = own.initial_parameters;
      definition.active_in = std::move(definitions_[node].active_in);
      builder_.add_node(definition);
    }
    definitions_ = std::vector<Draft>();
    read_settings();
    return build_from(*root_.source, builder_, std::move(settings_));
  }

 private:
  /// As in `NodeDefinition`.
  struct Draft {
    int domain = 0;
    int parameters = 0;
    int initial_parameters = -1;
    std::vector<int> active_in;
  };

  /// Parameters that have been read, and the shape that they were last found to fit.
  struct Known {
    int index;
    FamilyShape shape;
  };

  [[noreturn]] void fail(const Entry& entry, int node, std::string_view message) const {
    entry.fail(fmt::format("node {}: {}", io::quote(nodes_[node].name), message));
  }

  [[nodiscard]] const Domain& domain(int node) const { return domains_[definitions_[node].domain]; }

  const NameIndex& states_of(int node) {
    return state_indices_.try_emplace(definitions_[node].domain, domain(node).states).first->second;
  }

  [[nodiscard]] std::vector<std::string> columns_in(const Entry& entry, int node) const {
    std::vector<std::string> columns = names_in(entry);
    if (columns.empty()) fail(entry, node, "expected the names of columns");
    for (std::string& column : columns) column = outline_.within(nodes_[node].fragment, column);
    return columns;
  }

  void read_domain(int node) {
    const Entry& entry = *nodes_[node].definition;
    const Entry* columns = entry.find("columns");
    const auto [known, is_new] = domain_of_entry_.try_emplace(&entry);
    if (is_new || columns != nullptr) {
      Domain values;
      if (columns != nullptr) values.columns = columns_in(*columns, node);
      if (const Entry* states = entry.find("states")) {
        const Entry* sets = root_.find("sets");
        const Entry* set =
            sets != nullptr && states->is(Entry::Kind::scalar) ? sets->find(states->text) : states;
        if (set == nullptr || !set->is(Entry::Kind::list) || set->size() == 0) {
          fail(*states, node, "expected a list of states, or the name of a set");
        }
        values.states = names_in(*set);
      }
      known->second = builder_.add_domain(values);
      if (known->second == std::ssize(domains_)) domains_.push_back(std::move(values));
    }
    definitions_[node].domain = known->second;
  }

  void read_family(int node) {
    const Entry& entry = *nodes_[node].definition;
    Draft& definition = definitions_[node];
    if (const Entry* parents = entry.find("parents")) {
      for (const Entry& parent : parents->each())
        parents_.items.push_back(outline_.parent(parent, node));
    }
    parents_.starts.push_back(parents_.items.size());
    definition.parameters = parameters_of(node, false);
    if (std::ranges::any_of(parents_[node], &Parent::previous)) {
      definition.initial_parameters = parameters_of(node, true);
    } else if (entry.find("initial") != nullptr || entry.find("initial_shared") != nullptr) {
      fail(entry, node,
           "only a node with a parent such as \"previous NAME\" has initial parameters");
    }
  }

  [[nodiscard]] const Entry& shared_entry(int node, bool initial, const Entry& name) const {
    const Entry& own = *nodes_[node].definition;
    for (const std::string_view key : {"initial", "table", "action", "rates", "gate", "density",
                                       "fixed", "components", "covariance", "joint"}) {
      // The last four describe the first slice, if that has parameters of its own.
      const bool is_form =
          key == "fixed" || key == "components" || key == "covariance" || key == "joint";
      const bool clashes =
          initial ? key == "initial" : key != "initial" && !(is_form && own.find("initial"));
      if (clashes && own.find(key) != nullptr)
        fail(own.at(key), node, "its parameters are shared, so this belongs under \"shared\"");
    }
    const Entry& entry = section_entry(root_, "shared", name);
    entry.expect_keys({"table", "action", "rates", "gate", "density", "fixed", "components",
                       "covariance", "joint"});
    return entry;
  }

  int parameters_of(int node, bool initial) {
    const Entry& own = *nodes_[node].definition;
    const Entry* shared = own.find(initial ? "initial_shared" : "shared");
    const Entry& entry = shared != nullptr ? shared_entry(node, initial, *shared) : own;
    const std::pair key(&entry, initial && shared == nullptr);
    const std::span<const Parent> parents = parents_[node];
    ParameterUser user{
        nodes_[node].name,
        {node, parents, initial, [&](int member) -> const Domain& { return domain(member); }}};
    const auto known = known_.find(key);
    if (known != known_.end() && known->second.shape.reads_like(user.shape))
      return known->second.index;

    const auto add_columns = [&](int member) {
      const Domain& values = domain(member);
      if (!values.discrete() && values.columns.empty())
        user.columns.emplace_back(nodes_[member].name);
      user.columns.insert(user.columns.end(), values.columns.begin(), values.columns.end());
    };
    for (const Parent& parent : parents) {
      if (!(initial && parent.previous)) add_columns(parent.node);
    }
    add_columns(node);
    NodeParameters parameters = read_parameters(entry, key.second, user);
    if (known != known_.end()) {
      if (!same_numbers(parameters, parameters_[known->second.index])) {
        fail(own, node,
             "it shares parameters with a node whose states or parents are in another order");
      }
      known->second.shape = user.shape;
      return known->second.index;
    }
    if (shared != nullptr) parameters.name = shared->text;
    parameters_.push_back(std::move(parameters));
    return known_.emplace(key, Known{static_cast<int>(parameters_.size()) - 1, user.shape})
        .first->second.index;
  }

  /// The names by which an action is known: its own, and that of its fragment.
  [[nodiscard]] std::vector<std::string_view> action_names(int node) const {
    if (nodes_[node].fragment < 0) return {nodes_[node].name};
    return {nodes_[node].name, outline_.fragments()[nodes_[node].fragment].name};
  }

  void read_activity(int node) {
    Draft& definition = definitions_[node];
    const Entry* listed = nodes_[node].definition->find("active_in");
    if (parameters_[definition.parameters].kind != NodeParameters::Kind::action) {
      if (listed != nullptr) fail(*listed, node, "only a node with \"action\" is active in states");
      return;
    }
    if (parents_[node].size() != 1)
      fail(*nodes_[node].key, node, "an action has exactly one parent");
    const int parent = parents_[node][0].node;
    for (const std::string_view name : action_names(node))
      actions_[parent].emplace_back(name, node);
    const auto activate = [&](const std::string& name) {
      const std::vector<int> states = states_of(parent).find(name);
      definition.active_in.insert(definition.active_in.end(), states.begin(), states.end());
      return !states.empty();
    };
    if (listed != nullptr) {
      for (const Entry& item : listed->each()) {
        const std::string name =
            outline_.substituted(item.scalar("a state"), nodes_[node].fragment);
        if (!activate(name) && !is_pattern(name))
          fail(item, node, fmt::format("its parent has no state {}", io::quote(name)));
      }
    } else if (nodes_[parent].definition->find("actions") == nullptr) {
      for (const std::string_view name : action_names(node)) activate(std::string(name));
      if (definition.active_in.empty()) {
        fail(*nodes_[node].key, node,
             "it is never active; give it \"active_in\", or its parent \"actions\"");
      }
    }
  }

  void read_actions(int parent, const Entry& entry) {
    entry.expect_mapping("from states to their actions");
    const NameIndex actions(actions_[parent]);
    for (int i = 0; i < entry.size(); ++i) {
      const std::vector<int> states = states_of(parent).find(entry.keys[i].text);
      if (states.empty())
        fail(entry.keys[i], parent,
             fmt::format("it has no state {}", io::quote(entry.keys[i].text)));
      for (const Entry& item : entry.items[i].each()) {
        const std::string name =
            outline_.substituted(item.scalar("an action"), nodes_[parent].fragment);
        std::vector<int> found = actions.find(outline_.within(nodes_[parent].fragment, name));
        if (found.empty()) found = actions.find(name);
        if (found.empty())
          fail(item, parent, fmt::format("{} is no action among its children", io::quote(name)));
        for (const int action : found) {
          std::vector<int>& active = definitions_[action].active_in;
          active.insert(active.end(), states.begin(), states.end());
        }
      }
    }
  }

  void read_classifier(int node, const Entry& entry) {
    entry.expect_keys({"columns", "prior"});
    Classifier& classifier =
        settings_.classifiers.emplace_back(Classifier{node, columns_in(entry.at("columns"), node)});
    const std::size_t count = classifier.columns.size();
    classifier.prior =
        entry.find("prior") ? numbers_in(entry.at("prior")) : std::vector(count, 1.0 / count);
  }

  static std::vector<int> positions_in(const Entry& list, const NameIndex& index,
                                       std::string_view what) {
    std::vector<int> positions;
    for (const Entry& item : list.each()) {
      const std::vector<int> found = index.find(item.scalar("a name"));
      if (found.empty()) item.fail(fmt::format("{} is no {}", io::quote(item.text), what));
      positions.insert(positions.end(), found.begin(), found.end());
    }
    std::sort(positions.begin(), positions.end());
    positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
    return positions;
  }

  void read_situations(const Entry& entry) {
    entry.expect_mapping("from names to situations");
    if (settings_.target < 0) entry.fail("situations need a \"target\"");
    const NameIndex states(domains_[target_domain_].states);
    const std::string what =
        fmt::format("state of node {}", io::quote(nodes_[settings_.target].name));
    std::optional<NameIndex> fragments;
    for (int i = 0; i < entry.size(); ++i) {
      const Entry& item = entry.items[i];
      const bool detailed = item.is(Entry::Kind::mapping);
      if (detailed) item.expect_keys({"states", "fragments"});
      settings_.situations.push_back(
          {entry.keys[i].text, positions_in(detailed ? item.at("states") : item, states, what)});
      if (item.find("fragments") == nullptr) continue;
      if (!fragments) {
        std::vector<std::pair<std::string_view, int>> names;
        for (const Fragment& fragment : outline_.fragments())
          names.emplace_back(fragment.name, names.size());
        fragments.emplace(std::move(names));
      }
      settings_.situations.back().fragments =
          positions_in(item.at("fragments"), *fragments, "instance of a fragment");
    }
  }

  void read_settings() {
    settings_.fragments = outline_.fragments();
    if (const Entry* name = root_.find("name")) settings_.name = name->scalar("a name");
    if (const Entry* step = root_.find("step_seconds")) settings_.step_seconds = number_in(*step);
    if (const Entry* target = root_.find("target")) {
      const auto found = std::ranges::find(nodes_, target->scalar("a node"), &Outline::Node::name);
      if (found == nodes_.end())
        target->fail(fmt::format("the target {} is no node", io::quote(target->text)));
      settings_.target = static_cast<int>(found - nodes_.begin());
      target_domain_ = domain_of_entry_.at(found->definition);
    }
    if (const Entry* situations = root_.find("situations")) read_situations(*situations);
  }

  const Entry& root_;
  Outline outline_;
  const std::vector<Outline::Node>& nodes_;
  NetworkBuilder builder_;
  NetworkSettings settings_;
  int target_domain_ = 0;
  std::vector<Draft> definitions_;
  NodeLists<Parent> parents_;
  /// As in the builder.
  std::vector<Domain> domains_;
  std::vector<NodeParameters> parameters_;
  std::map<const Entry*, int> domain_of_entry_;
  std::map<int, NameIndex> state_indices_;
  /// By entry, and whether they are those of its key `initial`.
  std::map<std::pair<const Entry*, bool>, Known> known_;
  /// For each parent, the names of its actions.
  std::map<int, std::vector<std::pair<std::string_view, int>>> actions_;
};

}  // namespace

Network read_yaml(const Source& source) {
  const Entry root = system_file::read_document(source);
  if (!root.is(Entry::Kind::mapping))
    root.fail("this is no network in YAML, BIF, XMLBIF or Hugin's format");
  root.expect_keys(
      {"name", "target", "step_seconds", "sets", "shared", "fragments", "nodes", "situations"});
  return YamlReader(root).read();
}

}  // namespace credent::network_file
