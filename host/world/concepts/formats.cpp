#include "host/world/concepts/formats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "credent/core/error.hpp"
#include "host/filter/system_file/document.hpp"
#include "host/io/cell.hpp"
#include "host/world/belief/formats.hpp"
#include "host/world/concepts/concept_fields.hpp"

namespace credent {
namespace {

constexpr std::string_view concept_kind_words[] = {"class", "individual", "dummy"};

/// The position of the value's text among `words`.
template <class Enum>
Enum chosen_word(const JsonValue& value, std::span<const std::string_view> words) {
  const auto found = std::ranges::find(words, value.as_string());
  if (found != words.end()) return static_cast<Enum>(found - words.begin());
  std::string choice;
  for (const std::string_view word : words) choice += fmt::format(", {}", word);
  value.fail(fmt::format("{} is not among {}", io::quote(value.text), choice.substr(2)));
}

/// One name, or a list of them.
std::vector<std::string> listed_names(const JsonValue& value) {
  if (value.is(JsonValue::Kind::null)) return {};
  if (!value.is(JsonValue::Kind::array)) return {std::string(value.as_string())};
  std::vector<std::string> names;
  for (const JsonValue& item : value.items) names.emplace_back(item.as_string());
  return names;
}

void take_field(const JsonValue& object, std::string_view key, std::string& text) {
  if (const JsonValue* value = object.find(key)) text = value->as_string();
}

void take_field(const JsonValue& object, std::string_view key, double& number) {
  if (const JsonValue* value = object.find(key)) number = value->as_number();
}

void take_field(const JsonValue& object, std::string_view key, std::optional<double>& number) {
  if (const JsonValue* value = object.find(key)) number = value->as_number();
}

void take_field(const JsonValue& object, std::string_view key, int& count) {
  if (const JsonValue* value = object.find(key)) {
    count = static_cast<int>(std::clamp<std::int64_t>(
        value->as_integer(), std::numeric_limits<int>::min(), std::numeric_limits<int>::max()));
  }
}

template <class Enum>
void take_word(const JsonValue& object, std::string_view key, Enum& choice,
               std::initializer_list<std::string_view> words) {
  if (const JsonValue* value = object.find(key)) choice = chosen_word<Enum>(*value, words);
}

ConceptAging read_concept_aging(const JsonValue& value) {
  value.expect_keys({"context", "half_life", "rate"});
  ConceptAging aging;
  take_field(value, "context", aging.context);
  take_field(value, "half_life", aging.half_life);
  take_field(value, "rate", aging.rate);
  return aging;
}

void write_parents(JsonWriter& json, const std::vector<ConceptParent>& parents) {
  std::vector<std::string_view> hierarchies;
  for (const ConceptParent& parent : parents) {
    if (std::ranges::count(hierarchies, parent.hierarchy) > 0) continue;
    hierarchies.emplace_back(parent.hierarchy);
  }
  const bool plain = hierarchies.size() == 1 && hierarchies[0] == default_hierarchy;
  if (!plain) json.begin_object();
  for (const std::string_view hierarchy : hierarchies) {
    if (!plain) json.key(hierarchy);
    json.begin_array();
    for (const ConceptParent& parent : parents) {
      if (parent.hierarchy == hierarchy) json.value(parent.id);
    }
    json.end_array();
  }
  if (!plain) json.end_object();
}

MatchOptions match_options_in(const JsonValue& value) {
  MatchOptions options;
  if (value.is(JsonValue::Kind::null)) return options;
  value.expect_keys({"method", "decision", "hierarchy", "confidence", "unknown_prior",
                     "dummy_prior", "candidates", "tolerance", "type_attribute", "transient",
                     "structure", "value", "structure_weight", "threshold", "losses",
                     "vague_loss"});
  take_word(value, "method", options.method, {"likelihood", "distance"});
  take_word(value, "decision", options.decision, {"map", "minimum_risk"});
  take_word(value, "structure", options.structure, {"tanimoto", "sorensen"});
  take_word(value, "value", options.value, {"kl", "l2", "weak"});
  take_field(value, "hierarchy", options.hierarchy);
  take_field(value, "confidence", options.confidence);
  take_field(value, "unknown_prior", options.unknown_prior);
  take_field(value, "dummy_prior", options.dummy_prior);
  take_field(value, "candidates", options.candidates);
  take_field(value, "tolerance", options.tolerance);
  take_field(value, "type_attribute", options.type_attribute);
  take_field(value, "structure_weight", options.structure_weight);
  take_field(value, "threshold", options.threshold);
  take_field(value, "vague_loss", options.vague_loss);
  if (const JsonValue* names = value.find("transient")) options.transient = listed_names(*names);
  if (const JsonValue* losses = value.find("losses")) {
    for (const JsonValue& rule : losses->as_array()) {
      rule.expect_keys({"decided", "actual", "loss"});
      MatchLoss& added = options.losses.emplace_back();
      take_field(rule, "decided", added.decided);
      take_field(rule, "actual", added.actual);
      added.loss = rule.at("loss").as_number();
    }
  }
  check_match_options(options);
  return options;
}

}  // namespace

void read_concept_fields(const JsonValue& value, const Scheme& scheme, Concept& described) {
  take_field(value, "label", described.label);
  take_field(value, "prior", described.prior);
  if (const JsonValue* kind = value.find("kind")) {
    described.kind = chosen_word<ConceptKind>(*kind, concept_kind_words);
  }
  const auto add_parents = [&](const JsonValue& names, std::string_view hierarchy) {
    for (std::string& name : listed_names(names)) {
      described.parents.push_back({std::move(name), std::string(hierarchy)});
    }
  };
  if (const JsonValue* parents = value.find("is_a")) {
    if (parents->is(JsonValue::Kind::object)) {
      for (const JsonValue& names : parents->items) add_parents(names, names.key);
    } else {
      add_parents(*parents, default_hierarchy);
    }
  }
  if (const JsonValue* attributes = value.find("attributes")) {
    described.attributes = read_attributes(*attributes, scheme);
  }
  if (const JsonValue* traits = value.find("traits")) described.traits = listed_names(*traits);
  if (const JsonValue* aging = value.find("aging")) {
    for (const JsonValue& each :
         aging->is(JsonValue::Kind::array) ? aging->items : std::span(aging, 1)) {
      described.aging.push_back(read_concept_aging(each));
    }
  }
}

std::vector<std::pair<std::string_view, std::string>> concept_fields(const Concept& described) {
  std::vector<std::pair<std::string_view, std::string>> fields;
  const auto field = [&](std::string_view key) {
    return JsonWriter(fields.emplace_back(key, "").second);
  };
  if (!described.label.empty()) field("label").value(described.label);
  if (described.kind != ConceptKind::general) {
    field("kind").value(concept_kind_words[static_cast<int>(described.kind)]);
  }
  if (!described.parents.empty()) {
    JsonWriter json = field("is_a");
    write_parents(json, described.parents);
  }
  if (described.prior) field("prior").value(*described.prior);
  if (!described.traits.empty()) {
    JsonWriter json = field("traits").begin_array();
    for (const std::string& trait : described.traits) json.value(trait);
    json.end_array();
  }
  if (!described.aging.empty()) {
    JsonWriter json = field("aging").begin_array();
    for (const ConceptAging& aging : described.aging) {
      json.begin_object();
      if (!aging.context.empty()) json.field("context", aging.context);
      if (aging.half_life) json.field("half_life", *aging.half_life);
      if (aging.rate) json.field("rate", *aging.rate);
      json.end_object();
    }
    json.end_array();
  }
  return fields;
}

Concept read_concept(const JsonValue& value, const Scheme& scheme) {
  value.expect_keys(
      {"id", "label", "kind", "is_a", "prior", "attributes", "traits", "aging", "module"});
  Concept described;
  described.id = value.at("id").as_string();
  take_field(value, "module", described.module);
  read_concept_fields(value, scheme, described);
  return described;
}

void write_json(JsonWriter& json, const Concept& described) {
  json.begin_object().field("id", described.id);
  for (const auto& [key, text] : concept_fields(described)) json.key(key).raw(text);
  if (!described.attributes.empty()) write_json(json.key("attributes"), described.attributes);
  if (!described.module.empty()) json.field("module", described.module);
  json.end_object();
}

Concept parse_concept(std::string_view json, const Scheme& scheme) {
  return read_concept(JsonParser().parse(json), scheme);
}

std::string format_concept(const Concept& described) {
  std::string text;
  JsonWriter json(text);
  write_json(json, described);
  return text;
}

void write_json(JsonWriter& json, const Match& found) {
  json.begin_object().field("outcome", match_outcome_name(found.outcome)).key("concept");
  found.id.empty() ? json.null() : json.value(found.id);
  json.field("probability", found.probability).field("novelty", found.novelty);
  if (found.risk > 0) json.field("risk", found.risk);
  json.key("candidates").begin_array();
  for (const MatchCandidate& candidate : found.candidates) {
    json.begin_object().field("concept", candidate.id).field("probability", candidate.probability);
    if (candidate.dummy) json.field("dummy", true);
    if (candidate.distance > 0) json.field("distance", candidate.distance);
    json.end_object();
  }
  json.end_array().end_object();
}

std::string format_match(const Match& found) {
  std::string text;
  JsonWriter json(text);
  write_json(json, found);
  return text;
}

MatchOptions read_match_options(const system_file::Entry& entry) {
  MatchOptions options;
  read_as_json(entry, entry, [&](const JsonValue& value) { options = match_options_in(value); });
  return options;
}

MatchOptions parse_match_options(std::string_view text) {
  const system_file::Source source{"matching", system_file::plain_text(text)};
  return read_match_options(system_file::read_document(source));
}

ConceptLearningOptions read_learning_options(const system_file::Entry& entry) {
  ConceptLearningOptions options;
  read_as_json(entry, entry, [&](const JsonValue& value) {
    if (value.is(JsonValue::Kind::null)) return;
    value.expect_keys({"min_examples", "concept_weight", "max_examples", "max_concepts"});
    take_field(value, "min_examples", options.min_examples);
    take_field(value, "concept_weight", options.concept_weight);
    take_field(value, "max_examples", options.max_examples);
    take_field(value, "max_concepts", options.max_concepts);
    (void)ConceptLearner(options);
  });
  return options;
}

void save(StateWriter& state, const Match& found) {
  state.put(found.outcome).put_text(found.id).put(found.probability).put(found.novelty);
  state.put(found.risk).put_count(found.candidates.size());
  for (const MatchCandidate& candidate : found.candidates) {
    state.put_text(candidate.id).put<std::uint8_t>(candidate.dummy ? 1 : 0);
    state.put(candidate.probability).put(candidate.distance);
  }
}

Match load_match(StateReader& state) {
  Match found;
  state.get(found.outcome);
  StateReader::require(found.outcome <= MatchOutcome::unknown);
  found.id = state.get_text();
  state.get(found.probability).get(found.novelty).get(found.risk);
  for (std::size_t left = state.get_count(); left > 0; --left) {
    MatchCandidate& candidate = found.candidates.emplace_back();
    candidate.id = state.get_text();
    candidate.dummy = state.get<std::uint8_t>() != 0;
    state.get(candidate.probability).get(candidate.distance);
  }
  return found;
}

}  // namespace credent
