// Schemes, tasks and assessments as JSON.

#include <fmt/core.h>

#include <algorithm>

#include "host/io/cell.hpp"
#include "host/world/answers.hpp"
#include "host/world/belief/formats.hpp"

namespace credent {
namespace {

/// A number counts as a list of one.
std::vector<double> scheme_numbers(const JsonValue& value) {
  if (!value.is(JsonValue::Kind::array)) return {value.as_number()};
  std::vector<double> numbers;
  for (const JsonValue& item : value.items) numbers.push_back(item.as_number());
  return numbers;
}

void read_range(const JsonValue& value, AttributeScheme& scheme) {
  const bool nested = !value.items.empty() && value.items.front().is(JsonValue::Kind::array);
  for (const JsonValue& pair : nested ? value.items : std::span(&value, 1)) {
    if (!pair.is(JsonValue::Kind::array) || pair.items.size() != 2) {
      pair.fail("expected [lower, upper], or one such pair for each dimension");
    }
    scheme.lower.push_back(pair.items[0].as_number());
    scheme.upper.push_back(pair.items[1].as_number());
  }
}

}  // namespace

AttributeScheme read_attribute_scheme(const JsonValue& value) {
  AttributeScheme scheme;
  if (value.is(JsonValue::Kind::null)) return scheme;
  value.expect_keys({"unit", "range", "quantum", "deviation", "process_noise", "labels",
                     "change_rate", "error_rate", "max_labels", "max_components", "max_particles"});
  for (const JsonValue& member : value.items) {
    const auto count = [&] {
      return static_cast<int>(std::clamp<std::int64_t>(member.as_integer(), -1e9, 1e9));
    };
    if (member.key == "unit") scheme.unit = label_text(member);
    if (member.key == "range") read_range(member, scheme);
    if (member.key == "quantum") scheme.quantum = scheme_numbers(member);
    if (member.key == "deviation") scheme.deviation = scheme_numbers(member);
    if (member.key == "process_noise") scheme.process_noise = scheme_numbers(member);
    if (member.key == "change_rate") scheme.change_rate = member.as_number();
    if (member.key == "error_rate") scheme.error_rate = member.as_number();
    if (member.key == "max_labels") scheme.max_labels = count();
    if (member.key == "max_components") scheme.max_components = count();
    if (member.key == "max_particles") scheme.max_particles = count();
    if (member.key == "labels") {
      for (const JsonValue& label : member.as_array()) scheme.labels.push_back(label_text(label));
    }
  }
  if (value.find("max_labels") == nullptr) {
    scheme.max_labels = std::clamp<int>(scheme.labels.size(), scheme.max_labels, max_belief_labels);
  }
  check_scheme(scheme);
  return scheme;
}

Scheme read_scheme(const JsonValue& value) {
  Scheme scheme;
  for (const JsonValue& member : value.as_object()) {
    try {
      scheme.attributes.emplace(member.key, read_attribute_scheme(member));
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(
          fmt::format("the scheme of {}: {}", io::quote(member.key), error.what()));
    }
  }
  return scheme;
}

void write_json(JsonWriter& json, const Scheme& scheme) {
  const auto list = [&](std::string_view key, std::span<const double> numbers) {
    if (!numbers.empty()) json.key(key).value(numbers);
  };
  json.begin_object();
  for (const auto& [name, part] : scheme.attributes) {
    json.key(name).begin_object();
    if (!part.unit.empty()) json.key("unit").value(std::string_view(part.unit));
    if (!part.lower.empty()) {
      json.key("range").begin_array();
      for (std::size_t i = 0; i < part.lower.size(); ++i) {
        json.begin_array().value(part.lower[i]).value(part.upper[i]).end_array();
      }
      json.end_array();
    }
    list("quantum", part.quantum);
    list("deviation", part.deviation);
    list("process_noise", part.process_noise);
    if (!part.labels.empty()) {
      json.key("labels").begin_array();
      for (const std::string_view label : part.labels) json.value(label);
      json.end_array();
    }
    json.field("change_rate", part.change_rate).field("error_rate", part.error_rate);
    json.field("max_labels", part.max_labels).field("max_components", part.max_components);
    json.field("max_particles", part.max_particles).end_object();
  }
  json.end_object();
}

Task read_task(const JsonValue& value) {
  Task task;
  if (value.is(JsonValue::Kind::null)) return task;
  value.expect_keys({"attributes", "threshold"});
  if (const JsonValue* threshold = value.find("threshold")) task.threshold = threshold->as_number();
  if (const JsonValue* demands = value.find("attributes")) {
    const bool names = demands->is(JsonValue::Kind::array);
    for (const JsonValue& item : names ? demands->items : demands->as_object()) {
      AttributeDemand demand{std::string(names ? item.as_string() : item.key)};
      if (item.is(JsonValue::Kind::object)) {
        item.expect_keys({"weight", "minimum"});
        if (const JsonValue* weight = item.find("weight")) demand.weight = weight->as_number();
        if (const JsonValue* minimum = item.find("minimum")) demand.minimum = minimum->as_number();
      } else if (!names && !item.is(JsonValue::Kind::null)) {
        demand.weight = item.as_number();
      }
      task.demands.push_back(std::move(demand));
    }
    if (task.demands.size() > max_attributes) {
      demands->fail(fmt::format("a task names at most {} attributes", max_attributes));
    }
  }
  check_task(task);
  return task;
}

void write_json(JsonWriter& json, const Task& task) {
  json.begin_object().key("attributes").begin_object();
  for (const auto& [attribute, weight, minimum] : task.demands) {
    json.key(attribute).begin_object().field("weight", weight).field("minimum", minimum);
    json.end_object();
  }
  json.end_object().field("threshold", task.threshold).end_object();
}

void write_json(JsonWriter& json, const RepresentativeAssessment& assessment) {
  write_members(json.begin_object(), assessment);
  json.end_object();
}

void write_json(JsonWriter& json, const GroupAssessment& assessment) {
  write_item(json, assessment);
}

}  // namespace credent
