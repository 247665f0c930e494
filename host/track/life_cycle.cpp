#include "host/track/life_cycle.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "credent/core/error.hpp"

namespace credent {
namespace {

/// Of two confirmed tracks that share their detections for longer, one is a copy.
constexpr int most_shared = 5;

void require_option(const char* name, double value, bool valid, const char* rule) {
  if (!valid) throw InvalidArgument(fmt::format("{} is {}, but must {}", name, value, rule));
}

void check_life_options(const TrackerOptions& options) {
  const auto probability = [](const char* name, double value) {
    require_option(name, value, value >= 0 && value <= 1, "lie from 0 to 1");
  };
  const auto positive = [](const char* name, double value) {
    require_option(name, value, value > 0 && std::isfinite(value), "be positive");
  };
  probability("detection_probability", options.detection_probability);
  positive("detection_probability", options.detection_probability);
  probability("initial_existence", options.initial_existence.value_or(0));
  probability("survival", options.survival);
  probability("occlusion", options.occlusion);
  probability("reappearance", options.reappearance);
  probability("confirm_existence", options.confirm_existence);
  probability("delete_existence", options.delete_existence);
  // Otherwise every false detection would keep its track for ever.
  positive("delete_existence", options.delete_existence);
  require_option("delete_existence", options.delete_existence,
                 options.delete_existence < options.confirm_existence,
                 "lie below confirm_existence");
  positive("clutter_density", options.clutter_density.value_or(1));
  positive("lifetime", options.lifetime.value_or(1));
  positive("confirm_hits", options.confirm_hits.value_or(1));
  const int misses = options.max_misses.value_or(0);
  require_option("max_misses", misses, misses >= 0, "be at least 0");
}

}  // namespace

LifeCycle::LifeCycle(const TrackerOptions& options)
    : options_(options), counting_(options.method == TrackMethod::pda) {
  check_life_options(options);
}

double LifeCycle::initial_existence(double rate) const {
  return options_.initial_existence.value_or(std::clamp(0.2 / rate, 0.01, 0.2));
}

double LifeCycle::birth(double fresh, double unexplained) const {
  const double existence = fresh * unexplained;
  if (existence < options_.delete_existence) return 0;
  if (counting_) return unexplained > 0.5 ? 1 : 0;
  return existence;
}

void LifeCycle::age(double elapsed, FollowedTarget& target) const {
  target.visible =
      target.visible * (1 - options_.occlusion) + (1 - target.visible) * options_.reappearance;
  if (counting_) return;
  target.track.existence *=
      options_.lifetime ? std::exp(-elapsed / *options_.lifetime) : options_.survival;
}

void LifeCycle::observe(double detected, double chance, FollowedTarget& target) {
  if (target.visible == 1) return;
  const double despite_miss = target.visible * (1 - chance) / (1 - target.visible * chance);
  target.visible = std::min(detected + (1 - detected) * despite_miss, 1.0);
}

bool LifeCycle::confirms(const Track& track) const {
  return track.existence >= options_.confirm_existence &&
         track.hits >= options_.confirm_hits.value_or(counting_ ? 4 : 2);
}

bool LifeCycle::ends(const FollowedTarget& target) const {
  const Track& track = target.track;
  const bool confirmed = track.id > 0;
  const int usual_misses = !counting_ ? std::numeric_limits<int>::max() : confirmed ? 4 : 0;
  return track.existence < options_.delete_existence ||
         track.misses > options_.max_misses.value_or(usual_misses) ||
         target.shared > (confirmed ? most_shared : 0);
}

}  // namespace credent
