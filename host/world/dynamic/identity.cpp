// Finds hypotheses that are of one entity, and merges them (Belkin 3.3.6): duplicates side by side,
// and an entity that has returned.

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/world/dynamic/model.hpp"

namespace credent::dynamic {
namespace {

/// Whether it was last seen at that place. It must have a position.
bool was_there(const Hypothesis& old, const MotionModel& model, const Gaussian3& place) {
  const Gaussian3 was = old.motion.position(old.motion.time(), model);
  return Misfit(place.mean - was.mean, was.covariance + place.covariance, old.motion.dimension())
             .squared < 16;
}

/// The likeliest of some alternatives, against all the others and one more of odds 1.
template <class T>
class Contest {
 public:
  void enter(T* entrant, double odds) {
    total_ += odds;
    if (odds <= best_) return;
    best_ = odds;
    winner_ = entrant;
  }
  [[nodiscard]] T* winner(double probability) const {
    return best_ >= probability * total_ ? winner_ : nullptr;
  }

 private:
  T* winner_ = nullptr;
  double best_ = 0;
  double total_ = 1;
};

}  // namespace

Hypothesis& DynamicModel::merge(Hypothesis& a, Hypothesis& b, bool moved) {
  // The id that has been known the longest stays.
  const auto rank = [](const Hypothesis& h) { return std::pair(!h.ever_in_scene(), h.id); };
  Hypothesis& kept = rank(a) < rank(b) ? a : b;
  Hypothesis& other = &kept == &a ? b : a;
  const bool returned = !kept.in_scene() && kept.ever_in_scene();
  record_past(kept, true);

  const bool other_is_better =
      moved ? other.last_seen >= kept.last_seen : other.observations > kept.observations;
  if (other.motion.placed() && (other_is_better || !kept.motion.placed())) {
    kept.motion = other.motion;
    kept.spread = other.spread;
  }
  const double last_seen = std::max(kept.last_seen, other.last_seen);
  for (Hypothesis* each : {&kept, &other}) {
    for (auto& [name, belief] : each->attributes) {
      belief =
          aged(belief, (last_seen - each->last_seen) * each->aging_rate, settings_.scheme[name]);
    }
  }
  for (const auto& [name, belief] : kept.attributes) {
    if (find_attribute(other.attributes, name) == nullptr) {
      kept.set_seen_at(name, kept.seen_at(name), last_seen);
    }
  }
  for (const auto& [name, belief] : other.attributes) {
    Belief& own = attribute_slot(kept.attributes, name);
    kept.set_seen_at(name, std::max(other.seen_at(name), own.blank() ? -1e300 : kept.seen_at(name)),
                     last_seen);
    own = own.blank() || !comparable(own, belief)
              ? belief
              : merge_beliefs(knowledge_.context(), own, belief, settings_.scheme[name]);
  }
  kept.existence = std::max(kept.existence_at(now_), other.existence_at(now_));
  kept.existence_time = now_;
  if (other.last_seen > kept.last_seen) kept.last_missed = other.last_missed;
  kept.first_seen = std::min(kept.first_seen, other.first_seen);
  kept.last_seen = last_seen;
  kept.observations += other.observations;
  if (kept.first_scan == 0) kept.first_scan = other.first_scan;
  kept.last_scan = std::max(kept.last_scan, other.last_scan);
  kept.mobile = kept.mobile || other.mobile;
  kept.passed_over = 0;
  kept.next_match = 0;
  kept.enriched = false;
  if (kept.label.empty()) kept.label = other.label;
  if (kept.declared_type.empty()) kept.declared_type = other.declared_type;
  // What was in the scene does not drop out of it.
  if (other.in_scene() && !kept.in_scene()) {
    kept.existence = std::max(kept.existence, settings_.existence.creation);
  }

  const std::string entity = other.entity;
  std::ranges::replace(changes_.representatives, other.id, kept.id);
  if (other.in_scene()) meaning_.merge(other.id, kept.id);
  if (returned) announce(kept, "returned");
  const bool shown = other.in_scene();
  remove(other, "merged", kept.id);
  if (kept.entity.empty() && !entity.empty()) population_.name(kept, entity);
  if (!returned) announce(kept, shown ? "merged" : "");
  population_.note_seen(kept);
  match_and_classify(kept);
  return kept;
}

void DynamicModel::merge_if_duplicates(std::int64_t seen, std::int64_t other) {
  Hypothesis* a = population_.find(seen);
  Hypothesis* b = population_.find(other);
  if (a == nullptr || b == nullptr || !may_be_one(*a, *b)) return;
  // A stray observation next to an entity that is seen again and again, where the stray is not.
  const bool stray = b->observations <= 3 && b->passed_over >= 10 && a->observations >= 10;
  // What passes by is not what it passes.
  const bool passing = a->motion.under_way() != b->motion.under_way();
  if (passing && !stray) return;
  if (a->motion.under_way() && (b->passed_over < 3 || now_ - b->last_seen > 1)) return;

  const Gaussian3 here = a->motion.position(a->last_seen, population_.motion_model(*a));
  const Gaussian3 there = b->motion.position(a->last_seen, population_.motion_model(*b));
  Eigen::Matrix3d covariance = here.covariance + there.covariance;
  const int dimension = a->motion.dimension();
  if (!stray) {
    // Two that share one entity's observations stay 1.6 of their deviations apart.
    covariance = Eigen::Matrix3d::Zero();
    covariance.diagonal().head(dimension).setConstant(
        std::min(a->motion.fix_variance(), b->motion.fix_variance()));
  }
  if (Misfit(here.mean - there.mean, covariance, dimension).squared > (stray ? rest_gate : 4))
    return;
  const Likeness alike = likeness(*b, a->attributes, a->last_seen, settings_.scheme);
  if (!alike.contradicted && alike.log_ratio > -1) merge(*a, *b, false);
}

bool DynamicModel::lost(const Hypothesis& hypothesis, double time) const {
  const Motion& motion = hypothesis.motion;
  if (!hypothesis.in_scene()) return false;
  if (hypothesis.missed() && hypothesis.status == RepresentativeStatus::needs_reconfirmation) {
    return true;
  }
  const MotionModel model = population_.motion_model(hypothesis);
  return (model.mobile || motion.under_way()) && time - hypothesis.last_seen > model.horizon;
}

double DynamicModel::return_odds(const Hypothesis& old, const Hypothesis& young) const {
  const bool placed = old.motion.placed();
  if (placed && (!young.motion.placed() || old.last_seen >= young.first_seen)) return 0;
  if (!may_be_one(old, young)) return 0;
  const Likeness alike = likeness(old, young.attributes, young.last_seen, settings_.scheme);
  if (alike.shared == 0 || alike.contradicted) return 0;
  // Anywhere, a colour alone is not enough. Where the old one was, it is.
  double odds = 0.25;
  if (placed) {
    const MotionModel model = population_.motion_model(old);
    if (was_there(old, model, young.motion.position(young.motion.time(), model))) odds = 10;
  }
  return odds * std::exp(std::min(alike.log_ratio, 200.0));
}

bool DynamicModel::gone_since(const Sighting& sighting) const {
  const double time = sighting.fix.time;
  if (time >= now_) return false;
  const EntityObservation& observation = *sighting.observation;
  if (!observation.entity.empty()) {
    const Hypothesis* old = population_.find_remembered(observation.entity);
    return old != nullptr && old->last_missed > time;
  }
  if (sighting.position == nullptr) return false;
  return std::ranges::any_of(population_.remembered(), [&](const Hypothesis& old) {
    return old.last_missed > time && old.motion.placed() &&
           was_there(old, population_.motion_model(old), sighting.fix.position) &&
           !likeness(old, observation.attributes, time, settings_.scheme).contradicted;
  });
}

bool DynamicModel::recognise(Hypothesis& young) {
  if (young.attributes.empty()) return false;
  Contest<const Hypothesis> contest;
  for (const Hypothesis& old : population_.remembered())
    contest.enter(&old, return_odds(old, young));
  for (const Hypothesis* old : population_.elusive()) {
    const bool vague = !old->motion.placed() && young.motion.placed() && old->in_scene();
    if (vague || lost(*old, young.first_seen)) contest.enter(old, return_odds(*old, young));
  }
  const Hypothesis* winner = contest.winner(settings_.association.recognition);
  if (winner == nullptr) return false;
  Hypothesis* old = population_.find(winner->id);
  merge(old != nullptr ? *old : population_.recall(winner->id), young, true);
  return true;
}

bool DynamicModel::look_for_successor(std::int64_t id) {
  Hypothesis& old = *population_.find(id);
  if (old.attributes.empty() || !lost(old, now_)) return false;
  Contest<Hypothesis> contest;
  for (Hypothesis* young : population_.recently_seen()) {
    if (young->status == RepresentativeStatus::confirmed && young->motion.placed()) {
      contest.enter(young, return_odds(old, *young));
    }
  }
  Hypothesis* young = contest.winner(settings_.association.recognition);
  if (young != nullptr) merge(old, *young, true);
  return young != nullptr;
}

}  // namespace credent::dynamic
