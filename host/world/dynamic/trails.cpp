// A mover that is not declared, and is observed singly, starts a hypothesis at every step. These
// are merged once they line up in space and time.

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

#include "host/world/dynamic/model.hpp"

namespace credent::dynamic {
namespace {

/// The longest time between two fixes of a trail.
constexpr double trail_seconds = 0.35;

/// A slow trail has longer steps and pauses. That is more like a row of things, so it takes more
/// fixes, and a walking pace in units of the model's `speed`.
constexpr double least_slow_seconds = 0.2;
constexpr double most_slow_seconds = 1.25;
constexpr double walking_pace = 1.8;
constexpr std::size_t slow_trail_fixes = 5;
/// One that has got so long without being taken for a mover is a row.
constexpr std::size_t row_fixes = 12;
/// With no more than these, a hypothesis may be a piece of a trail.
constexpr std::int64_t young_observations = 8;
/// Only so many of the latest hypotheses are searched. More in these few seconds are a sweep.
constexpr std::int64_t newcomers_searched = 64;

bool leaves_slow_trails(const MotionModel& model) {
  return model.slow_trails && model.start_rate > 0;
}

/// The last fix of a trail, with the velocity of its last stretch.
Fix fix_on_the_way(const Motion& end, const Eigen::Vector3d& way, double seconds, double noise,
                   const MotionModel& model) {
  Fix fix{.time = end.time(),
          .dimension = end.dimension(),
          .position = end.position(end.time(), model),
          .has_velocity = true};
  fix.velocity.mean = way / seconds;
  fix.velocity.covariance.diagonal()
      .head(fix.dimension)
      .setConstant(2 * noise / (seconds * seconds));
  return fix;
}

/// Searches backwards from the newest hypothesis.
class SlowTrail {
 public:
  SlowTrail(Population& population, const Scheme& scheme, Hypothesis& newest)
      : population_(population),
        scheme_(scheme),
        newest_(newest),
        pace_(walking_pace * population.motion_model(newest).speed) {}

  /// Newest first; empty if there is none.
  [[nodiscard]] std::vector<Hypothesis*> find() {
    const Motion& end = newest_.motion;
    if (end.under_way()) {
      // Its steps were short enough to be followed at last. Only those before are left to find.
      trail_ = {&newest_};
      add_origin(end.velocity(end.time(), population_.motion_model(newest_)).mean.norm());
    } else {
      each_before(newest_, [&](Hypothesis& second) {
        return second.observations <= 3 && goes_back_over(second);
      });
    }
    if (trail_.size() < 2) trail_.clear();
    return std::move(trail_);
  }

 private:
  bool goes_back_over(Hypothesis& second) {
    trail_ = {&newest_, &second};
    while (trail_.size() < row_fixes && extend()) continue;
    if (trail_.size() < slow_trail_fixes || trail_.size() == row_fixes || is_a_row()) {
      trail_.clear();
      return false;
    }
    const Motion& first = trail_.back()->motion;
    const Motion& end = newest_.motion;
    add_origin((end.last_fix() - first.last_fix()).norm() / (end.time() - first.time()));
    return true;
  }

  [[nodiscard]] bool alike(const Hypothesis& other) const {
    const Likeness found = likeness(other, newest_.attributes, newest_.last_seen, scheme_);
    return !found.contradicted && found.log_ratio >= 0;
  }

  [[nodiscard]] bool steps_to(const Hypothesis& before, const Hypothesis& after) const {
    const double pause = after.first_seen - before.last_seen;
    if (pause < least_slow_seconds || pause > most_slow_seconds || !before.motion.placed()) {
      return false;
    }
    const double reach = pace_ * (after.motion.time() - before.motion.time()) +
                         3 * std::sqrt(after.motion.fix_variance());
    return (after.motion.last_fix() - before.motion.last_fix()).norm() <= reach &&
           before.spread.blank() && leaves_slow_trails(population_.motion_model(before)) &&
           may_be_one(before, newest_) && alike(before) &&
           std::ranges::all_of(trail_, [&](const auto* each) { return may_be_one(before, *each); });
  }

  /// Latest first, until `take` says true. Ids follow the order of creation, so it needs no index.
  template <class Take>
  bool each_before(const Hypothesis& after, const Take& take) {
    for (std::int64_t id = after.id - 1; id > 0 && id >= newest_.id - newcomers_searched; --id) {
      Hypothesis* before = population_.find(id);
      if (before != nullptr && steps_to(*before, after) && take(*before)) return true;
    }
    return false;
  }

  /// Adds one that lies where the trail came from, allowing for noise and a bend.
  bool extend() {
    const Motion& last = trail_.back()->motion;
    const Motion& next = trail_[trail_.size() - 2]->motion;
    const Eigen::Vector3d velocity =
        (next.last_fix() - last.last_fix()) / (next.time() - last.time());
    return each_before(*trail_.back(), [&](Hypothesis& before) {
      const Eigen::Vector3d step = velocity * (last.time() - before.motion.time());
      const double off = (before.motion.last_fix() + step - last.last_fix()).squaredNorm();
      if (before.observations > 3 || off > 64 * last.fix_variance() + 0.3 * step.squaredNorm()) {
        return false;
      }
      trail_.push_back(&before);
      return true;
    });
  }

  /// Whether a sensor is going along things: more that were hardly seen stand beside the trail, or
  /// it began on the very beat at which another like it broke off.
  [[nodiscard]] bool is_a_row() {
    const Motion& first = trail_.back()->motion;
    const Motion& end = newest_.motion;
    const auto steps = static_cast<double>(trail_.size() - 1);
    const double radius = 1.5 * (end.last_fix() - first.last_fix()).norm() / steps;
    const auto flanked = std::ranges::count_if(trail_, [&](const Hypothesis* each) {
      population_.index().find(each->motion.last_fix(), radius, end.time(), found_);
      return std::ranges::any_of(found_, [&](const SpatialIndex::Found& near) {
        return near.squared_distance <= radius * radius && near.hypothesis->observations <= 3 &&
               std::ranges::count(trail_, near.hypothesis) == 0 && alike(*near.hypothesis);
      });
    });
    if (2 * flanked > std::ssize(trail_)) return true;
    const double beat = (end.time() - first.time()) / steps;
    return std::ranges::any_of(population_.elusive(), [&](const Hypothesis* other) {
      return other->motion.under_way() && other->last_scan == 0 &&
             !population_.motion_model(*other).mobile && alike(*other) &&
             std::abs(trail_.back()->first_seen - beat - other->last_seen) < 0.1 * beat &&
             !steps_to(*other, *trail_.back());
    });
  }

  /// What stood a step before the trail, and has not been seen since it began, is what set off.
  void add_origin(double speed) {
    pace_ = std::min(pace_, 1.5 * speed);
    while (trail_.size() < row_fixes && trail_.back()->observations <= young_observations) {
      const Hypothesis& first = *trail_.back();
      const double seconds = most_slow_seconds + first.last_seen - first.first_seen;
      const double noise = 3 * std::sqrt(first.motion.fix_variance());
      population_.index().find(first.motion.last_fix(), pace_ * seconds + noise, first.first_seen,
                               found_);
      std::erase_if(found_, [&](const auto& each) { return !steps_to(*each.hypothesis, first); });
      if (found_.empty()) return;
      const auto order = [](const SpatialIndex::Found& each) {
        return std::tuple(-each.hypothesis->last_seen, each.squared_distance, each.hypothesis->id);
      };
      trail_.push_back(std::ranges::min(found_, {}, order).hypothesis);
    }
  }

  Population& population_;
  const Scheme& scheme_;
  Hypothesis& newest_;
  double pace_;
  std::vector<Hypothesis*> trail_;
  std::vector<SpatialIndex::Found> found_;
};

}  // namespace

bool DynamicModel::follow_trail(Hypothesis& newest) {
  if (newest.observations > 1) return false;
  const MotionModel model = population_.motion_model(newest);
  const Motion& end = newest.motion;
  if (!end.placed() || model.start_rate == 0 || !newest.spread.blank()) return false;
  const double fastest = 2.5 * model.speed;
  const double longest_step = model.unprompted_step();
  // The latest fixes of at most eight others that could have come just before `after`.
  const auto before = [&](const Hypothesis& after) {
    const Eigen::Vector3d& point = after.motion.last_fix();
    population_.index().find(point, longest_step, after.motion.time(), found_);
    std::vector<Hypothesis*> steps;
    for (const auto& [other, squared_distance] : found_) {
      const double seconds = after.motion.time() - other->motion.time();
      if (seconds > 0 && seconds <= trail_seconds &&
          (point - other->motion.last_fix()).norm() <= std::min(fastest * seconds, longest_step) &&
          may_be_one(*other, newest) && may_be_one(*other, after) &&
          !likeness(*other, newest.attributes, newest.last_seen, settings_.scheme).contradicted) {
        steps.push_back(other);
      }
    }
    std::ranges::sort(steps, {}, [](const auto* h) { return std::pair(-h->last_seen, h->id); });
    steps.resize(std::min<std::size_t>(steps.size(), 8));
    return steps;
  };
  // In a crowd of things that are all new, any three may line up.
  const auto amid_news = [&](const Hypothesis& first, const Hypothesis& second, double radius) {
    population_.index().find(second.motion.last_fix(), radius, end.time(), found_);
    return std::ranges::any_of(found_, [&](const SpatialIndex::Found& each) {
      const Hypothesis* other = each.hypothesis;
      return other != &first && other != &second && other != &newest && other->in_scene() &&
             other->first_seen >= first.last_seen;
    });
  };
  for (Hypothesis* second : before(newest)) {
    if (second->observations > 3) continue;
    for (Hypothesis* first : before(*second)) {
      const Motion& start = first->motion;
      const Motion& middle = second->motion;
      const double seconds = end.time() - start.time();
      const double share = (middle.time() - start.time()) / seconds;
      const Eigen::Vector3d way = end.last_fix() - start.last_fix();
      const double off = (start.last_fix() + share * way - middle.last_fix()).squaredNorm();
      const double noise =
          std::max({start.fix_variance(), middle.fix_variance(), end.fix_variance()});
      if (second->first_seen < start.time() || off > 12 * noise + 0.01 * way.squaredNorm())
        continue;

      if (amid_news(*first, *second, 1.5 * way.norm())) continue;

      newest.motion = Motion(fix_on_the_way(end, way, seconds, noise, model), model);
      merge(merge(*first, *second, true), newest, true);
      return true;
    }
  }
  return false;
}

bool DynamicModel::follow_slow_trail(Hypothesis& newest) {
  const Motion& end = newest.motion;
  const auto pauses = static_cast<double>(newest.observations - 1);
  const bool just_followed = end.under_way() && newest.observations <= young_observations &&
                             newest.last_seen - newest.first_seen >= least_slow_seconds * pauses;
  if (pauses > 0 && !just_followed) return false;
  const MotionModel model = population_.motion_model(newest);
  if (!end.placed() || model.mobile || !leaves_slow_trails(model) || !newest.spread.blank())
    return false;
  const std::vector<Hypothesis*> trail = SlowTrail(population_, settings_.scheme, newest).find();
  if (trail.empty()) return false;
  if (!just_followed) {
    const Motion& before = trail[1]->motion;
    newest.motion =
        Motion::under_way_at(fix_on_the_way(end, end.last_fix() - before.last_fix(),
                                            end.time() - before.time(), end.fix_variance(), model),
                             model);
  }
  Hypothesis* mover = trail.back();
  for (auto next = trail.rbegin() + 1; next != trail.rend(); ++next) {
    mover = &merge(*mover, **next, true);
  }
  return true;
}

}  // namespace credent::dynamic
