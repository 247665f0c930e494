// Events, queries and their answers as JSON.

#include <array>

#include "credent/world/events.hpp"
#include "credent/world/scene.hpp"
#include "host/world/answers.hpp"
#include "host/world/dynamic/record_reader.hpp"
#include "host/world/dynamic/region_json.hpp"

namespace credent {
namespace {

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
  write_item(json, event);
}

std::string format_json(const Representative& representative) { return item_text(representative); }
std::string format_json(const std::vector<SceneRelation>& relations) {
  return item_text(relations);
}
std::string format_json(const std::vector<SceneSituation>& situations) {
  return item_text(situations);
}

std::string format_json(const Scene& scene) { return item_text(scene); }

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

std::string format_json(const GroupAssessment& assessment) { return item_text(assessment); }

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
