#include "host/world/meaning/feature_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "credent/core/error.hpp"
#include "credent/intent/sequences.hpp"

namespace credent::meaning {
namespace {

/// "cup" and "sink" for "bring(cup/sink).distance".
std::vector<std::string> fragment_arguments(const std::string& column) {
  std::vector<std::string> arguments;
  bool inside = false;
  for (const char letter : column) {
    if (letter == '(' || letter == ')') inside = letter == '(';
    if (letter == '(' || (inside && letter == '/')) {
      arguments.emplace_back();
    } else if (inside) {
      arguments.back() += letter;
    }
  }
  return arguments;
}

std::optional<FeatureRule> rule_for(const std::string& column, const IntentionOptions& options) {
  const std::string name = column.substr(column.rfind('.') + 1);
  for (const FeatureRule& rule : options.features) {
    if (rule.name == name) return rule;
  }
  const std::vector<std::string>& measures = measure_names();
  // The last one, a relation, needs a rule to name it.
  const auto found = std::find(measures.begin(), measures.end() - 1, name);
  if (found == measures.end() - 1) return std::nullopt;
  return FeatureRule{name, static_cast<FeatureMeasure>(found - measures.begin())};
}

int arguments_needed(const FeatureRule& rule) {
  const auto needs = [](FeatureEnd end) {
    return end == FeatureEnd::second ? 2 : end == FeatureEnd::first ? 1 : 0;
  };
  return std::max(rule.measure == FeatureMeasure::present ? 0 : needs(rule.from),
                  rule.measure == FeatureMeasure::speed ? 0 : needs(rule.to));
}

void check_column(const std::string& name, const FeatureRule& rule, const Domain& domain,
                  int arguments) {
  const bool yes_or_no = rule.measure >= FeatureMeasure::held;
  if (domain.discrete() && !(yes_or_no && domain.size() == 2)) {
    throw InvalidArgument(fmt::format("the network's node \"{}\" must have {}, to suit its feature",
                                      name, yes_or_no ? "the states no and yes" : "no states"));
  }
  if (const int needed = arguments_needed(rule); arguments < needed) {
    throw InvalidArgument(fmt::format(
        "the network's column \"{}\" must be in a fragment that names {}.{}", name,
        needed == 1 ? "an object's type, as in take(cup)" : "two types, as in bring(cup/sink)",
        rule.name));
  }
}

}  // namespace

const std::vector<std::string>& measure_names() {
  static const std::vector<std::string> names = {"distance", "closing_speed", "speed",
                                                 "held",     "present",       "relation"};
  return names;
}

void check_intention_options(const IntentionOptions& options) {
  for (const auto& [name, value] : {std::pair("reach", options.reach),
                                    {"range", options.range},
                                    {"stale", options.stale},
                                    {"step_seconds", options.step_seconds},
                                    {"forget", options.forget}}) {
    if (!(value > 0) || !std::isfinite(value)) {
      throw InvalidArgument(fmt::format("\"{}\" of the intentions must be positive", name));
    }
  }
  for (const FeatureRule& rule : options.features) {
    if ((rule.measure == FeatureMeasure::relation) == rule.relation.empty()) {
      throw InvalidArgument(fmt::format(
          "the feature \"{}\" must name a relation if and only if it measures one", rule.name));
    }
    if (!(rule.within > 0)) {
      throw InvalidArgument(fmt::format("\"within\" of \"{}\" must be positive", rule.name));
    }
  }
}

FeatureLayout lay_out_features(const Network& network, const IntentionOptions& options) {
  FeatureLayout layout;
  std::map<std::string, int> slots;
  const auto slot_of = [&](const std::string& argument) {
    const auto [slot, added] = slots.try_emplace(argument, static_cast<int>(slots.size()));
    if (added) {
      const std::string type = argument.substr(0, argument.find('#'));
      const auto known = std::find(layout.types.begin(), layout.types.end(), type);
      layout.slot_types.push_back(static_cast<int>(known - layout.types.begin()));
      if (known == layout.types.end()) layout.types.push_back(type);
    }
    return slot->second;
  };
  const std::vector<int> offsets = value_offsets(network);
  for (int node = 0; node < network.size(); ++node) {
    if (node == network.target()) continue;
    const Domain& domain = network.domain(node);
    int cell = offsets[node];
    for (const std::string& name : network.columns(node)) {
      const int own_cell = cell++;
      const std::optional<FeatureRule> rule = rule_for(name, options);
      if (!rule) continue;
      const std::vector<std::string> arguments = fragment_arguments(name);
      check_column(name, *rule, domain, static_cast<int>(arguments.size()));
      const int first = arguments.empty() ? -1 : slot_of(arguments[0]);
      const int second = arguments.size() < 2 ? -1 : slot_of(arguments[1]);
      layout.columns.push_back(
          {*rule, own_cell, first, second, domain.find("yes") == 0 || domain.find("true") == 0});
      layout.names.push_back(name);
      layout.states.push_back(domain.states);
    }
  }
  if (layout.columns.empty()) {
    throw InvalidArgument(
        "no column of the network is a feature; name its measured nodes distance, closing_speed, "
        "speed, held or present, or declare them under \"features\"");
  }
  return layout;
}

}  // namespace credent::meaning
