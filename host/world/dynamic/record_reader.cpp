#include "host/world/dynamic/record_reader.hpp"

#include <fmt/core.h>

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
  if (has("upgrade")) {
    value.expect_keys({"upgrade", "note"});
    return UpgradeRecord{value.at("upgrade").as_integer()};
  }
  if (has("state")) throw InvalidArgument("a saved state can only be the first line of a replay");
  throw InvalidArgument(
      R"("attributes" is missing; other records have "detections", "view", "relation", "label", )"
      R"("concepts", "learn", "context", "clock" or "intention")");
}

/// Names the ways of saving a log that the parser could only call malformed.
void check_layout(std::string_view line) {
  if (line.starts_with("\xFF\xFE") || line.starts_with("\xFE\xFF")) {
    throw InvalidArgument("the text is UTF-16; save the log as UTF-8");
  }
  if (line.find("}\r{") != std::string_view::npos) {
    throw InvalidArgument("lines end in a carriage return alone; save the log with LF or CRLF");
  }
  line = line.substr(0, line.find_last_not_of(" \t\r\n") + 1);
  if (line == "[" || line == "{" || line.ends_with("},")) {
    throw InvalidArgument(
        "not JSON Lines: a record is one whole object on a line, without an array or commas "
        "around it");
  }
}

}  // namespace

EntityReference read_reference(const JsonValue& value) {
  if (value.is(JsonValue::Kind::string) && !value.text.empty()) return {0, std::string(value.text)};
  if (!value.is(JsonValue::Kind::number) || value.as_integer() < 1) {
    value.fail("expected an entity's name, or a representative's id from 1");
  }
  return {value.as_integer()};
}

WorldRecord parse_record(std::string_view line, const Scheme& scheme) {
  if (line.size() > max_record_bytes) {
    throw InvalidArgument(fmt::format("a record is longer than {} bytes", max_record_bytes));
  }
  if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  check_layout(line);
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
