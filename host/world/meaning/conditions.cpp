#include "host/world/meaning/conditions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "credent/core/error.hpp"
#include "host/world/meaning/placement_grid.hpp"

namespace credent::meaning {
namespace {

using ConditionKind = SituationCondition::Kind;

constexpr int max_condition_depth = 16;
constexpr double max_counted = 1000;

bool counts_relations(const SituationCondition& condition) {
  return condition.kind == ConditionKind::objects || condition.kind == ConditionKind::subjects;
}

struct RuleChecker {
  const std::vector<SituationRule>& rules;
  std::size_t position;

  void require(bool sound, std::string_view cause) const {
    if (sound) return;
    throw InvalidArgument(fmt::format("the situation \"{}\" {}", rules[position].name, cause));
  }

  std::size_t position_of(const std::string& name) const {
    const auto found = std::find_if(rules.begin(), rules.end(),
                                    [&](const SituationRule& rule) { return rule.name == name; });
    require(found != rules.end(), fmt::format("mentions \"{}\", which is no situation", name));
    return static_cast<std::size_t>(found - rules.begin());
  }

  void check(const SituationCondition& condition, int depth) const {
    require(depth <= max_condition_depth,
            fmt::format("has conditions more than {} deep", max_condition_depth));
    require(condition.low <= condition.high, "has a lower limit above its upper one");
    require(condition.index >= 0, "has a negative index");
    if (counts_relations(condition)) {
      for (const double count : {condition.low, condition.high == never ? 0 : condition.high}) {
        require(count >= 0 && count <= max_counted && count == std::floor(count),
                fmt::format("must count relations in whole numbers up to {}", max_counted));
      }
    }
    if (condition.kind == ConditionKind::after) position_of(condition.name);
    if (condition.kind == ConditionKind::during) {
      require(position_of(condition.name) < position,
              fmt::format("must be declared after \"{}\", on which it depends", condition.name));
    }
    for (const SituationCondition& inner : condition.conditions) check(inner, depth + 1);
  }
};

}  // namespace

double ConditionJudge::probability(const SituationCondition& condition, std::int64_t id) {
  const std::size_t before = participants.size();
  const double result = std::clamp(of_kind(condition, id), 0.0, 1.0);
  if (result < 0.5 || condition.kind == ConditionKind::none) participants.resize(before);
  return result;
}

double ConditionJudge::of_kind(const SituationCondition& condition, std::int64_t id) {
  switch (condition.kind) {
    case ConditionKind::all:
      return of_all(condition, id);
    case ConditionKind::any:
    case ConditionKind::none: {
      double none = 1;
      for (const SituationCondition& inner : condition.conditions) {
        none *= 1 - probability(inner, id);
      }
      return condition.kind == ConditionKind::none ? none : 1 - none;
    }
    case ConditionKind::type:
      return scene.is_a(id, condition.name);
    case ConditionKind::value:
      return scene.probability_of(id, condition.name, condition.value);
    case ConditionKind::range:
      return scene.probability_between(id, condition.name, condition.index, condition.low,
                                       condition.high);
    case ConditionKind::speed: {
      const std::optional<Placement> placement = scene.placement(id);
      if (!placement) return 0;
      const double speed = placement->velocity.norm();
      return speed >= condition.low && speed <= condition.high ? 1 : 0;
    }
    case ConditionKind::objects:
    case ConditionKind::subjects:
      return of_count(condition, id);
    case ConditionKind::during:
      return of_age(condition, history(condition.name, id).since);
    case ConditionKind::after:
      return of_age(condition, history(condition.name, id).ended);
  }
  return 0;
}

double ConditionJudge::of_all(const SituationCondition& condition, std::int64_t id) {
  double all = 1;
  for (const SituationCondition& inner : condition.conditions) {
    all *= probability(inner, id);
    if (all == 0) break;
  }
  return all;
}

double ConditionJudge::of_count(const SituationCondition& condition, std::int64_t id) {
  const bool limited = condition.high != never;
  // The distribution of the count. The last entry stands for so many or more.
  std::vector<double> counts(
      static_cast<std::size_t>(limited ? condition.high + 1 : condition.low) + 1);
  counts[0] = 1;
  for (const RelatedEntity& other : condition.kind == ConditionKind::objects
                                        ? relations.objects(condition.name, id)
                                        : relations.subjects(condition.name, id)) {
    const std::size_t before = participants.size();
    const double p = other.probability * of_all(condition, other.id);
    if (p >= 0.5) {
      participants.push_back(other.id);
    } else {
      participants.resize(before);
    }
    for (std::size_t count = counts.size() - 1; count > 0; --count) {
      counts[count] += p * counts[count - 1];
      counts[count - 1] *= 1 - p;
    }
  }
  return std::accumulate(counts.begin() + static_cast<int>(condition.low),
                         counts.end() - (limited ? 1 : 0), 0.0);
}

double ConditionJudge::of_age(const SituationCondition& condition, std::optional<double> start) {
  if (!start) return 0;
  const double from = *start + condition.low;
  const double until = *start + condition.high;
  if (time >= until) return 0;
  wake = std::min(wake, time < from ? from : until);
  return time < from ? 0 : 1;
}

void reach_back(const SituationCondition& condition, const RelationStore& relations,
                const std::vector<std::int64_t>& touched, std::vector<std::int64_t>& ids) {
  if (!counts_relations(condition)) {
    for (const SituationCondition& inner : condition.conditions) {
      reach_back(inner, relations, touched, ids);
    }
    return;
  }
  if (condition.conditions.empty()) return;
  std::vector<std::int64_t> ends = touched;
  for (const SituationCondition& inner : condition.conditions) {
    reach_back(inner, relations, touched, ends);
  }
  sort_ids(ends);
  for (const std::int64_t end : ends) {
    for (const RelatedEntity& start : condition.kind == ConditionKind::objects
                                          ? relations.subjects(condition.name, end)
                                          : relations.objects(condition.name, end)) {
      ids.push_back(start.id);
    }
  }
}

void check_situation_rule(const std::vector<SituationRule>& rules, std::size_t position) {
  const RuleChecker checker{rules, position};
  const SituationRule& rule = rules[position];
  checker.require(!rule.name.empty(), "needs a name");
  checker.require(checker.position_of(rule.name) == position, "is declared twice");
  checker.require(rule.end > 0 && rule.end <= rule.begin && rule.begin <= 1,
                  "needs thresholds with 0 < end <= begin <= 1");
  checker.require(rule.delay >= 0 && rule.linger >= 0, "cannot wait for a negative time");
  checker.check(rule.when, 0);
  for (const auto& [name, count] : rule.next) {
    checker.position_of(name);
    checker.require(count > 0 && std::isfinite(count), "needs positive counts for what is next");
  }
}

}  // namespace credent::meaning
