#include "credent/world/scene_rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "credent/core/error.hpp"
#include "host/filter/system_file/document.hpp"
#include "host/intent/files/yaml_parameters.hpp"
#include "host/world/meaning/conditions.hpp"
#include "host/world/meaning/feature_columns.hpp"

namespace credent {
namespace meaning {
namespace {

using network_file::number_in;
using system_file::Entry;

constexpr std::size_t max_rules_bytes = 64 << 20;

void take(const Entry& entry, std::string_view key, double& number) {
  if (const Entry* value = entry.find(key)) number = number_in(*value);
}

void take(const Entry& entry, std::string_view key, std::string& text) {
  if (const Entry* value = entry.find(key)) text = value->scalar("a name");
}

void take(const Entry& entry, std::string_view key, bool& flag) {
  if (entry.find(key) != nullptr) flag = network_file::flag_in(entry, key);
}

/// `names` are those of the enumeration, in its order.
template <class Choice>
void take(const Entry& entry, std::string_view key, const std::vector<std::string>& names,
          Choice& choice) {
  if (const Entry* value = entry.find(key)) {
    choice = static_cast<Choice>(value->position_in(names, fmt::format("the choices for {}", key)));
  }
}

/// Gives what `check` throws the place of `entry`.
template <class Check>
void check_at(const Entry& entry, Check check) {
  try {
    check();
  } catch (const InvalidArgument& error) {
    entry.fail(error.what());
  }
}

RelationType read_relation_type(const Entry& name, const Entry& entry) {
  entry.expect_keys({"network", "geometry", "distance", "subject", "object", "symmetric", "unique",
                     "fuse", "lifetime"});
  RelationType type{.name = name.text};
  take(entry, "network", type.network);
  take(entry, "geometry", {"none", "near", "on", "above", "inside"}, type.geometry);
  take(entry, "subject", type.subject);
  take(entry, "object", type.object);
  take(entry, "unique", type.unique);
  if (type.geometry == RelationGeometry::near) {
    type.distance = 0.5;
    type.symmetric = type.subject == type.object && !type.unique && type.name != part_of_relation;
  }
  take(entry, "distance", type.distance);
  take(entry, "symmetric", type.symmetric);
  take(entry, "fuse", type.fuse);
  take(entry, "lifetime", type.lifetime);
  check_at(name, [&] { return RelationStore({type}); });
  return type;
}

SituationCondition read_condition(const Entry& entry);

std::vector<SituationCondition> read_conditions(const Entry& entry) {
  std::vector<SituationCondition> conditions;
  for (const Entry& item : entry.each()) conditions.push_back(read_condition(item));
  return conditions;
}

void read_limits(const Entry& entry, SituationCondition& condition) {
  if (entry.find("above") == nullptr && entry.find("below") == nullptr) {
    entry.fail(R"(expected "above" or "below", or for a categorical attribute "is")");
  }
  condition.low = -never;
  take(entry, "above", condition.low);
  take(entry, "below", condition.high);
}

SituationCondition read_attribute_condition(const Entry& entry) {
  SituationCondition condition{.kind = SituationCondition::Kind::value};
  take(entry, "attribute", condition.name);
  if (entry.find("is") != nullptr) {
    entry.expect_keys({"attribute", "is"});
    take(entry, "is", condition.value);
    return condition;
  }
  entry.expect_keys({"attribute", "index", "above", "below"});
  condition.kind = SituationCondition::Kind::range;
  double index = 0;
  take(entry, "index", index);
  if (!(index >= 0 && index < 1e6) || index != std::floor(index)) {
    entry.at("index").fail("expected a whole number from 0");
  }
  condition.index = static_cast<int>(index);
  read_limits(entry, condition);
  return condition;
}

SituationCondition read_relation_condition(const Entry& entry) {
  entry.expect_keys({"relation", "to", "from", "at_least", "at_most"});
  const Entry* to = entry.find("to");
  const Entry* from = entry.find("from");
  if (to != nullptr && from != nullptr) entry.fail(R"(give "to" or "from", not both)");
  SituationCondition condition{.kind = from != nullptr ? SituationCondition::Kind::subjects
                                                       : SituationCondition::Kind::objects};
  take(entry, "relation", condition.name);
  if (const Entry* other = from != nullptr ? from : to) {
    condition.conditions = read_conditions(*other);
  }
  condition.low = entry.find("at_most") != nullptr ? 0 : 1;
  take(entry, "at_least", condition.low);
  take(entry, "at_most", condition.high);
  return condition;
}

SituationCondition read_condition(const Entry& entry) {
  using Kind = SituationCondition::Kind;
  if (entry.is(Entry::Kind::scalar)) return {.kind = Kind::type, .name = entry.text};
  if (entry.is(Entry::Kind::list)) return {.conditions = read_conditions(entry)};
  entry.expect_mapping("a condition");
  if (entry.find("attribute") != nullptr) return read_attribute_condition(entry);
  if (entry.find("relation") != nullptr) return read_relation_condition(entry);
  for (const auto& [key, kind] : {std::pair("during", Kind::during), {"after", Kind::after}}) {
    if (entry.find(key) == nullptr) continue;
    entry.expect_keys({key, "for", "within"});
    SituationCondition condition{.kind = kind};
    take(entry, key, condition.name);
    take(entry, "for", condition.low);
    take(entry, "within", condition.high);
    return condition;
  }
  entry.expect_keys(
      {"type", "attribute", "speed", "relation", "during", "after", "all", "any", "not"});
  if (entry.size() != 1) entry.fail("expected one condition; put several in a list");
  const std::string& key = entry.keys[0].text;
  const Entry& value = entry.items[0];
  if (key == "type") return {.kind = Kind::type, .name = value.scalar("a type")};
  if (key == "speed") {
    value.expect_keys({"above", "below"});
    SituationCondition condition{.kind = Kind::speed};
    read_limits(value, condition);
    return condition;
  }
  const Kind kind = key == "all" ? Kind::all : key == "any" ? Kind::any : Kind::none;
  return {.kind = kind, .conditions = read_conditions(value)};
}

SituationRule read_situation_rule(const Entry& name, const Entry& entry) {
  entry.expect_keys({"subject", "when", "begin", "end", "delay", "linger", "next"});
  SituationRule rule{.name = name.text, .when = {.conditions = read_conditions(entry.at("when"))}};
  take(entry, "subject", rule.subject);
  take(entry, "begin", rule.begin);
  rule.end = std::min(rule.end, rule.begin / 2);
  take(entry, "end", rule.end);
  take(entry, "delay", rule.delay);
  take(entry, "linger", rule.linger);
  const Entry* next = entry.find("next");
  if (next != nullptr && next->is(Entry::Kind::mapping)) {
    for (int i = 0; i < next->size(); ++i) {
      rule.next.emplace_back(next->keys[i].text, number_in(next->items[i]));
    }
  } else if (next != nullptr) {
    for (const Entry& item : next->each()) rule.next.emplace_back(item.scalar("a situation"), 1);
  }
  return rule;
}

FeatureRule read_feature_rule(const Entry& name, const Entry& entry) {
  const std::vector<std::string> ends = {"hand", "person", "first", "second"};
  entry.expect_keys({"measure", "from", "to", "within", "relation"});
  FeatureRule rule{.name = name.text};
  const Entry* measure = entry.find("measure");
  rule.measure =
      entry.find("relation") != nullptr && measure == nullptr
          ? FeatureMeasure::relation
          : static_cast<FeatureMeasure>((measure != nullptr ? *measure : name)
                                            .position_in(measure_names(), "the measures"));
  take(entry, "from", ends, rule.from);
  take(entry, "to", ends, rule.to);
  take(entry, "within", rule.within);
  take(entry, "relation", rule.relation);
  return rule;
}

/// The keys and values of a mapping that may be absent.
template <class Visit>
void each_member(const Entry& parent, std::string_view key, Visit visit) {
  const Entry* section = parent.find(key);
  if (section == nullptr) return;
  section->expect_mapping(fmt::format("{} by name", key));
  for (int i = 0; i < section->size(); ++i) visit(section->keys[i], section->items[i]);
}

IntentionOptions read_intention_options(const Entry& entry) {
  entry.expect_keys({"network", "person", "hand", "reach", "range", "stale", "step_seconds",
                     "forget", "features"});
  IntentionOptions options;
  take(entry, "person", options.person);
  take(entry, "hand", options.hand);
  take(entry, "reach", options.reach);
  take(entry, "range", options.range);
  take(entry, "stale", options.stale);
  take(entry, "step_seconds", options.step_seconds);
  take(entry, "forget", options.forget);
  each_member(entry, "features", [&](const Entry& name, const Entry& value) {
    options.features.push_back(read_feature_rule(name, value));
  });
  check_at(entry, [&] { check_intention_options(options); });
  return options;
}

}  // namespace
}  // namespace meaning

SceneRules parse_scene_rules(const std::string& text, const std::string& source) {
  using system_file::Entry;
  SceneRules rules;
  if (text.empty()) return rules;
  const system_file::Source file{source, system_file::plain_text(text, meaning::max_rules_bytes),
                                 meaning::max_rules_bytes};
  const Entry root = system_file::read_document(file);
  root.expect_mapping("the sections of a configuration");
  meaning::each_member(root, "relations", [&](const Entry& name, const Entry& value) {
    rules.relations.push_back(meaning::read_relation_type(name, value));
  });
  meaning::each_member(root, "situations", [&](const Entry& name, const Entry& value) {
    rules.situations.push_back(meaning::read_situation_rule(name, value));
  });
  std::size_t position = 0;
  meaning::each_member(root, "situations", [&](const Entry& name, const Entry&) {
    meaning::check_at(name, [&] { meaning::check_situation_rule(rules.situations, position++); });
  });
  if (const Entry* intentions = root.find("intentions")) {
    rules.intentions = meaning::read_intention_options(*intentions);
  }
  return rules;
}

}  // namespace credent
