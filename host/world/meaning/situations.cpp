#include "credent/world/situations.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "host/world/meaning/conditions.hpp"
#include "host/world/meaning/placement_grid.hpp"
#include "host/world/state_bytes.hpp"

namespace credent {

using meaning::never;

struct SituationEngine::State {
  static constexpr std::size_t max_participants = 64;

  /// One entity under one rule. Times that do not apply are `never`.
  struct Case {
    double since = never;
    double ended = never;
    /// From when the probability has been across the threshold.
    double crossed = never;
    double wake = never;
    double probability = 0;
    std::vector<std::int64_t> participants;
  };
  /// How often one situation followed another.
  struct Succession {
    double declared = 0;
    double seen = 0;
    double seconds = 0;
  };
  struct Slot {
    std::map<std::int64_t, Case> cases;
    std::set<std::pair<double, std::int64_t>> alarms;
    /// By the position of the rule that follows.
    std::map<std::uint32_t, Succession> next;
  };
  struct Beginning {
    std::uint32_t rule = 0;
    double time = 0;
  };

  std::vector<SituationRule> rules;
  std::map<std::string, std::uint32_t> positions;
  std::vector<Slot> slots;
  std::map<std::int64_t, Beginning> latest;
  /// Subjects whose situations changed in the last update, which earlier rules have yet to see.
  std::vector<std::int64_t> echo;

  [[nodiscard]] std::vector<NextSituation> predict(std::uint32_t rule) const {
    std::vector<NextSituation> next;
    double total = 0;
    for (const auto& [to, counts] : slots[rule].next) {
      if (to == rule && counts.declared == 0) continue;  // what recurs does not follow itself
      total += counts.declared + counts.seen;
      next.push_back({rules[to].name, counts.declared + counts.seen,
                      counts.seen > 0 ? counts.seconds / counts.seen : std::nan("")});
    }
    for (NextSituation& one : next) one.probability /= total;
    std::stable_sort(next.begin(), next.end(),
                     [](const auto& a, const auto& b) { return a.probability > b.probability; });
    return next;
  }

  [[nodiscard]] SceneSituation describe(std::uint32_t rule, std::int64_t id,
                                        const Case& own) const {
    return {rules[rule].name, id, own.participants, own.probability, own.since, predict(rule)};
  }

  [[nodiscard]] meaning::SituationTimes history(const std::string& name, std::int64_t id) const {
    const auto& cases = slots[positions.at(name)].cases;
    meaning::SituationTimes times;
    if (const auto found = cases.find(id); found != cases.end()) {
      if (found->second.since != never) times.since = found->second.since;
      if (found->second.ended != never) times.ended = found->second.ended;
    }
    return times;
  }

  void note_beginning(std::uint32_t rule, std::int64_t id, double time) {
    const auto [before, first] = latest.try_emplace(id);
    if (!first) {
      Succession& counts = slots[before->second.rule].next[rule];
      counts.seen += 1;
      counts.seconds += time - before->second.time;
    }
    before->second = {rule, time};
  }

  void judge(std::uint32_t position, std::int64_t id, meaning::ConditionJudge judge,
             std::vector<SituationChange>& changes) {
    const SituationRule& rule = rules[position];
    Slot& slot = slots[position];
    const bool present = judge.scene.contains(id);
    double p = !present ? 0 : rule.subject.empty() ? 1 : judge.scene.is_a(id, rule.subject);
    const bool known = slot.cases.contains(id);
    if (!known && p < rule.begin) return;
    if (p > 0) p = std::min(p, 1.0) * judge.probability(rule.when, id);
    if (!known && p < rule.begin && judge.wake == never) return;

    Case& own = slot.cases[id];
    const bool holds = own.since != never;
    own.probability = p;
    if (p >= rule.begin) {
      meaning::sort_ids(judge.participants);
      std::erase(judge.participants, id);
      judge.participants.resize(std::min(judge.participants.size(), max_participants));
      own.participants = std::move(judge.participants);
    } else {
      std::erase_if(own.participants,
                    [&](std::int64_t other) { return !judge.scene.contains(other); });
    }
    const bool across = holds ? p < rule.end : p >= rule.begin;
    own.crossed = across ? std::min(own.crossed, judge.time) : never;
    const double due = own.crossed + (!present ? 0 : holds ? rule.linger : rule.delay);
    if (due <= judge.time) {
      if (!holds) {
        own.since = judge.time;
        note_beginning(position, id, judge.time);
      }
      changes.push_back({!holds, judge.time, describe(position, id, own)});
      if (holds) {
        own.since = never;
        own.ended = judge.time;
      }
      own.crossed = never;
    } else {
      judge.wake = std::min(judge.wake, due);
    }

    slot.alarms.erase({own.wake, id});
    own.wake = judge.wake;
    if (own.wake != never) {
      slot.alarms.emplace(own.wake, id);
    } else if (!present || (own.since == never && own.ended == never)) {
      slot.cases.erase(id);
    }
  }
};

SituationEngine::SituationEngine(std::vector<SituationRule> rules)
    : state_(std::make_unique<State>()) {
  for (std::uint32_t rule = 0; rule < rules.size(); ++rule) {
    meaning::check_situation_rule(rules, rule);
    state_->positions.emplace(rules[rule].name, rule);
  }
  for (const SituationRule& rule : rules) {
    State::Slot& slot = state_->slots.emplace_back();
    for (const auto& [name, count] : rule.next) {
      slot.next[state_->positions.at(name)].declared += count;
    }
  }
  state_->rules = std::move(rules);
}

SituationEngine::SituationEngine(SituationEngine&&) noexcept = default;
SituationEngine& SituationEngine::operator=(SituationEngine&&) noexcept = default;
SituationEngine::~SituationEngine() = default;

std::vector<SituationChange> SituationEngine::update(const SceneView& scene,
                                                     const RelationStore& relations, double time,
                                                     std::span<const std::int64_t> touched) {
  State& state = *state_;
  std::vector<SituationChange> changes;
  if (state.rules.empty()) return changes;
  const std::function history = [&](const std::string& name, std::int64_t id) {
    return state.history(name, id);
  };
  std::vector<std::int64_t> causes = std::exchange(state.echo, {});
  causes.insert(causes.end(), touched.begin(), touched.end());
  std::vector<std::int64_t> subjects;
  for (std::uint32_t rule = 0; rule < state.rules.size(); ++rule) {
    subjects = causes;
    meaning::reach_back(state.rules[rule].when, relations, causes, subjects);
    for (const auto& [wake, id] : state.slots[rule].alarms) {
      if (wake > time) break;
      subjects.push_back(id);
    }
    meaning::sort_ids(subjects);
    for (const std::int64_t id : subjects) {
      const std::size_t before = changes.size();
      state.judge(rule, id, {scene, relations, history, time}, changes);
      if (changes.size() == before) continue;
      causes.push_back(id);
      state.echo.push_back(id);
    }
  }
  for (const std::int64_t id : touched) {
    if (!scene.contains(id)) state.latest.erase(id);
  }
  return changes;
}

std::vector<SceneSituation> SituationEngine::current() const {
  std::vector<SceneSituation> situations;
  for (std::uint32_t rule = 0; rule < state_->rules.size(); ++rule) {
    for (const auto& [id, own] : state_->slots[rule].cases) {
      if (own.since != never) situations.push_back(state_->describe(rule, id, own));
    }
  }
  return situations;
}

std::vector<NextSituation> SituationEngine::predict(std::int64_t subject) const {
  const auto found = state_->latest.find(subject);
  if (found == state_->latest.end()) return {};
  return state_->predict(found->second.rule);
}

std::string SituationEngine::save() const {
  std::string bytes;
  StateWriter writer(bytes);
  writer.put_count(state_->slots.size());
  for (const State::Slot& slot : state_->slots) {
    writer.put_count(slot.cases.size());
    for (const auto& [id, own] : slot.cases) {
      writer.put(id).put(own.since).put(own.ended).put(own.crossed).put(own.wake);
      writer.put(own.probability).put_list(own.participants);
    }
    writer.put_count(slot.next.size());
    for (const auto& [to, counts] : slot.next) writer.put(to).put(counts.seen).put(counts.seconds);
  }
  writer.put_list(state_->echo).put_count(state_->latest.size());
  for (const auto& [id, last] : state_->latest) writer.put(id).put(last.rule).put(last.time);
  return bytes;
}

void SituationEngine::load(std::string_view state) {
  SituationEngine loaded(state_->rules);
  StateReader reader(state);
  const auto get_rule = [&] {
    const auto rule = reader.get<std::uint32_t>();
    StateReader::require(rule < state_->rules.size());
    return rule;
  };
  StateReader::require(reader.get_count() == state_->rules.size());
  for (State::Slot& slot : loaded.state_->slots) {
    for (std::size_t left = reader.get_count(); left > 0; --left) {
      const auto id = reader.get<std::int64_t>();
      State::Case& own = slot.cases[id];
      reader.get(own.since).get(own.ended).get(own.crossed).get(own.wake).get(own.probability);
      own.participants = reader.get_list<std::int64_t>();
      if (own.wake < never) slot.alarms.emplace(own.wake, id);
    }
    for (std::size_t left = reader.get_count(); left > 0; --left) {
      State::Succession& counts = slot.next[get_rule()];
      reader.get(counts.seen).get(counts.seconds);
    }
  }
  loaded.state_->echo = reader.get_list<std::int64_t>();
  for (std::size_t left = reader.get_count(); left > 0; --left) {
    const auto id = reader.get<std::int64_t>();
    loaded.state_->latest[id] = {get_rule(), reader.get<double>()};
  }
  StateReader::require(reader.at_end());
  *this = std::move(loaded);
}

}  // namespace credent
