#pragma once

// When a track is born, confirmed and deleted.

#include "host/track/target.hpp"

namespace credent {

class LifeCycle {
 public:
  /// Checks all options but those of association and reduction. Throws InvalidArgument.
  explicit LifeCycle(const TrackerOptions& options);

  /// That a detection without a track is a new target, among `rate` such detections in a scan.
  [[nodiscard]] double initial_existence(double rate) const;
  /// The existence of a track for a detection that is new with probability `fresh`, if no track
  /// caused it; 0 for no track.
  [[nodiscard]] double birth(double fresh, double unexplained) const;
  /// Before a scan that is `elapsed` > 0 after the last.
  void age(double elapsed, FollowedTarget& target) const;
  /// After a scan in which it was found with probability `detected`, if it exists, and would have
  /// been with `chance`, if it is also visible.
  static void observe(double detected, double chance, FollowedTarget& target);

  [[nodiscard]] bool confirms(const Track& track) const;
  [[nodiscard]] bool ends(const FollowedTarget& target) const;

 private:
  TrackerOptions options_;
  bool counting_;
};

}  // namespace credent
