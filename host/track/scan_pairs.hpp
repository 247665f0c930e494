#pragma once

// Weighs one scan against the predicted tracks. It changes no track.

#include <optional>
#include <span>
#include <vector>

#include "host/track/clutter.hpp"
#include "host/track/gating.hpp"
#include "host/track/life_cycle.hpp"

namespace credent {

/// A hypothesis of a track with a detection in its gate.
struct PairBranch {
  int hypothesis;
  int pair;
  /// Of the pair's likelihood.
  double share;
};

class ScanPairs {
 public:
  ScanPairs(Context& context, const TrackerOptions& options, int measured);

  /// Throws InvalidArgument for bad scores or clutter densities.
  static void check(const Detections& detections);
  /// Sets what each detection would be without a track.
  void weigh_rows(const Detections& detections, const ClutterEstimate& clutter,
                  const LifeCycle& life);
  /// Finds the gated pairs, track by track, with their likelihood ratios.
  void gate(std::span<const FollowedTarget> targets, const FactoredScan& scan,
            Kinematics& kinematics);
  /// `evidence` is asked about the first `forecasts` tracks.
  void add_evidence(std::span<const FollowedTarget> targets, AppearanceModel& appearance,
                    const PairEvidence& evidence, int forecasts);
  const Association& associate(std::span<const FollowedTarget> targets);

  /// That the row is a new target, if no track caused it.
  [[nodiscard]] double fresh(int row) const { return fresh_[row]; }
  [[nodiscard]] const std::vector<GatedPair>& pairs() const { return pairs_; }
  /// A track's pairs end where the next one's begin.
  [[nodiscard]] int first_pair(int track) const { return first_pairs_[track]; }
  [[nodiscard]] std::span<const PairBranch> branches(int track) const;
  /// That a visible target causes a detection in its gate.
  [[nodiscard]] double chance(const FollowedTarget& target) const;
  void count(TrackerSummary& summary) const;

 private:
  void add_track(int track, const FollowedTarget& target, int first_hypothesis,
                 std::span<const GateHit> hits);

  TrackMethod method_;
  double in_gate_;
  std::optional<double> given_density_;
  PairGate gate_;
  Associator associator_;

  double log_density_ = 0;
  /// Of each row.
  std::vector<double> fresh_;
  std::vector<double> log_evidence_;
  std::vector<int> pair_of_row_;

  std::vector<GatedPair> pairs_;
  std::vector<double> totals_;
  std::vector<int> first_pairs_;
  std::vector<PairBranch> branches_;
  std::vector<int> first_branches_;
  std::vector<TrackChance> chances_;
  /// For `gnn`.
  Association assigned_;
  std::vector<GatedPair> chosen_;
};

}  // namespace credent
