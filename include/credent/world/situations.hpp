#pragma once

// Situations: named conclusions about an entity and its surroundings, from declared rules.
// docs/reference/knowledge.md describes them.

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "credent/world/relations.hpp"
#include "credent/world/scene_view.hpp"

namespace credent {

/// A statement about one entity, which has a probability. Statements count as independent.
struct SituationCondition {
  enum class Kind : std::uint8_t {
    /// All of `conditions` hold, at least one does, or none does.
    all,
    any,
    none,
    /// It is of the type `name`.
    type,
    /// Its attribute `name` has `value`.
    value,
    /// Number `index` of its attribute `name` lies between `low` and `high`.
    range,
    /// Its speed lies between `low` and `high`.
    speed,
    /// It has the relation `name` to between `low` and `high` entities that meet all `conditions`.
    objects,
    /// Likewise, so many have that relation to it.
    subjects,
    /// It has been in the situation `name`, which is declared earlier, for `low` seconds or more.
    during,
    /// Its situation `name` ended between `low` and `high` seconds ago.
    after,
  };

  Kind kind = Kind::all;
  std::string name = {};
  std::string value = {};
  int index = 0;
  double low = 0;
  double high = std::numeric_limits<double>::infinity();
  std::vector<SituationCondition> conditions = {};
};

struct SituationRule {
  std::string name;
  /// The type of the entities that can be in it. Empty: any.
  std::string subject = {};
  SituationCondition when = {};
  /// It begins at this probability, and ends below the other. A wide gap prevents flicker.
  double begin = 0.7;
  double end = 0.3;
  /// Seconds for which the probability must stay there before it begins, and before it ends.
  double delay = 0;
  double linger = 0;
  /// What is expected to begin next, as counts to which experience adds.
  std::vector<std::pair<std::string, double>> next = {};
};

struct NextSituation {
  std::string name;
  double probability = 0;
  /// The mean time from one beginning to the other; NaN if that was never seen.
  double seconds = 0;
};

struct SceneSituation {
  std::string name;
  std::int64_t subject = 0;
  /// The related entities that make it hold, ascending; at most 64.
  std::vector<std::int64_t> participants;
  double probability = 0;
  /// When it began.
  double since = 0;
  /// What may begin next for its subject, the likeliest first.
  std::vector<NextSituation> next;
};

struct SituationChange {
  /// Otherwise it ended.
  bool begun = true;
  double time = 0;
  SceneSituation situation;
};

/// Keeps the situations of a scene. Only the subjects that a change can reach through a rule's
/// relations are looked at again.
class SituationEngine {
 public:
  /// Throws InvalidArgument, naming the rule, for an unsound one.
  explicit SituationEngine(std::vector<SituationRule> rules = {});
  SituationEngine(SituationEngine&&) noexcept;
  SituationEngine& operator=(SituationEngine&&) noexcept;
  ~SituationEngine();

  /// Follows the scene to `time`, which never falls. `touched` is what `RelationStore::update`
  /// returned. Time alone can begin and end situations, so call it even if that is empty.
  std::vector<SituationChange> update(const SceneView& scene, const RelationStore& relations,
                                      double time, std::span<const std::int64_t> touched);

  /// Those that hold, by rule and subject.
  [[nodiscard]] std::vector<SceneSituation> current() const;
  /// What may begin after the one that last began for `subject`, even if that has ended.
  [[nodiscard]] std::vector<NextSituation> predict(std::int64_t subject) const;

  /// The exact state, as bytes. `load` needs the same rules, and throws InvalidArgument for
  /// others.
  [[nodiscard]] std::string save() const;
  void load(std::string_view state);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace credent
