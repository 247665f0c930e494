#pragma once

// The conditions of situations: how likely they are, and which changes can affect them.

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "credent/world/situations.hpp"

namespace credent::meaning {

inline constexpr double never = std::numeric_limits<double>::infinity();

/// An entity's past in one situation.
struct SituationTimes {
  /// Set while it holds.
  std::optional<double> since;
  std::optional<double> ended;
};

/// Judges conditions at one time.
struct ConditionJudge {
  const SceneView& scene;
  const RelationStore& relations;
  const std::function<SituationTimes(const std::string& situation, std::int64_t id)>& history;
  double time = 0;

  /// The related entities that make the conditions hold.
  std::vector<std::int64_t> participants = {};
  /// When time alone may next change the result.
  double wake = never;

  [[nodiscard]] double probability(const SituationCondition& condition, std::int64_t id);

 private:
  [[nodiscard]] double of_kind(const SituationCondition& condition, std::int64_t id);
  [[nodiscard]] double of_all(const SituationCondition& condition, std::int64_t id);
  [[nodiscard]] double of_count(const SituationCondition& condition, std::int64_t id);
  [[nodiscard]] double of_age(const SituationCondition& condition, std::optional<double> start);
};

/// Appends the entities for which `condition` follows relations to one of `touched`. May repeat.
void reach_back(const SituationCondition& condition, const RelationStore& relations,
                const std::vector<std::int64_t>& touched, std::vector<std::int64_t>& ids);

/// Throws InvalidArgument, naming the rule, if that at `position` is unsound.
void check_situation_rule(const std::vector<SituationRule>& rules, std::size_t position);

}  // namespace credent::meaning
