#include "host/world/dynamic/record_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "credent/core/error.hpp"
#include "host/world/belief/formats.hpp"
#include "host/world/dynamic/region_json.hpp"

namespace credent::dynamic {
namespace {

/// A member that is null counts as absent.
const JsonValue* given_member(const JsonValue& object, std::string_view key) {
  const JsonValue* member = object.find(key);
  return member == nullptr || member->is(JsonValue::Kind::null) ? nullptr : member;
}

std::optional<double> given_number(const JsonValue& object, std::string_view key) {
  const JsonValue* member = given_member(object, key);
  return member != nullptr ? std::optional(member->as_number()) : std::nullopt;
}

std::optional<std::string> given_text(const JsonValue& object, std::string_view key) {
  const JsonValue* member = given_member(object, key);
  return member != nullptr ? std::optional<std::string>(member->as_string()) : std::nullopt;
}

EntityObservation read_observation(const JsonValue& value, const Scheme& scheme) {
  EntityObservation observation{read_attributes(value.at("attributes"), scheme)};
  if (const JsonValue* entity = given_member(value, "entity")) {
    observation.entity = read_reference(*entity);
  }
  observation.confidence = given_number(value, "confidence");
  if (const JsonValue* moving = given_member(value, "moving")) {
    observation.moving = moving->as_boolean();
  }
  return observation;
}

ScanRecord read_single(const JsonValue& value, const Scheme& scheme) {
  value.expect_keys({"time", "attributes", "entity", "confidence", "moving", "sensor", "note"});
  ScanRecord scan;
  scan.detections.push_back(read_observation(value, scheme));
  scan.sensor = given_text(value, "sensor").value_or("");
  scan.single = true;
  return scan;
}

ScanRecord read_scan(const JsonValue& value, const Scheme& scheme) {
  value.expect_keys({"time", "detections", "view", "hidden", "detection_probability", "clutter",
                     "confidence", "sensor", "note"});
  ScanRecord scan;
  if (const JsonValue* detections = given_member(value, "detections")) {
    scan.detections.reserve(detections->as_array().size());
    for (const JsonValue& detection : detections->items) {
      try {
        detection.expect_keys({"attributes", "entity", "confidence", "moving", "note"});
        scan.detections.push_back(read_observation(detection, scheme));
      } catch (const InvalidArgument& error) {
        throw InvalidArgument(
            fmt::format("detection {}: {}", scan.detections.size() + 1, error.what()));
      }
    }
  }
  if (const JsonValue* view = given_member(value, "view")) scan.view = read_region(*view);
  if (const JsonValue* hidden = given_member(value, "hidden")) {
    for (const JsonValue& region : hidden->as_array()) scan.hidden.push_back(read_region(region));
  }
  scan.sensor = given_text(value, "sensor").value_or("");
  scan.detection_probability = given_number(value, "detection_probability");
  scan.clutter = given_number(value, "clutter");
  scan.confidence = given_number(value, "confidence");
  return scan;
}

ConceptsRecord read_added_concepts(const JsonValue& value, const Scheme& scheme) {
  value.expect_keys({"time", "concepts", "module", "note"});
  const JsonValue& concepts = value.at("concepts");
  std::string text(concepts.text);
  if (!concepts.is(JsonValue::Kind::string)) {
    JsonWriter(text).begin_object().field("concepts", concepts).end_object();
  }
  ConceptsRecord record{parse_concepts(text, scheme)};
  record.module.name = given_text(value, "module").value_or("");
  return record;
}

decltype(WorldRecord::content) read_content(const JsonValue& value, const Scheme& scheme) {
  const auto has = [&](std::string_view key) { return value.find(key) != nullptr; };
  if (has("attributes")) return read_single(value, scheme);
  if (has("detections") || has("view")) return read_scan(value, scheme);
  if (has("relation")) {
    value.expect_keys({"time", "relation", "subject", "object", "probability", "note"});
    return RelationRecord{std::string(value.at("relation").as_string()),
                          read_reference(value.at("subject")), read_reference(value.at("object")),
                          given_number(value, "probability").value_or(1)};
  }
  if (has("label") || has("type")) {
    value.expect_keys({"time", "label", "type", "entity", "note"});
    return LabelRecord{read_reference(value.at("entity")), given_text(value, "label"),
                       given_text(value, "type")};
  }
  if (has("concepts")) return read_added_concepts(value, scheme);
  if (has("learn")) {
    value.expect_keys({"time", "learn", "note"});
    if (!value.at("learn").as_boolean()) value.at("learn").fail("expected true");
    return LearnRecord{};
  }
  if (has("context")) {
    value.expect_keys({"time", "context", "note"});
    return ContextRecord{given_text(value, "context").value_or("")};
  }
  if (has("clock")) {
    value.expect_keys({"time", "clock", "note"});
    const std::string_view word = value.at("clock").as_string();
    if (word != "tick" && word != "set") value.at("clock").fail(R"(expected "tick" or "set")");
    return ClockRecord{word == "set"};
  }
  if (has("intention")) {
    value.expect_keys({"time", "intention", "at", "note"});
    IntentionRecord record{given_text(value, "intention").value_or("")};
    const Eigen::VectorXd at = read_point(value.at("at"));
    record.position.head(at.size()) = at;
    return record;
  }
  if (has("state")) throw InvalidArgument("a saved state can only be the first line of a replay");
  throw InvalidArgument(
      R"("attributes" is missing; other records have "detections", "view", "relation", "label", )"
      R"("concepts", "learn", "context", "clock" or "intention")");
}

void check_probability(std::string_view key, std::optional<double> value) {
  if (value && !(*value >= 0 && *value <= 1)) {
    throw InvalidArgument(fmt::format("\"{}\": {} is not a probability from 0 to 1", key, *value));
  }
}

void check_name(std::string_view key, std::string_view name) {
  if (name.size() > max_name_bytes) {
    throw InvalidArgument(fmt::format("\"{}\" is longer than {} bytes", key, max_name_bytes));
  }
}

void check_coordinates(std::string_view name, const Belief& belief) {
  if (belief.dimension() < 1 || belief.dimension() > 3) {
    throw InvalidArgument(fmt::format("\"{}\" needs one to three coordinates", name));
  }
  const auto within = [](const auto& mean, const auto& covariance) {
    return mean.cwiseAbs().maxCoeff() <= max_coordinate &&
           covariance.diagonal().maxCoeff() <= max_coordinate * max_coordinate;
  };
  if (belief.kind() == BeliefKind::gaussian ? !within(belief.mean(0), belief.covariance(0))
                                            : !within(belief.mean(), belief.covariance())) {
    throw InvalidArgument(
        fmt::format("\"{}\" has a coordinate or deviation above {:g}", name, max_coordinate));
  }
}

void check_observation(const EntityObservation& observation) {
  const Attributes& attributes = observation.attributes;
  if (attributes.empty() && observation.entity.empty()) {
    throw InvalidArgument(R"(an observation needs an attribute, or an "entity")");
  }
  for (std::size_t i = 0; i < attributes.size(); ++i) {
    check_name("attribute name", attributes[i].name);
    if (attributes[i].belief.blank() || (i > 0 && attributes[i - 1].name >= attributes[i].name)) {
      throw InvalidArgument("attributes must be sorted by name, distinct and not blank");
    }
  }
  check_name("entity", observation.entity.name);
  check_probability("confidence", observation.confidence);
  const Belief* position = find_attribute(attributes, position_attribute);
  if (position != nullptr) check_coordinates(position_attribute, *position);
  if (const Belief* velocity = find_attribute(attributes, velocity_attribute)) {
    check_coordinates(velocity_attribute, *velocity);
    if (position == nullptr || position->dimension() != velocity->dimension()) {
      throw InvalidArgument(R"("velocity" needs a "position" with as many coordinates)");
    }
  }
}

void check_scan(const ScanRecord& scan) {
  if (scan.detections.size() > max_scan_detections || scan.hidden.size() > max_hidden_regions) {
    throw InvalidArgument(fmt::format("a scan has at most {} detections and {} hidden regions",
                                      max_scan_detections, max_hidden_regions));
  }
  check_name("sensor", scan.sensor);
  check_probability("detection_probability", scan.detection_probability);
  check_probability("confidence", scan.confidence);
  if (scan.clutter && !(*scan.clutter >= 0 && *scan.clutter <= 1e30)) {
    throw InvalidArgument(R"("clutter" is a density, from 0 to 1e30)");
  }
  std::ranges::for_each(scan.detections, check_observation);
}

}  // namespace

EntityReference read_reference(const JsonValue& value) {
  if (value.is(JsonValue::Kind::string) && !value.text.empty()) return {0, std::string(value.text)};
  if (!value.is(JsonValue::Kind::number) || value.as_integer() < 1) {
    value.fail("expected an entity's name, or a representative's id from 1");
  }
  return {value.as_integer()};
}

void check_record(const WorldRecord& record) {
  const auto* scan = std::get_if<ScanRecord>(&record.content);
  if (!record.time && (scan != nullptr || std::holds_alternative<ClockRecord>(record.content))) {
    throw InvalidArgument(R"("time" is missing; give it in seconds)");
  }
  if (record.time && !(std::abs(*record.time) <= max_record_time)) {
    throw InvalidArgument(fmt::format(R"("time": {} is beyond {:g}; give it in seconds)",
                                      *record.time, max_record_time));
  }
  if (scan != nullptr) {
    check_scan(*scan);
  } else if (const auto* relation = std::get_if<RelationRecord>(&record.content)) {
    if (relation->type.empty()) throw InvalidArgument(R"("relation" is empty)");
    check_name("relation", relation->type);
    check_name("subject", relation->subject.name);
    check_name("object", relation->object.name);
    check_probability("probability", relation->probability);
  } else if (const auto* label = std::get_if<LabelRecord>(&record.content)) {
    if (!label->label && !label->type) throw InvalidArgument(R"(give a "label" or a "type")");
    check_name("entity", label->entity.name);
    check_name("label", label->label.value_or(""));
    check_name("type", label->type.value_or(""));
  } else if (const auto* context = std::get_if<ContextRecord>(&record.content)) {
    check_name("context", context->name);
  } else if (const auto* concepts = std::get_if<ConceptsRecord>(&record.content)) {
    check_name("module", concepts->module.name);
  }
}

WorldRecord parse_record(std::string_view line, const Scheme& scheme) {
  if (line.size() > max_record_bytes) {
    throw InvalidArgument(fmt::format("a record is longer than {} bytes", max_record_bytes));
  }
  if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  if (line.find("}\r{") != std::string_view::npos) {
    throw InvalidArgument("lines end in a carriage return alone; save the log with LF or CRLF");
  }
  // A thread keeps its parser's memory, so a long line gets another.
  thread_local JsonParser kept;
  std::optional<JsonParser> passing;
  const JsonValue& value = (line.size() > 1 << 16 ? passing.emplace() : kept).parse(line);
  if (!value.is(JsonValue::Kind::object)) {
    throw InvalidArgument("a record is one JSON object, on a line of its own");
  }
  WorldRecord record{given_number(value, "time"), read_content(value, scheme)};
  check_record(record);
  return record;
}

}  // namespace credent::dynamic
