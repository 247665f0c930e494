#pragma once

#include <span>
#include <vector>

#include "credent/track/tracker.hpp"
#include "host/track/appearance.hpp"
#include "host/track/kinematics.hpp"

namespace credent {

/// All that a tracker keeps about one track. The estimate and attributes in `track` are filled in
/// only when it is shown.
struct FollowedTarget {
  Track track;
  /// Their weights sum to 1.
  std::vector<TrackHypothesis> hypotheses;
  Appearance appearance;
  /// Of its recent detections.
  double scale = 1;
  /// The probability that it is not hidden, if it exists.
  double visible = 1;
  /// In the coming scan, if it is visible.
  double detection_probability = 0;
  /// Hits in a row whose detection another track has too.
  int shared = 0;
};

/// For loops over `targets`, whose beliefs lie all over the heap: asks for those that come soon
/// after `target`, which is one of them. GCC drops a call that only prefetches, unless it is
/// inlined.
[[gnu::always_inline]] inline void prefetch_after(const FollowedTarget& target,
                                                  std::span<const FollowedTarget> targets,
                                                  int direction = 1) {
  const auto ahead = static_cast<std::size_t>(8 * std::ptrdiff_t{direction});
  const auto index = static_cast<std::size_t>(&target - targets.data());
  // Going back before the first wraps around to beyond the last.
  if (index + 2 * ahead >= targets.size()) return;
  __builtin_prefetch(targets[index + 2 * ahead].hypotheses.data());
  const FactoredGaussian& belief = targets[index + ahead].hypotheses.front().belief;
  __builtin_prefetch(belief.mean.data());
  __builtin_prefetch(belief.factor.data());
  __builtin_prefetch(belief.factor.data() + belief.factor.size() / 2);
  __builtin_prefetch(belief.factor.data() + belief.factor.size() - 1);
}

}  // namespace credent
