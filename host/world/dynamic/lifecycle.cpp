// How hypotheses enter the scene, change their type, age and leave it.

#include <algorithm>
#include <utility>

#include "host/world/dynamic/model.hpp"

namespace credent::dynamic {

WorldEvent& DynamicModel::emit(WorldEventKind kind, const Hypothesis& hypothesis,
                               std::string_view cause) {
  return changes_.events.emplace_back(WorldEvent{.id = ++last_event_,
                                                 .kind = kind,
                                                 .time = clock_.stamp_of(now_),
                                                 .representative = hypothesis.id,
                                                 .probability = hypothesis.existence_at(now_),
                                                 .position = hypothesis.motion.centre(),
                                                 .dimension = hypothesis.motion.dimension(),
                                                 .cause = cause});
}

void DynamicModel::record_past(Hypothesis& hypothesis, bool notable) {
  if (!hypothesis.in_scene()) return;
  // Rounding must not hold back a change that comes just one interval later.
  const bool recent = now_ - hypothesis.recorded < 0.999 * settings_.history.interval;
  if (now_ == hypothesis.recorded || (recent && !notable)) return;
  hypothesis.recorded = now_;
  history_.add(now_, History::Kind::representative, hypothesis.id,
               [&](StateWriter& state) { hypothesis.save(state); });
}

void DynamicModel::settle_suspects(double time) {
  for (const std::int64_t id : unsettled_) {
    Hypothesis* hypothesis = population_.find(id);
    if (hypothesis == nullptr) continue;
    if (hypothesis->first_seen == now_ && hypothesis->observations <= 2) {
      hypothesis->first_seen = std::max(time, now_);
    }
    hypothesis->existence_time = hypothesis->last_seen = std::max(time, now_);
    hypothesis->motion.set_time(hypothesis->last_seen);
    population_.refresh(*hypothesis);
  }
  unsettled_.clear();
}

void DynamicModel::pass_time(double until) {
  while (true) {
    const auto [hypothesis, time] = population_.next_crossing(until);
    if (hypothesis == nullptr) break;
    now_ = std::max(now_, time);
    cross_thresholds(*hypothesis, "aged", true);
  }
  now_ = until;
}

void DynamicModel::cross_thresholds(Hypothesis& hypothesis, std::string_view cause,
                                    bool at_least_one) {
  const ExistenceSettings& thresholds = settings_.existence;
  const double existence = hypothesis.existence_at(now_);
  const std::int64_t id = hypothesis.id;
  if (hypothesis.status == RepresentativeStatus::confirmed &&
      (at_least_one || existence < thresholds.reconfirmation)) {
    at_least_one = false;
    record_past(hypothesis, true);
    hypothesis.status = RepresentativeStatus::needs_reconfirmation;
    emit(WorldEventKind::needs_reconfirmation, hypothesis);
    population_.note_if_elusive(hypothesis);
    population_.refresh(hypothesis);
    if (look_for_successor(id)) return;
  }
  if (at_least_one || existence < thresholds.deletion) {
    remove(hypothesis, cause);
  } else {
    population_.refresh(hypothesis);
  }
}

void DynamicModel::announce(Hypothesis& hypothesis, std::string_view cause) {
  const ExistenceSettings& thresholds = settings_.existence;
  if (!hypothesis.in_scene()) {
    if (hypothesis.existence < thresholds.creation) return;
    history_.add(now_, History::Kind::representative, hypothesis.id, [](StateWriter&) {});
    hypothesis.recorded = hypothesis.announced = now_;
    hypothesis.status = RepresentativeStatus::confirmed;
    hypothesis.matched_revision = -1;
    ++in_scene_;
    emit(WorldEventKind::created, hypothesis, cause == "returned" ? cause : "");
    return;
  }
  const bool reconfirmed = hypothesis.status != RepresentativeStatus::confirmed &&
                           hypothesis.existence > thresholds.reconfirmation;
  if (reconfirmed) hypothesis.status = RepresentativeStatus::confirmed;
  if (reconfirmed || !cause.empty() || now_ - hypothesis.announced >= settings_.update_interval) {
    hypothesis.announced = now_;
    emit(WorldEventKind::updated, hypothesis, cause);
  }
}

void DynamicModel::remove(Hypothesis& hypothesis, std::string_view cause, std::int64_t into) {
  const bool in_scene = hypothesis.in_scene();
  if (in_scene) {
    record_past(hypothesis, true);
    emit(WorldEventKind::deleted, hypothesis, cause).into = into;
    meaning_.note(hypothesis.id);
    --in_scene_;
  }
  if (into != 0) knowledge_.forget(hypothesis.id);
  Hypothesis gone = population_.take(hypothesis.id);
  if (into == 0 && gone.ever_in_scene() && (gone.recognisable() || gone.missed())) {
    population_.remember(std::move(gone));
  }
}

void DynamicModel::match_and_classify(Hypothesis& hypothesis) {
  if (hypothesis.in_scene() && (hypothesis.observations >= hypothesis.next_match ||
                                hypothesis.matched_revision != knowledge_.concepts().revision())) {
    knowledge_.match(hypothesis);
  }
  classify(hypothesis);
}

void DynamicModel::classify(Hypothesis& hypothesis) {
  if (hypothesis.in_scene()) {
    LabelShare type = knowledge_.type_of(hypothesis);
    if (type.label != hypothesis.type) {
      const bool stepped_back =
          !hypothesis.type.empty() &&
          (type.label.empty() || knowledge_.concepts().is_a(hypothesis.type, type.label));
      WorldEvent& event =
          emit(WorldEventKind::classified, hypothesis, stepped_back ? "contradiction" : "");
      event.probability = type.probability;
      event.name = type.label;
      hypothesis.type = std::move(type.label);
    }
    meaning_.note(hypothesis.id);
  }
  hypothesis.age_to(now_);
  knowledge_.adapt(hypothesis, context_);
  population_.note_if_elusive(hypothesis);
  population_.refresh(hypothesis);
}

}  // namespace credent::dynamic
