#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "host/world/dynamic/history.hpp"
#include "host/world/dynamic/knowledge.hpp"
#include "host/world/dynamic/meaning.hpp"
#include "host/world/dynamic/pairing.hpp"
#include "host/world/dynamic/scene_clock.hpp"

namespace credent::dynamic {

/// The state of a `World`, and all that changes it. Its parts point at each other.
class DynamicModel {
 public:
  explicit DynamicModel(Settings settings, int version = world_version);
  DynamicModel(const DynamicModel&) = delete;
  DynamicModel& operator=(const DynamicModel&) = delete;

  const WorldChanges& apply(const WorldRecord& record);

  [[nodiscard]] int version() const { return version_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const SceneClock& clock() const { return clock_; }
  void set_clock_offset(double seconds) { clock_.set_offset(seconds); }
  [[nodiscard]] const Population& population() const { return population_; }
  [[nodiscard]] const Knowledge& knowledge() const { return knowledge_; }
  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] const Meaning& meaning() const { return meaning_; }
  [[nodiscard]] WorldStatus status() const;

  /// Without the settings.
  void save(StateWriter& state) const;
  void load(StateReader& state);

 private:
  /// What all observations of an attribute must have in common.
  struct AttributeShape {
    bool labelled = false;
    int dimension = 0;
  };
  using Shapes = std::map<std::string, AttributeShape, std::less<>>;

  // model.cpp: a record in two steps. `admit` may refuse it, and then has changed nothing.
  void admit(const WorldRecord& record, double time);
  void admit_scan(const ScanRecord& scan);
  void admit_shape(const Attribute& attribute, Shapes& added) const;
  [[nodiscard]] Hypothesis& member(const EntityReference& entity);
  void carry_out(const WorldRecord& record, double time);
  void relabel(const LabelRecord& label);
  void reconsider_all(bool rematch, bool offer);
  void learn();
  void follow_meaning();

  // observing.cpp: scans.
  void observe(const ScanRecord& scan, double time);
  void bind_named(Sighting& sighting);
  /// Returns the id of its hypothesis, or 0.
  std::int64_t absorb(const Sighting& sighting, const Look& look);
  void raise_existence(Hypothesis& hypothesis, const Sighting& sighting, const Look& look,
                       double confidence) const;
  /// Looks for other hypotheses of the same entity, and announces what is left.
  void conclude(std::int64_t id, bool single);
  void update_position(Hypothesis& hypothesis, const Sighting& sighting);
  void update_attributes(Hypothesis& hypothesis, const Sighting& sighting);
  void note_neighbours();
  void miss_the_rest(const Look& look);
  /// For one on the move that a look did not see, and that a mobile neighbour may be carrying.
  void carry_along(Hypothesis& hypothesis, double time);

  // identity.cpp: two hypotheses that are one entity. The calls may remove any hypothesis.
  void merge_if_duplicates(std::int64_t seen, std::int64_t other);
  /// Whether it was merged, and so announced.
  bool recognise(Hypothesis& young);
  /// Whether it was merged with one that has appeared since it was last seen.
  bool look_for_successor(std::int64_t id);
  [[nodiscard]] bool lost(const Hypothesis& hypothesis, double time) const;
  /// The odds that `young` is `old`, against its being new.
  [[nodiscard]] double return_odds(const Hypothesis& old, const Hypothesis& young) const;
  /// Whether a late sighting is of one that later looks have deleted.
  [[nodiscard]] bool gone_since(const Sighting& sighting) const;
  /// With `moved`, the entity is where the one seen last is.
  Hypothesis& merge(Hypothesis& a, Hypothesis& b, bool moved);

  // trails.cpp: the hypotheses that an undeclared mover leaves behind. These tell whether they were
  // merged, and so announced.
  bool follow_trail(Hypothesis& newest);
  bool follow_slow_trail(Hypothesis& newest);

  // lifecycle.cpp: thresholds, types, events and the history.
  void settle_suspects(double time);
  void pass_time(double until);
  /// For one whose existence has fallen.
  void cross_thresholds(Hypothesis& hypothesis, std::string_view cause, bool at_least_one);
  /// For one whose existence has risen. `cause` is for its event.
  void announce(Hypothesis& hypothesis, std::string_view cause);
  void remove(Hypothesis& hypothesis, std::string_view cause, std::int64_t into = 0);
  /// Follows its match with its type and what depends on that.
  void classify(Hypothesis& hypothesis);
  /// The same, after matching it afresh if that is due.
  void match_and_classify(Hypothesis& hypothesis);
  /// Before a change. Unless it is `notable`, one entry in an interval is enough.
  void record_past(Hypothesis& hypothesis, bool notable = false);
  WorldEvent& emit(WorldEventKind kind, const Hypothesis& hypothesis, std::string_view cause = {});

  /// A change of the ids or events that records lead to needs a new one, since stores replay them.
  int version_;
  Settings settings_;
  SceneClock clock_;
  Population population_{settings_};
  Knowledge knowledge_{settings_};
  History history_{settings_.history};
  Meaning meaning_{settings_, population_, knowledge_, history_};
  Pairing pairing_{settings_, population_};

  Shapes shapes_;
  std::string context_;
  /// The scene's time, or that of the crossing being dealt with.
  double now_ = 0;
  double first_time_ = 0;
  std::int64_t records_ = 0;
  std::int64_t observations_ = 0;
  std::int64_t suspect_times_ = 0;
  std::int64_t last_event_ = 0;
  std::int64_t in_scene_ = 0;
  /// Those observed by the suspect records in a row.
  std::vector<std::int64_t> unsettled_;

  // Of the record at hand.
  WorldChanges changes_;
  std::vector<Sighting> sightings_;
  std::vector<std::pair<std::int64_t, std::int64_t>> neighbours_;
  std::vector<SpatialIndex::Found> found_;
  std::vector<std::int64_t> ids_;
};

}  // namespace credent::dynamic
