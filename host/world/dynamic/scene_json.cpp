// Events, queries and their answers as JSON.

#include <array>

#include "credent/world/events.hpp"
#include "credent/world/scene.hpp"
#include "host/world/belief/formats.hpp"
#include "host/world/dynamic/record_reader.hpp"
#include "host/world/dynamic/region_json.hpp"

namespace credent {
namespace {

void text_or_null(JsonWriter& json, std::string_view key, std::string_view text) {
  text.empty() ? json.key(key).null() : json.field(key, text);
}

void write_ids(JsonWriter& json, std::string_view key, const std::vector<std::int64_t>& ids) {
  json.key(key).begin_array();
  for (const std::int64_t id : ids) json.value(id);
  json.end_array();
}

void write_item(JsonWriter& json, const Representative& r) {
  constexpr std::array statuses = {"tentative", "confirmed", "needs_reconfirmation"};
  json.begin_object().field("id", r.id);
  text_or_null(json, "entity", r.entity);
  text_or_null(json, "label", r.label);
  json.field("status", statuses[static_cast<int>(r.status)]).field("existence", r.existence);
  json.field("first_seen", r.first_seen).field("last_seen", r.last_seen);
  json.field("observations", r.observations).field("moving", r.moving);
  text_or_null(json, "place", r.place);
  text_or_null(json, "type", r.type);
  json.key("types").begin_object();
  for (const LabelShare& type : r.types) json.field(type.label, type.probability);
  json.end_object().field("bestimmtheit", r.bestimmtheit);
  write_json(json.key("attributes"), r.attributes);
  write_json(json.key("inferred"), r.inferred);
  if (!r.parts.empty()) write_ids(json, "parts", r.parts);
  if (r.assembly) {
    json.key("assembly").begin_object();
    json.field("centre", std::span<const double>(r.assembly->position.data(), 3));
    json.field("size", std::span<const double>(r.assembly->size.data(), 3)).end_object();
  }
  json.end_object();
}

void write_item(JsonWriter& json, const SceneRelation& r) {
  json.begin_object().field("type", r.type).field("network", r.network);
  json.field("subject", r.subject).field("object", r.object).field("probability", r.probability);
  json.field("time", r.time).field("derived", r.derived).end_object();
}

void write_item(JsonWriter& json, const SceneSituation& s) {
  json.begin_object().field("name", s.name).field("subject", s.subject);
  write_ids(json, "participants", s.participants);
  json.field("probability", s.probability).field("since", s.since).key("next").begin_array();
  for (const NextSituation& next : s.next) {
    json.begin_object().field("name", next.name).field("probability", next.probability);
    json.field("seconds", next.seconds).end_object();
  }
  json.end_array().end_object();
}

template <class T>
void write_item(JsonWriter& json, const std::vector<T>& items) {
  json.begin_array();
  for (const T& item : items) write_item(json, item);
  json.end_array();
}

template <class T>
std::string item_text(const T& item) {
  std::string text;
  JsonWriter json(text);
  write_item(json, item);
  return text;
}

}  // namespace

std::string_view event_kind_name(WorldEventKind kind) {
  constexpr std::array<std::string_view, 7> names = {
      "created", "updated",         "classified",     "needs_reconfirmation",
      "deleted", "situation_begun", "situation_ended"};
  return names[static_cast<int>(kind)];
}

void append_json(std::string& text, const WorldEvent& event) {
  JsonWriter json(text);
  json.begin_object().field("id", event.id).field("event", event_kind_name(event.kind));
  json.field("time", event.time).field("representative", event.representative);
  switch (event.kind) {
    case WorldEventKind::classified:
      text_or_null(json, "type", event.name);
      json.field("probability", event.probability);
      break;
    case WorldEventKind::situation_begun:
    case WorldEventKind::situation_ended:
      json.field("situation", event.name).field("probability", event.probability);
      write_ids(json, "participants", event.participants);
      break;
    default:
      json.field("existence", event.probability);
      if (event.dimension > 0) {
        json.field("position", std::span<const double>(event.position.data(), event.dimension));
      }
      if (!event.name.empty()) json.field("intention", event.name);
  }
  if (!event.cause.empty()) json.field("cause", event.cause);
  if (event.into != 0) json.field("into", event.into);
  json.end_object();
}

std::string format_json(const Representative& representative) { return item_text(representative); }
std::string format_json(const std::vector<SceneRelation>& relations) {
  return item_text(relations);
}
std::string format_json(const std::vector<SceneSituation>& situations) {
  return item_text(situations);
}

std::string format_json(const Scene& scene) {
  std::string text;
  JsonWriter json(text);
  json.begin_object().field("time", scene.time).field("last_event", scene.last_event);
  write_item(json.field("count", scene.count).key("representatives"), scene.representatives);
  write_item(json.key("relations"), scene.relations);
  write_item(json.key("situations"), scene.situations);
  json.end_object();
  return text;
}

std::string format_json(const WorldStatus& status) {
  constexpr double absent = std::numeric_limits<double>::quiet_NaN();
  std::string text;
  JsonWriter json(text);
  json.begin_object().field("time", status.time.value_or(absent));
  json.field("history_from", status.history_from.value_or(absent)).field("records", status.records);
  json.field("observations", status.observations).field("suspect_times", status.suspect_times);
  json.field("last_event", status.last_event).field("representatives", status.representatives);
  json.field("tentative", status.tentative).field("concepts", status.concepts);
  text_or_null(json.field("dimension", status.dimension), "context", status.context);
  json.end_object();
  return text;
}

std::string format_json(const GroupAssessment& assessment) {
  std::string text;
  JsonWriter json(text);
  write_json(json, assessment);
  return text;
}

SceneQuery parse_scene_query(std::string_view json) {
  JsonParser parser;
  const JsonValue& root = parser.parse(json);
  root.expect_keys({"time", "entity", "label", "type", "region", "place", "relation", "subject",
                    "object", "level", "attributes", "task", "tentative", "after", "limit"});
  SceneQuery query;
  for (const JsonValue& member : root.items) {
    if (member.is(JsonValue::Kind::null)) continue;
    const std::string_view key = member.key;
    if (key == "time") query.time = member.as_number();
    if (key == "entity") query.entity = dynamic::read_reference(member);
    if (key == "label") query.label = member.as_string();
    if (key == "type") query.type = member.as_string();
    if (key == "region") query.region = dynamic::read_region(member);
    if (key == "place") query.place = member.as_string();
    if (key == "relation") query.relation = member.as_string();
    if (key == "subject") query.subject = dynamic::read_reference(member);
    if (key == "object") query.object = dynamic::read_reference(member);
    if (key == "level") query.level = std::clamp<std::int64_t>(member.as_integer(), -1, 1 << 30);
    if (key == "task") query.task = member.as_string();
    if (key == "tentative") query.tentative = member.as_boolean();
    if (key == "after") query.after = member.as_integer();
    if (key == "limit") query.limit = member.as_integer();
    if (key != "attributes") continue;
    for (const JsonValue& name : member.as_array()) query.attributes.emplace_back(name.as_string());
  }
  return query;
}

}  // namespace credent
