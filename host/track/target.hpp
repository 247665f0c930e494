#pragma once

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

}  // namespace credent
