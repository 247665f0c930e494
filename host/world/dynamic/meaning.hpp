#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "host/world/dynamic/history.hpp"
#include "host/world/dynamic/knowledge.hpp"

namespace credent::dynamic {

/// Relations, situations and intentions over the population, and their past.
class Meaning final : private SceneView {
 public:
  struct Changes {
    std::vector<SituationChange> situations;
    std::vector<IntentionRow> intentions;
  };

  /// All must last. Throws InvalidArgument for unsound rules or an unsuitable network.
  Meaning(const Settings& settings, const Population& population, const Knowledge& knowledge,
          History& history);

  [[nodiscard]] const IntentionBridge* bridge() const { return bridge_ ? &*bridge_ : nullptr; }

  /// Each throws InvalidArgument and changes nothing, as the store and the bridge do.
  void relate(const SceneRelation& relation);
  void label(const IntentionRecord& truth);

  /// For one that came, went or changed.
  void note(std::int64_t id) {
    if (active_) changed_.push_back(id);
  }
  void merge(std::int64_t from, std::int64_t into);
  /// Follows what was noted.
  [[nodiscard]] Changes update(double now);

  /// At an earlier time, only those that were more likely than not are known.
  [[nodiscard]] std::vector<SceneRelation> relations(const RelationQuery& query,
                                                     std::optional<double> earlier) const;
  [[nodiscard]] std::vector<SceneSituation> situations(std::optional<double> earlier) const;
  void add_parts(Representative& whole) const;
  [[nodiscard]] bool symmetric(std::string_view type) const;

  void save(StateWriter& state) const;
  void load(StateReader& state);

 private:
  [[nodiscard]] bool contains(std::int64_t id) const override { return member(id) != nullptr; }
  [[nodiscard]] std::optional<Placement> placement(std::int64_t id) const override;
  [[nodiscard]] double is_a(std::int64_t id, std::string_view type) const override;
  [[nodiscard]] double probability_of(std::int64_t id, std::string_view attribute,
                                      std::string_view value) const override;
  [[nodiscard]] double probability_between(std::int64_t id, std::string_view attribute, int index,
                                           double low, double high) const override;

  [[nodiscard]] const Hypothesis* member(std::int64_t id) const;
  void record_relations(std::int64_t subject, double now);

  const Settings* settings_;
  const Population* population_;
  const Knowledge* knowledge_;
  History* history_;
  RelationStore relations_;
  SituationEngine situations_;
  std::optional<IntentionBridge> bridge_;
  /// Whether there is any rule or relation to follow.
  bool active_ = false;
  std::vector<std::int64_t> changed_;
  /// Each subject's relations as of when one last began or ended, for the history.
  std::map<std::int64_t, std::vector<SceneRelation>> held_;
};

}  // namespace credent::dynamic
