// What a scan does to the hypotheses: those that it sees, those that it starts, those that it
// misses.

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/world/belief/numbers.hpp"
#include "host/world/dynamic/model.hpp"
#include "host/world/dynamic/record_reader.hpp"

namespace credent::dynamic {
namespace {

/// A thing that vanishes on the move goes along with a mobile one that is within the first of these
/// distances, and within the second has been put down.
constexpr double grip_reach = 0.25;
constexpr double arm_reach = 1;

void note_apart(Hypothesis& hypothesis, std::int64_t other) {
  if (std::ranges::count(hypothesis.apart, other) > 0) return;
  std::shift_right(hypothesis.apart.begin(), hypothesis.apart.end(), 1);
  hypothesis.apart[0] = other;
}

/// Whether one Gaussian holds nearly all of it.
bool nearly_gaussian(const Belief& belief) {
  if (belief.kind() != BeliefKind::mixture) return belief.kind() == BeliefKind::gaussian;
  for (int i = 0; i < belief.size(); ++i) {
    if (belief.weight(i) > 0.999) return true;
  }
  return false;
}

/// Whether fusing would take the value to have changed, and replace the belief. A late observation
/// must not, for the change came after it.
bool overturns(const Belief& observation, const Belief& belief) {
  return belief.dimension() > 0 && observation.dimension() > 0 &&
         beliefs::overlap_of(belief.continuous(), observation.continuous()).contradicts;
}

}  // namespace

void DynamicModel::bind_named(Sighting& sighting) {
  const EntityReference& entity = sighting.observation->entity;
  if (entity.empty()) return;
  sighting.hypothesis = population_.find(population_.id_of(entity));
  if (sighting.hypothesis == nullptr && !gone_since(sighting)) {
    const Hypothesis* earlier = population_.find_remembered(entity);
    if (earlier != nullptr) sighting.hypothesis = &population_.recall(earlier->id);
  }
  sighting.fix.certain = sighting.hypothesis != nullptr;
}

void DynamicModel::update_position(Hypothesis& hypothesis, const Sighting& sighting) {
  const MotionModel model = population_.motion_model(hypothesis);
  Motion& motion = hypothesis.motion;
  const bool gaussian = sighting.position->kind() == BeliefKind::gaussian;
  // What moves is followed by its moments.
  if ((gaussian && hypothesis.spread.blank()) || model.mobile || motion.under_way()) {
    hypothesis.spread = {};
    motion.update(sighting.fix, model);
    return;
  }
  Belief before = hypothesis.spread;
  if (before.blank() && motion.placed()) {
    before = motion.position(sighting.fix.time, model).belief(motion.dimension());
  }
  if (sighting.fix.time < motion.time() && overturns(*sighting.position, before)) return;
  const Belief after =
      fuse(knowledge_.context(), before, *sighting.position, settings_.scheme[position_attribute]);
  Fix fix = sighting.fix;
  fix.time = std::max(fix.time, motion.placed() ? motion.time() : fix.time);
  fix.position = Gaussian3::of(after);
  motion = Motion(fix, model);
  hypothesis.spread = nearly_gaussian(after) ? Belief() : after;
}

void DynamicModel::update_attributes(Hypothesis& hypothesis, const Sighting& sighting) {
  const Scheme& scheme = settings_.scheme;
  const double elapsed = (sighting.fix.time - hypothesis.last_seen) * hypothesis.aging_rate;
  if (elapsed > 0 && !scheme.attributes.empty()) {
    for (auto& [name, belief] : hypothesis.attributes) {
      if (ages(scheme[name])) belief = aged(belief, elapsed, scheme[name]);
    }
  }
  const double time = sighting.fix.time;
  const double latest = std::max(time, hypothesis.last_seen);
  const Attributes& observed = sighting.observation->attributes;
  for (const auto& [name, belief] : hypothesis.attributes) {
    if (time > hypothesis.last_seen && find_attribute(observed, name) == nullptr) {
      hypothesis.seen_earlier.try_emplace(name, hypothesis.last_seen);
    }
  }
  if (!sighting.described) return;
  if (!knowledge_.concepts().empty() &&
      likeness(hypothesis, observed, hypothesis.last_seen, scheme).contradicted) {
    hypothesis.next_match = 0;
  }
  for (const Attribute& attribute : observed) {
    const std::string& name = attribute.name;
    const Belief& observation = attribute.belief;
    if (name == position_attribute || name == velocity_attribute) continue;
    const AttributeScheme& declared = scheme[name];
    Belief& belief = attribute_slot(hypothesis.attributes, name);
    if (belief.blank() || !comparable(belief, observation)) {
      belief = {};
      hypothesis.enriched = true;
      hypothesis.next_match = 0;
    }
    const double seen_before = belief.blank() ? time : hypothesis.seen_at(name);
    hypothesis.set_seen_at(name, std::max(seen_before, time), latest);
    const auto take = [&](const Belief& evidence) {
      if (time < seen_before && overturns(evidence, belief)) return;
      belief = fuse(knowledge_.context(), belief, evidence, declared);
    };
    if (elapsed < 0 && ages(declared)) {
      take(aged(observation, -elapsed, declared));
    } else {
      take(observation);
    }
  }
}

void DynamicModel::raise_existence(Hypothesis& hypothesis, const Sighting& sighting,
                                   const Look& look, double confidence) const {
  const double before = hypothesis.existence_at(now_);
  double after = 0;
  if (look.time < hypothesis.last_missed) {
    // It says nothing against a later look.
    after = before;
  } else if (sighting.ratio > 0) {
    // In clutter of a known density, as in IPDA.
    const double detected = before * look.detection_probability;
    const double present = detected * sighting.ratio + before - detected;
    after = present / (present + 1 - before);
    // Two false detections in a row often fit each other.
    if (hypothesis.observations == 1) after = std::min(after, 0.9 * settings_.existence.creation);
    after = std::max(after, before);
  } else {
    // A late observation has aged, but only so far that a clock which is behind still shows its
    // things.
    const double halvings = std::min((now_ - look.time) / hypothesis.half_life, 0.25);
    after = 1 - (1 - before) * (1 - confidence * (halvings > 0 ? std::exp2(-halvings) : 1));
  }
  hypothesis.existence = std::min(after, max_existence);
  hypothesis.existence_time = now_;
}

std::int64_t DynamicModel::absorb(const Sighting& sighting, const Look& look) {
  const EntityObservation& observation = *sighting.observation;
  double confidence = observation.confidence.value_or(look.confidence);
  Hypothesis* hypothesis = sighting.hypothesis;
  if (hypothesis == nullptr) {
    if (sighting.position != nullptr) {
      const double real =
          confidence * settings_.topology.prior(sighting.fix.position.mean, sighting.fix.dimension);
      if (real != confidence) confidence = real > 0 ? real / (real + 1 - confidence) : 0;
    }
    if (confidence <= settings_.existence.deletion || gone_since(sighting)) return 0;
    hypothesis = &population_.add({.existence_time = now_,
                                   .half_life = settings_.existence.half_life,
                                   .first_seen = look.time,
                                   .last_seen = look.time});
  }
  record_past(*hypothesis);
  raise_existence(*hypothesis, sighting, look, confidence);
  if (hypothesis->entity.empty() && !observation.entity.name.empty()) {
    population_.name(*hypothesis, observation.entity.name);
  }
  hypothesis->mobile = hypothesis->mobile || observation.moving;
  update_attributes(*hypothesis, sighting);
  if (sighting.hypothesis == nullptr) knowledge_.adapt(*hypothesis, context_);
  if (sighting.position != nullptr) update_position(*hypothesis, sighting);
  hypothesis->first_seen = std::min(hypothesis->first_seen, look.time);
  hypothesis->last_seen = std::max(hypothesis->last_seen, look.time);
  if (look.time >= hypothesis->last_missed) hypothesis->last_missed = -1e300;
  hypothesis->passed_over = 0;
  if (look.scan->detections.size() > 1) {
    if (hypothesis->first_scan == 0) hypothesis->first_scan = records_;
    hypothesis->last_scan = records_;
  }
  ++hypothesis->observations;
  population_.note_seen(*hypothesis);
  return hypothesis->id;
}

void DynamicModel::conclude(std::int64_t id, bool single) {
  Hypothesis* hypothesis = population_.find(id);
  if (hypothesis == nullptr) return;
  const std::int64_t count = hypothesis->observations;
  const bool enriched = std::exchange(hypothesis->enriched, false);
  if (single && (follow_trail(*hypothesis) || follow_slow_trail(*hypothesis))) return;
  const bool returning = !hypothesis->in_scene() && hypothesis->ever_in_scene();
  const bool worth_a_look =
      hypothesis->in_scene() ? enriched || count == 4 || count == 16
                             : !returning && hypothesis->existence >= settings_.existence.creation;
  if (worth_a_look && recognise(*hypothesis)) return;
  announce(*hypothesis, returning ? "returned" : "");
  match_and_classify(*hypothesis);
}

void DynamicModel::note_neighbours() {
  neighbours_.clear();
  const std::vector<std::int64_t>& seen = changes_.representatives;
  for (const Pairing::Candidate& candidate : pairing_.candidates()) {
    Hypothesis& other = *candidate.hypothesis;
    const std::int64_t id = seen[candidate.sighting];
    if (id == 0 || id == other.id || candidate.log_ratio < -7) continue;
    if (std::ranges::binary_search(ids_, other.id)) {
      note_apart(other, id);
      note_apart(*population_.find(id), other.id);
    } else {
      ++other.passed_over;
      neighbours_.emplace_back(id, other.id);
    }
  }
}

void DynamicModel::carry_along(Hypothesis& hypothesis, double time) {
  const MotionModel model = population_.motion_model(hypothesis);
  Motion& motion = hypothesis.motion;
  if (model.mobile || time <= motion.time()) return;
  const Eigen::Vector3d here = motion.carried_centre();
  population_.index().find(here, arm_reach, time, found_);
  std::pair nearest(arm_reach, std::int64_t{0});
  for (const auto& [other, unused] : found_) {
    if (!other->in_scene() || !population_.motion_model(*other).mobile || lost(*other, time))
      continue;
    nearest = std::min(nearest, {(other->motion.centre() - here).norm(), other->id});
  }
  if (nearest.second == 0) return;
  const Hypothesis& carrier = *population_.find(nearest.second);
  const Gaussian3 velocity = nearest.first <= grip_reach
                                 ? carrier.motion.velocity(time, population_.motion_model(carrier))
                                 : Gaussian3();
  record_past(hypothesis);
  motion.carry(time, velocity.mean, model);
}

void DynamicModel::miss_the_rest(const Look& look) {
  population_.index().find_in(*look.scan->view, status().dimension, found_);
  std::vector<std::pair<std::int64_t, double>> missed;
  std::vector<Hypothesis*> movers;
  for (const auto& [hypothesis, squared_distance] : found_) {
    if (std::ranges::binary_search(ids_, hypothesis->id)) continue;
    if (version_ >= 2 && hypothesis->in_scene() && hypothesis->motion.moving() > 0.5) {
      movers.push_back(hypothesis);
    }
    const double chance = look.chance_of_detecting(
        *hypothesis, population_.motion_model(*hypothesis), settings_.topology);
    if (chance > 0) missed.emplace_back(hypothesis->id, chance);
  }
  std::ranges::sort(movers, {}, &Hypothesis::id);
  for (Hypothesis* mover : movers) carry_along(*mover, look.time);
  std::ranges::sort(missed);
  for (const auto& [id, chance] : missed) {
    Hypothesis* hypothesis = population_.find(id);
    if (hypothesis == nullptr) continue;
    record_past(*hypothesis);
    hypothesis->age_to(now_);
    hypothesis->existence *= (1 - chance) / (1 - chance * hypothesis->existence);
    hypothesis->last_missed = std::max(hypothesis->last_missed, look.time);
    if (hypothesis->in_scene() && hypothesis->existence >= settings_.existence.deletion) {
      emit(WorldEventKind::updated, *hypothesis, "missed");
    }
    cross_thresholds(*hypothesis, "missed", false);
  }
}

void DynamicModel::observe(const ScanRecord& scan, double time) {
  const auto declared = settings_.sensors.find(scan.sensor);
  const SensorSettings& sensor =
      declared != settings_.sensors.end() ? declared->second : settings_.any_sensor;
  Look look{&scan, time, scan.detection_probability.value_or(sensor.detection_probability),
            scan.clutter.value_or(sensor.clutter)};
  look.confidence =
      scan.confidence.value_or(sensor.confidence.value_or(look.clutter > 0 ? 0.3 : 0.8));

  sightings_.clear();
  for (const EntityObservation& observation : scan.detections) {
    bind_named(sightings_.emplace_back(observation, time, !scan.single));
  }
  pairing_.assign(sightings_, look);
  std::vector<std::int64_t>& seen = changes_.representatives;
  for (const Sighting& sighting : sightings_) seen.push_back(absorb(sighting, look));
  ids_ = seen;
  std::ranges::sort(ids_);
  note_neighbours();

  // From here on hypotheses may be merged, which `seen` follows.
  for (std::size_t i = 0; i < sightings_.size(); ++i) conclude(seen[i], scan.single);
  for (const auto& [id, other] : neighbours_) merge_if_duplicates(id, other);
  if (scan.view) {
    ids_ = seen;
    std::ranges::sort(ids_);
    miss_the_rest(look);
  }
}

}  // namespace credent::dynamic
