#pragma once

// What can be asked of a `World`, and the answers as values and as JSON.

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "credent/world/assessment.hpp"
#include "credent/world/records.hpp"
#include "credent/world/situations.hpp"

namespace credent {

enum class RepresentativeStatus : std::uint8_t {
  /// It has not reached the creation threshold, and is no part of the scene yet.
  tentative,
  confirmed,
  needs_reconfirmation
};

/// A hypothesis about one entity, at the time asked for. In JSON, where empty text is null:
///
///     {"id": 3, "entity": "left hand", "label": null, "status": "confirmed", "existence": 0.96,
///      "first_seen": 1, "last_seen": 2.5, "observations": 14, "moving": 0.02, "place": "kitchen",
///      "type": "Cup", "types": {"Cup": 0.9, "Bowl": 0.06}, "bestimmtheit": 0.61,
///      "attributes": {"position": BELIEF, "velocity": BELIEF, "colour": BELIEF},
///      "inferred": {"mass": BELIEF}}
struct Representative {
  std::int64_t id = 0;
  std::string entity;
  std::string label;
  RepresentativeStatus status = RepresentativeStatus::confirmed;
  double existence = 0;
  double first_seen = 0;
  double last_seen = 0;
  std::int64_t observations = 0;
  /// The probability that it was in motion when last seen.
  double moving = 0;
  /// The first of the topology's places that holds it.
  std::string place;
  /// The concept that was decided on; empty if unknown.
  std::string type;
  /// The likeliest concepts, by falling probability. The rest is that of an unknown kind.
  std::vector<LabelShare> types;
  /// For the query's task.
  double bestimmtheit = 0;
  /// "position" is always a continuous belief, and "velocity" is there while it moves.
  Attributes attributes;
  /// What was never observed, but follows from its concepts.
  Attributes inferred;
  /// Only for a whole, and not at an earlier time: its parts, their parts and so on, and the box
  /// around them all. In JSON "parts": [ID, ...] and "assembly": {"centre": [...], "size": [...]}.
  std::vector<std::int64_t> parts = {};
  std::optional<Placement> assembly = {};
};

/// Empty fields match everything. `parse_scene_query` reads an object with these names.
struct SceneQuery {
  /// An earlier time within the history, or a later one, for a prediction.
  std::optional<double> time = {};
  EntityReference entity = {};
  std::string label = {};
  /// More likely than not of this type or a more special one.
  std::string type = {};
  std::optional<SceneRegion> region = {};
  std::string place = {};
  /// Those that have this relation to `object`, or that `subject` has it to; with neither, all of
  /// its subjects.
  std::string relation = {};
  EntityReference subject = {};
  EntityReference object = {};
  /// The level of abstraction: show each as its concept at most this far below the most general
  /// one, with its position and that concept's attributes. At 0 all are just something, somewhere.
  std::optional<int> level = {};
  /// Show only these attributes.
  std::vector<std::string> attributes = {};
  /// One of the configuration's tasks, for Bestimmtheit. By default the one named "default".
  std::string task = {};
  bool tentative = false;
  /// For pages: only ids above `after`, and at most `limit` of them.
  std::int64_t after = 0;
  std::int64_t limit = std::numeric_limits<std::int64_t>::max();
};

/// Throws InvalidArgument.
[[nodiscard]] SceneQuery parse_scene_query(std::string_view json);

/// {"time": 12.5, "last_event": 40, "count": 3, "representatives": [...], "relations": [...],
///  "situations": [...]}
struct Scene {
  double time = 0;
  /// The id of the world's latest event, after which to follow the events.
  std::int64_t last_event = 0;
  /// How many match the query, whatever the page.
  std::int64_t count = 0;
  /// By ascending id.
  std::vector<Representative> representatives;
  /// Those more likely than not that involve one of the representatives.
  std::vector<SceneRelation> relations;
  std::vector<SceneSituation> situations;
};

/// In JSON under the same names.
struct WorldStatus {
  /// Null before the first record that has a time.
  std::optional<double> time;
  /// The earliest time that a query may ask for.
  std::optional<double> history_from;
  /// Ever accepted. Each detection of a scan is an observation.
  std::int64_t records = 0;
  std::int64_t observations = 0;
  /// Records whose time was too far from the scene's to be believed.
  std::int64_t suspect_times = 0;
  std::int64_t last_event = 0;
  std::int64_t representatives = 0;
  std::int64_t tentative = 0;
  std::int64_t concepts = 0;
  /// Of positions; 0 before the first.
  int dimension = 0;
  std::string context;
};

/// Each is one line of JSON.
[[nodiscard]] std::string format_json(const Representative& representative);
[[nodiscard]] std::string format_json(const Scene& scene);
[[nodiscard]] std::string format_json(const WorldStatus& status);
/// An array of {"type", "network", "subject", "object", "probability", "time", "derived"}.
[[nodiscard]] std::string format_json(const std::vector<SceneRelation>& relations);
/// An array of {"name", "subject", "participants", "probability", "since", "next": [{"name",
/// "probability", "seconds"}]}.
[[nodiscard]] std::string format_json(const std::vector<SceneSituation>& situations);
/// {"bestimmtheit", "entropy", "sufficient", "representatives": [{"id", "bestimmtheit",
/// "attributes": {NAME: {"bestimmtheit", ...}}, ...}], "next": [{"id", "attribute", ...}]}
[[nodiscard]] std::string format_json(const GroupAssessment& assessment);

}  // namespace credent
