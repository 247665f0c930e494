#pragma once

// What changes a `World`. A log has one record on each line, as JSON. Times are in seconds.
// Any record may have a "note", which is not read.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "credent/world/concepts.hpp"
#include "credent/world/region.hpp"

namespace credent {

/// A record past one of these is rejected, as is JSON that is nested more than 32 levels deep.
inline constexpr std::size_t max_record_bytes = 4 << 20;
inline constexpr int max_scan_detections = 10'000;
inline constexpr int max_hidden_regions = 256;
inline constexpr std::size_t max_name_bytes = 256;
/// In size. Unix time in milliseconds is beyond it.
inline constexpr double max_record_time = 1e11;
inline constexpr double max_coordinate = 1e9;
/// The distinct attribute names of a whole world.
inline constexpr int max_world_attributes = 256;

/// A representative by its id, which JSON gives as a number, or by the name that observations gave
/// its entity, as a string.
struct EntityReference {
  std::int64_t id = 0;
  std::string name = {};

  [[nodiscard]] bool empty() const { return id == 0 && name.empty(); }
};

/// What a sensor tells of one entity:
///
///     {"attributes": {"position": {"mean": [1, 2], "covariance": [[0.01, 0], [0, 0.01]]},
///                     "colour": {"red": 0.9, "blue": 0.1}},
///      "entity": "left hand", "confidence": 0.8, "moving": true}
///
/// Only "attributes" is needed. "position" and "velocity" have one to three coordinates.
struct EntityObservation {
  Attributes attributes;
  /// Settles the association. A name that is new is given to the representative.
  EntityReference entity = {};
  /// That something is there at all. By default the scan's.
  std::optional<double> confidence = {};
  /// Whether it is of a kind that moves about by itself.
  bool moving = false;
};

/// Observations at one time, of which an entity gives at most one:
///
///     {"time": 1, "detections": [OBSERVATION, ...], "view": REGION, "hidden": [REGION, ...],
///      "detection_probability": 0.9, "clutter": 0.5, "confidence": 0.8, "sensor": "head"}
///
/// It needs "detections" or "view"; a view alone is a look that saw nothing. An observation with
/// a "time" of its own, and perhaps a "sensor", is a record too, and has `single` set.
struct ScanRecord {
  std::vector<EntityObservation> detections;
  /// What is in here, and not hidden, but was not detected, becomes less likely to exist.
  std::optional<SceneRegion> view = {};
  std::vector<SceneRegion> hidden = {};
  /// The next three default to this sensor's in the configuration.
  std::string sensor = {};
  std::optional<double> detection_probability = {};
  /// False detections in a scan, per unit of area or volume.
  std::optional<double> clutter = {};
  std::optional<double> confidence = {};
  bool single = false;
};

/// {"time": 1, "relation": "part_of", "subject": ENTITY, "object": ENTITY, "probability": 1}
struct RelationRecord {
  std::string type;
  EntityReference subject;
  EntityReference object;
  double probability = 1;
};

/// {"label": "Anna's cup", "entity": ENTITY, "type": "Cup"}, with "label" or "type" or both. An
/// empty one takes the earlier one back. A type that is no concept yet is learned from the entity.
struct LabelRecord {
  EntityReference entity;
  std::optional<std::string> label = {};
  std::optional<std::string> type = {};
};

/// {"concepts": {"Cup": {"is_a": "Vessel", ...}}, "module": "crockery"}, or with the text of a
/// concept file as a string. With "module" they replace that module. Otherwise they join the module
/// "added", and replace those of it that have their ids.
struct ConceptsRecord {
  /// Its name may be empty.
  ConceptModule module;
};

/// {"learn": true} learns concepts from the representatives that match none.
struct LearnRecord {};

/// {"time": 1, "context": "night"} chooses among the rules for aging. Empty is no context.
struct ContextRecord {
  std::string name;
};

/// {"time": 1, "clock": "tick"} lets time pass. With "set", it does so however far the jump.
struct ClockRecord {
  bool set = false;
};

/// {"time": 1, "intention": "drink", "at": [x, y, z]} is the true intention of the person nearest
/// to that point, for training. It affects no belief.
struct IntentionRecord {
  std::string state;
  Eigen::Vector3d position = Eigen::Vector3d::Zero();
};

/// Of the saved state, and of the rules by which a world takes records. A loaded world keeps its
/// version, so that the records after it lead to the ids that they first led to.
inline constexpr int world_version = 2;

/// {"upgrade": 2} has a world of an earlier version go on by the rules of that one.
struct UpgradeRecord {
  std::int64_t version = world_version;
};

struct WorldRecord {
  /// Scans and clock records need it. Others default to the scene's time.
  std::optional<double> time;
  std::variant<ScanRecord, RelationRecord, LabelRecord, ConceptsRecord, LearnRecord, ContextRecord,
               ClockRecord, IntentionRecord, UpgradeRecord>
      content;
};

}  // namespace credent
