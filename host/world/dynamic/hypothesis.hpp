#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "credent/world/matching.hpp"
#include "credent/world/scene.hpp"
#include "host/world/dynamic/spatial_index.hpp"

namespace credent::dynamic {

/// No number of observations rules out that an entity is gone.
inline constexpr double max_existence = 0.999;

/// A representative as it is kept. Times are the scene's, and each part is as of its own time.
struct Hypothesis {
  std::int64_t id = 0;
  RepresentativeStatus status = RepresentativeStatus::tentative;
  /// Whether an observation said that it moves about.
  bool mobile = false;
  /// Among the settings' motion rules.
  int motion_rule = 0;
  /// Observations nearby that went to a neighbour since it was last seen.
  int passed_over = 0;
  double existence = 0;
  double existence_time = 0;
  double half_life = 0;
  /// Scales the time over which its attributes age.
  double aging_rate = 1;
  double first_seen = 0;
  double last_seen = 0;
  /// Of the latest look that has missed it since.
  double last_missed = -1e300;
  std::int64_t observations = 0;
  /// When its last `updated` event was sent, and its state last put in the history.
  double announced = -1e300;
  double recorded = -1e300;
  /// Its places in the lists of the recently seen and of the elusive; 0 for none.
  std::int64_t listed_seen = 0;
  std::int64_t listed_elusive = 0;
  /// The count of observations at which it is matched again, and the concepts' revision when it
  /// was.
  std::int64_t next_match = 0;
  std::int64_t matched_revision = -1;
  /// The latest neighbours that were seen in the same scan as it, and so are other entities.
  std::array<std::int64_t, 4> apart{};
  /// The numbers of the first and the latest record that saw it among others; 0 for none.
  std::int64_t first_scan = 0;
  std::int64_t last_scan = 0;

  /// Only while a record is applied: whether it gained an attribute.
  bool enriched = false;
  /// Kept by `Population`, and not saved.
  SpatialIndex::Handle cell;
  double queued = 0;
  bool in_queue = false;

  Motion motion;
  /// As of `last_seen`, without position and velocity.
  Attributes attributes;
  /// When each of them was last observed, for those where that is before `last_seen`.
  std::map<std::string, double, std::less<>> seen_earlier;
  /// The position while it is not Gaussian. `motion` then has its moments.
  Belief spread;
  std::string entity;
  std::string label;
  /// What a label says that it is, and what was last announced.
  std::string declared_type;
  std::string type;
  Match match;
  Belief intention;

  [[nodiscard]] bool in_scene() const { return status != RepresentativeStatus::tentative; }
  [[nodiscard]] bool ever_in_scene() const { return announced > -1e300; }
  /// Whether a look has missed it since it was last seen.
  [[nodiscard]] bool missed() const { return last_missed > -1e300; }
  /// Whether anything but its place could tell it from others.
  [[nodiscard]] bool recognisable() const {
    return !attributes.empty() || !entity.empty() || !label.empty();
  }
  /// When one of `attributes` was last observed.
  [[nodiscard]] double seen_at(std::string_view attribute) const;
  /// Keeps `seen_earlier` for an attribute, given what `last_seen` is about to be.
  void set_seen_at(const std::string& attribute, double time, double latest);
  [[nodiscard]] double existence_at(double time) const {
    return time > existence_time ? existence * std::exp2((existence_time - time) / half_life)
                                 : existence;
  }
  /// Makes the existence as of `time`, so that it or the half-life can be changed from then on.
  void age_to(double time) {
    existence = existence_at(time);
    existence_time = std::max(existence_time, time);
  }
  /// When the existence falls to `threshold`.
  [[nodiscard]] double time_at(double threshold) const {
    return existence <= threshold ? existence_time
                                  : existence_time + half_life * std::log2(existence / threshold);
  }

  void save(StateWriter& state) const;
  void load(StateReader& state);
};

/// Whether nothing that was said of them, and no scan, tells them apart.
[[nodiscard]] bool may_be_one(const Hypothesis& a, const Hypothesis& b);

}  // namespace credent::dynamic
