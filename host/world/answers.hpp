#pragma once

// The fields of a world's events and answers. `Writer` is a `JsonWriter`, or something with its
// members that builds another language's values, and for which `write_json` takes `Attributes`.

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "credent/world/events.hpp"
#include "credent/world/scene.hpp"
#include "host/world/belief/formats.hpp"

namespace credent {

inline std::string_view status_name(RepresentativeStatus status) {
  constexpr std::array<std::string_view, 3> names = {"tentative", "confirmed",
                                                     "needs_reconfirmation"};
  return names[static_cast<int>(status)];
}

template <class Writer>
void text_or_null(Writer& json, std::string_view key, std::string_view text) {
  text.empty() ? json.key(key).null() : json.field(key, text);
}

template <class Writer>
void write_ids(Writer& json, std::string_view key, const std::vector<std::int64_t>& ids) {
  json.key(key).begin_array();
  for (const std::int64_t id : ids) json.value(id);
  json.end_array();
}

template <class Writer>
void write_item(Writer& json, const Representative& r) {
  json.begin_object().field("id", r.id);
  text_or_null(json, "entity", r.entity);
  text_or_null(json, "label", r.label);
  json.field("status", status_name(r.status)).field("existence", r.existence);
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

template <class Writer>
void write_item(Writer& json, const SceneRelation& r) {
  json.begin_object().field("type", r.type).field("network", r.network);
  json.field("subject", r.subject).field("object", r.object).field("probability", r.probability);
  json.field("time", r.time).field("derived", r.derived).end_object();
}

template <class Writer>
void write_item(Writer& json, const SceneSituation& s) {
  json.begin_object().field("name", s.name).field("subject", s.subject);
  write_ids(json, "participants", s.participants);
  json.field("probability", s.probability).field("since", s.since).key("next").begin_array();
  for (const NextSituation& next : s.next) {
    json.begin_object().field("name", next.name).field("probability", next.probability);
    json.field("seconds", next.seconds).end_object();
  }
  json.end_array().end_object();
}

template <class Writer>
void write_item(Writer& json, const WorldEvent& event) {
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

template <class Writer, class T>
void write_item(Writer& json, const std::vector<T>& items) {
  json.begin_array();
  for (const T& item : items) write_item(json, item);
  json.end_array();
}

template <class Writer>
void write_item(Writer& json, const Scene& scene) {
  json.begin_object().field("time", scene.time).field("last_event", scene.last_event);
  write_item(json.field("count", scene.count).key("representatives"), scene.representatives);
  write_item(json.key("relations"), scene.relations);
  write_item(json.key("situations"), scene.situations);
  json.end_object();
}

template <class Writer>
void write_scores(Writer& json, double bestimmtheit, double entropy, bool sufficient) {
  json.field("bestimmtheit", bestimmtheit)
      .field("entropy", entropy)
      .field("sufficient", sufficient);
}

template <class Writer>
void write_members(Writer& json, const RepresentativeAssessment& assessment) {
  write_scores(json, assessment.bestimmtheit, assessment.entropy, assessment.sufficient);
  json.key("attributes").begin_object();
  for (const AttributeAssessment& part : assessment.attributes) {
    json.key(part.attribute).begin_object().field("bestimmtheit", part.bestimmtheit);
    json.field("entropy", part.entropy).field("max_entropy", part.max_entropy);
    json.field("information", part.information).field("weight", part.weight);
    json.field("minimum", part.minimum).field("observed", part.observed).end_object();
  }
  json.end_object();
}

template <class Writer>
void write_item(Writer& json, const GroupAssessment& assessment) {
  write_scores(json.begin_object(), assessment.bestimmtheit, assessment.entropy,
               assessment.sufficient);
  json.key("representatives").begin_array();
  for (const GroupMember& member : assessment.members) {
    json.begin_object().field("id", member.id).field("weight", member.weight);
    write_members(json, member.assessment);
    json.end_object();
  }
  json.end_array().key("next").begin_array();
  for (const ObservationRequest& request : assessment.next) {
    json.begin_object().field("id", request.id);
    json.field("attribute", std::string_view(request.attribute));
    json.field("bestimmtheit", request.bestimmtheit).field("shortfall", request.shortfall);
    json.field("gain", request.gain).end_object();
  }
  json.end_array().end_object();
}

}  // namespace credent
