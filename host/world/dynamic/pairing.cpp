#include "host/world/dynamic/pairing.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/world/dynamic/record_reader.hpp"

namespace credent::dynamic {
namespace {

/// The nearest so many are weighed for one sighting.
constexpr std::size_t max_candidates = 32;
/// That an entity is the one to be observed, where no view tells.
constexpr double blind_chance = 0.5;
/// Of false detections, those that look like an entity nearby. A detector errs towards what it
/// knows.
constexpr double look_alike_share = 0.02;

/// The density of new entities that a sighting is weighed against. A vague sighting gets a lower
/// one, or it would fit nothing: about one in a thousand then starts a duplicate of what was seen
/// only once.
double birth_density(const Fix& fix, const Settings& settings) {
  constexpr std::array<double, 4> share_of_peak = {0, 3e-4, 1e-4, 3e-5};
  const double peak = Misfit(Eigen::Vector3d::Zero(), fix.position.covariance, fix.dimension).peak;
  const double prior = settings.topology.prior(fix.position.mean, fix.dimension);
  return std::max(prior, 1e-3) *
         std::min(settings.association.birth_density, share_of_peak[fix.dimension] * peak);
}

}  // namespace

double Look::chance_of_detecting(const Hypothesis& hypothesis, const MotionModel& model,
                                 const Topology& topology) const {
  const Motion& motion = hypothesis.motion;
  if (!scan->view || !motion.placed() || hypothesis.last_seen > time) return 0;
  const Gaussian3 where = motion.position(time, model);
  const double deviation = std::sqrt(where.variance());
  double share = scan->view->share(where.mean, deviation, motion.dimension());
  for (const SceneRegion& region : scan->hidden) {
    if (share > 0) share *= 1 - region.share(where.mean, deviation, motion.dimension());
  }
  // An entity just outside the view would be missed by every look, and each would count anew.
  if (share < 0.8) return 0;
  const Eigen::Vector3d* origin = scan->view->origin();
  if (origin != nullptr && topology.blocks(*origin, where.mean)) return 0;
  return share * detection_probability;
}

bool Pairing::available(const Hypothesis& hypothesis, const Sighting& sighting) const {
  return (hypothesis.entity.empty() || sighting.observation->entity.empty()) &&
         !std::ranges::binary_search(taken_, hypothesis.id);
}

void Pairing::gather(const Sighting& sighting, int index, const Look& look) {
  const Fix& fix = sighting.fix;
  population_->index().find(fix.position.mean, std::sqrt(rest_gate * fix.position.variance()),
                            fix.time, found_);
  if (found_.empty()) return;
  if (found_.size() > max_candidates) {
    std::ranges::nth_element(found_, found_.begin() + max_candidates, {}, [](const auto& each) {
      return std::pair(each.squared_distance, each.hypothesis->id);
    });
    found_.resize(max_candidates);
  }
  for (const SpatialIndex::Found& each : found_) fetch_ahead(each.hypothesis, sizeof(Hypothesis));
  for (const SpatialIndex::Found& each : found_) {
    const Attributes& attributes = each.hypothesis->attributes;
    fetch_ahead(attributes.data(), attributes.size() * sizeof(Attribute));
  }
  const std::size_t first = candidates_.size();
  fits_.clear();
  double best_likeness = 0;
  for (const auto& [hypothesis, squared_distance] : found_) {
    if (!available(*hypothesis, sighting)) continue;
    for (const Attribute& attribute : hypothesis->attributes) {
      const std::span<const LabelShare> labels = attribute.belief.labels();
      fetch_ahead(labels.data(), labels.size_bytes());
    }
    const Motion& motion = hypothesis->motion;
    const MotionModel model = population_->motion_model(*hypothesis);
    FixDensity density =
        motion.density(fix, sighting.observation->moving ? model.as_mobile() : model);
    if (!(density.total() > 0)) continue;
    if (!hypothesis->spread.blank() || sighting.position->kind() != BeliefKind::gaussian) {
      const Belief where = hypothesis->spread.blank()
                               ? motion.position(fix.time, model).belief(fix.dimension)
                               : hypothesis->spread;
      density = {std::exp(log_overlap(where, *sighting.position))};
    }
    Likeness alike;
    if (sighting.described) {
      alike = likeness(*hypothesis, sighting.observation->attributes, fix.time, settings_->scheme);
    }
    // What has been observed often is likelier to be observed again, as in a Dirichlet process.
    // This keeps the outliers of a long series from becoming entities.
    const double familiarity =
        alike.contradicted ? 1 : std::min(static_cast<double>(hypothesis->observations), 1000.0);
    fits_.push_back({hypothesis, density, familiarity, alike.log_ratio});
    best_likeness = std::max(best_likeness, alike.log_ratio);
  }
  if (fits_.empty()) return;
  const double background = birth_density(fix, *settings_);
  double clutter = look.clutter;
  if (clutter > 0) clutter *= 1 + look_alike_share * std::expm1(std::min(best_likeness, 200.0));
  for (const Fit& fit : fits_) {
    const double ratio = fit.density.stayed / (background / fit.familiarity + clutter) +
                         (fit.density.started + fit.density.went_on) / (background + clutter);
    if (ratio > 0) candidates_.push_back({fit.hypothesis, index, std::log(ratio) + fit.likeness});
  }
  std::sort(candidates_.begin() + static_cast<std::ptrdiff_t>(first), candidates_.end(),
            [](const auto& a, const auto& b) { return a.hypothesis->id < b.hypothesis->id; });
}

void Pairing::assign_placed(std::span<Sighting> sightings, const Look& look) {
  tracks_.clear();
  for (const Candidate& candidate : candidates_) tracks_.push_back(candidate.hypothesis);
  if (sightings.size() > 1) {
    std::ranges::sort(tracks_, {}, &Hypothesis::id);
    tracks_.erase(std::unique(tracks_.begin(), tracks_.end()), tracks_.end());
  }
  chances_.clear();
  for (const Hypothesis* track : tracks_) {
    double chance = blind_chance;
    if (look.scan->view) {
      chance =
          look.chance_of_detecting(*track, population_->motion_model(*track), settings_->topology);
    }
    chances_.push_back({track->existence_at(look.time), chance > 0 ? chance : blind_chance});
  }
  pairs_.clear();
  for (const Candidate& candidate : candidates_) {
    const auto track =
        std::ranges::lower_bound(tracks_, candidate.hypothesis->id, {}, &Hypothesis::id);
    pairs_.push_back(
        {static_cast<int>(track - tracks_.begin()), candidate.sighting, candidate.log_ratio});
  }
  const Association& best = associator_.best(chances_, static_cast<int>(sightings.size()), pairs_);
  for (const GatedPair& pair : pairs_) {
    if (best.track_of[pair.detection] != pair.track) continue;
    sightings[pair.detection].hypothesis = tracks_[pair.track];
    if (look.clutter > 0)
      sightings[pair.detection].ratio = std::exp(std::min(pair.log_ratio, 50.0));
  }
}

void Pairing::assign_unplaced(Sighting& sighting) {
  tracks_.clear();
  chances_.clear();
  pairs_.clear();
  for (Hypothesis* hypothesis : population_->recently_seen()) {
    if (!available(*hypothesis, sighting)) continue;
    const Likeness alike = likeness(*hypothesis, sighting.observation->attributes,
                                    sighting.fix.time, settings_->scheme);
    if (alike.shared == 0) continue;
    // The 2 makes up for the odds of the blind chance against something new.
    pairs_.push_back({static_cast<int>(tracks_.size()), 0, alike.log_ratio + 2});
    chances_.push_back({hypothesis->existence_at(sighting.fix.time), blind_chance});
    tracks_.push_back(hypothesis);
  }
  // It goes to an entity that has a place only if that is clear, and otherwise to one that is just
  // as vague as itself.
  const Association& joint = associator_.joint(chances_, 1, pairs_);
  double best = joint.unexplained[0];
  for (std::size_t i = 0; i < tracks_.size(); ++i) {
    const bool clear = joint.pairs[i] >= settings_->association.recognition;
    if (joint.pairs[i] > best && (clear || !tracks_[i]->motion.placed())) {
      best = joint.pairs[i];
      sighting.hypothesis = tracks_[i];
    }
  }
}

void Pairing::assign(std::span<Sighting> sightings, const Look& look) {
  const auto note_taken = [&] {
    taken_.clear();
    for (const Sighting& sighting : sightings) {
      if (sighting.hypothesis != nullptr) taken_.push_back(sighting.hypothesis->id);
    }
    std::ranges::sort(taken_);
  };
  note_taken();
  candidates_.clear();
  bool unplaced = false;
  for (std::size_t i = 0; i < sightings.size(); ++i) {
    if (sightings[i].hypothesis != nullptr) continue;
    if (sightings[i].position != nullptr) gather(sightings[i], static_cast<int>(i), look);
    unplaced = unplaced || sightings[i].position == nullptr;
  }
  if (!candidates_.empty()) assign_placed(sightings, look);
  if (!unplaced) return;
  note_taken();
  for (Sighting& sighting : sightings) {
    if (sighting.hypothesis != nullptr || sighting.position != nullptr) continue;
    assign_unplaced(sighting);
    if (sighting.hypothesis == nullptr) continue;
    taken_.insert(std::ranges::upper_bound(taken_, sighting.hypothesis->id),
                  sighting.hypothesis->id);
  }
}

}  // namespace credent::dynamic
