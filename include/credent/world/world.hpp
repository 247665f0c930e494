#pragma once

// The dynamic world model (Belkin, chapter 3). docs/reference/world-model.md is the manual.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "credent/world/events.hpp"
#include "credent/world/intentions.hpp"
#include "credent/world/records.hpp"
#include "credent/world/scene.hpp"

namespace credent {

/// What a world starts from. All of it is optional.
struct WorldConfig {
  /// The YAML or JSON of a configuration file.
  std::string text = {};
  /// Its path, for messages, and for finding the files that it names.
  std::string path = "configuration";
  /// Files of concepts, in YAML or OWL, besides those that it names.
  std::vector<std::string> concept_files = {};
  /// The file of a network that recognises intentions, instead of the one that it names.
  std::string intention_file = {};
};

/// Throws InvalidArgument if the file cannot be read.
[[nodiscard]] WorldConfig load_world_config(const std::string& path);

/// What one record did.
struct WorldChanges {
  std::vector<WorldEvent> events;
  /// For each observation, its representative; 0 if it was too doubtful to get one.
  std::vector<std::int64_t> representatives;
  /// The people's features and intentions, if a slice began.
  std::vector<IntentionRow> intentions;
  /// Whether its time was too far from the scene's, so that it counted as of the scene's time.
  bool suspect_time = false;
};

/// A scene that follows records. The same records in the same order give the same scene, ids and
/// events, also across `save` and `load`; it reads no clock. The work for an observation does not
/// grow with the scene, and memory is bounded by the scene and the history's limit.
///
/// One thread at a time may use it, except for `parse`.
class World {
 public:
  /// Reads every file that the configuration names. Throws InvalidArgument with file, line and
  /// cause.
  explicit World(const WorldConfig& config = {});
  World(World&& other) noexcept;
  World& operator=(World&& other) noexcept;
  ~World();

  /// One line of a log. Any thread may call this at any time. Throws InvalidArgument with the
  /// cause.
  [[nodiscard]] WorldRecord parse(std::string_view line) const;
  /// The result is valid until the next call. Throws InvalidArgument, and changes nothing, for a
  /// record that does not fit the scene, such as one about an unknown id, or with a position of
  /// another dimension.
  const WorldChanges& apply(const WorldRecord& record);
  const WorldChanges& apply(std::string_view line) { return apply(parse(line)); }

  /// Below `world_version` only if it was loaded so, until an `UpgradeRecord`.
  [[nodiscard]] int version() const;
  [[nodiscard]] WorldStatus status() const;
  /// Queries throw InvalidArgument for a time before the history, or an unknown place or task.
  [[nodiscard]] Scene scene(const SceneQuery& query = {}) const;
  /// Empty if it is not in the scene.
  [[nodiscard]] std::optional<Representative> find(const EntityReference& entity,
                                                   std::optional<double> time = {}) const;
  [[nodiscard]] std::vector<SceneRelation> relations(const RelationQuery& query = {},
                                                     std::optional<double> time = {}) const;
  [[nodiscard]] std::vector<SceneSituation> situations(std::optional<double> time = {}) const;
  /// The Bestimmtheit of those that match, and what to observe next: first the attribute
  /// "existence" of those that need reconfirmation. `task` takes the place of the query's.
  [[nodiscard]] GroupAssessment assess(const SceneQuery& query = {}, int requests = 20,
                                       const Task* task = nullptr) const;
  /// The concepts, added and learned ones too, as JSON.
  [[nodiscard]] std::string concepts_json() const;
  /// The topology, as a JSON array of {"name", "region"}.
  [[nodiscard]] std::string places_json() const;
  /// Null without a network.
  [[nodiscard]] const IntentionBridge* intentions() const;

  /// By how many seconds the records' clock has been set back in all. A time plus this never falls.
  [[nodiscard]] double clock_offset() const;
  /// Lets an earlier state of a world take and tell times by the clock of a later one.
  void set_clock_offset(double seconds);

  /// The exact state, with the configuration and all that it names, so that `load` needs no file.
  /// Equal worlds give equal bytes.
  [[nodiscard]] std::string save() const;
  /// Whether the two would save the same, but for their versions and the rounding of their
  /// networks.
  [[nodiscard]] bool same_as(const World& other) const;
  /// Throws InvalidArgument for other bytes, damaged ones, or a newer version.
  [[nodiscard]] static World load(std::string_view state);

 private:
  struct Parts;
  explicit World(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

/// What `World::save` gave, as a line that may begin a log, without its end:
/// {"format": "credent-world-state", "version": 2, "state": BASE64}
[[nodiscard]] std::string state_line(std::string_view state);
/// Whether a line, of which the first 64 bytes suffice, is one of those.
[[nodiscard]] bool is_state_line(std::string_view line);
/// Throws InvalidArgument, as `World::load` does.
[[nodiscard]] World load_state_line(std::string_view line);

}  // namespace credent
