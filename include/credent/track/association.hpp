#pragma once

// Which detection of one scan came from which track. A track causes at most one detection, and a
// detection has at most one track. With existence r, detection probability p and likelihood ratio
// L, a joint event weighs Π r·p·L over its pairs times Π (1 − r·p) over its other tracks.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace credent {

/// What is believed about a track before the scan.
struct TrackChance {
  double existence = 1;
  /// That it causes a detection within its gate, if it exists.
  double detection_probability = 0.9;
};

/// A detection that may have come from a track. Each pair is listed at most once, in any order.
struct GatedPair {
  int track = 0;
  int detection = 0;
  /// ln L: the detection's density given the track, over the density of detections that have no
  /// track (clutter and new targets). Minus infinity rules the pair out; beyond 600 counts as 600.
  double log_ratio = 0;
};

struct AssociationOptions {
  /// A cluster of tracks that compete for detections is enumerated if it has at most this many
  /// joint events, by a quick upper bound. Others get belief propagation, which is exact without
  /// loops and otherwise too sure of the best event.
  std::int64_t exact_events = 4096;
  /// Belief propagation stops when no message changes by this share, or after `iterations`.
  double tolerance = 1e-4;
  int iterations = 200;
};

struct Association {
  /// The probability of each pair, in the order given.
  std::vector<double> pairs;
  /// Of each track: the probability that it caused no detection, whether or not it exists.
  std::vector<double> missed;
  /// Of each track: the probability that it exists, given the scan.
  std::vector<double> existence;
  /// Of each detection: the probability that no track caused it.
  std::vector<double> unexplained;
  /// The partner that has a probability above one half, or −1. After `apart`, several tracks may
  /// have the same detection, whose track is then the most probable.
  std::vector<int> detection_of;
  std::vector<int> track_of;
  /// Clusters that belief propagation served, and those among them that ran out of iterations.
  int propagated = 0;
  int unconverged = 0;
};

/// Time is in proportion to tracks, detections and pairs, so pass only the tracks that matter. It
/// allocates only for a problem larger than all before, and remembers nothing else. A result is
/// valid until the next call. All members throw InvalidArgument for an index or probability out of
/// range, or a ratio that is NaN.
class Associator {
 public:
  explicit Associator(const AssociationOptions& options = {});
  Associator(Associator&& other) noexcept;
  Associator& operator=(Associator&& other) noexcept;
  ~Associator();

  /// The marginals over all joint events: JIPDA, or JPDA where every existence is 1.
  const Association& joint(std::span<const TrackChance> tracks, int detections,
                           std::span<const GatedPair> pairs);
  /// Each track as if it were alone: IPDA, or PDA where every existence is 1.
  const Association& apart(std::span<const TrackChance> tracks, int detections,
                           std::span<const GatedPair> pairs);
  /// The heaviest joint event, taken as certain: global nearest neighbour.
  const Association& best(std::span<const TrackChance> tracks, int detections,
                          std::span<const GatedPair> pairs);

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace credent
