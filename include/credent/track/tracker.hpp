#pragma once

// Follows an unknown number of targets through scans of detections, among which some are false.

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "credent/kernels/context.hpp"
#include "credent/mixture/gaussian_mixture.hpp"
#include "credent/reduce/reduce.hpp"
#include "credent/track/association.hpp"
#include "credent/track/track_model.hpp"

namespace credent {

enum class TrackMethod {
  /// Global nearest neighbour: each track takes the detection of the best assignment.
  gnn,
  /// Each track averages over the detections in its gate, and is kept by its hits and misses.
  pda,
  /// The same, but kept by its probability of existence.
  ipda,
  /// The same, but tracks compete for detections.
  jipda,
  /// The same, but each track keeps a mixture of hypotheses instead of their average.
  mht,
};

/// Probabilities are per scan.
struct TrackerOptions {
  TrackMethod method = TrackMethod::jipda;
  /// That a target which is not hidden is detected.
  double detection_probability = 0.9;
  /// The share of true detections that fall outside the gate. Less examines more pairs.
  double gate = 1e-3;
  /// Detections without a track, false or new, per scan and unit of measured volume. By default
  /// their recent number over the volume in which detections have been seen.
  std::optional<double> clutter_density;

  /// That a detection without a track is a new target; 0 starts no tracks. By default from 0.01 to
  /// 0.2, falling with the number of such detections.
  std::optional<double> initial_existence;
  /// That a target stays. Closer to 1 bridges more misses but reports a departure later.
  double survival = 0.99;
  /// The mean time that a target stays. It replaces `survival`, for irregular scans.
  std::optional<double> lifetime;
  /// That a target becomes hidden, and that a hidden one reappears. With these a track outlasts
  /// a long run of misses.
  double occlusion = 0;
  double reappearance = 0.1;

  /// A track is confirmed once it has this existence and this many hits: by default 2, or 4 for
  /// `pda`, which has no existence.
  double confirm_existence = 0.95;
  std::optional<int> confirm_hits;
  /// A track is deleted below this existence, or after more than `max_misses` in a row. That has no
  /// limit by default, except for `pda`: 4, and none before confirmation.
  double delete_existence = 0.002;
  std::optional<int> max_misses;

  /// A detection or miss of less probability is left out of a track's update; at most 0.01. More is
  /// quicker, but forgets unlikely explanations.
  double least_branch = 1e-8;

  AssociationOptions association;
  /// How `mht` bounds the hypotheses of a track: by default to 8 components. Until it is
  /// confirmed, the method is `runnalls`.
  ReduceOptions reduction;
  /// Sees each confirmed mixture that `mht` had to reduce, and what became of it.
  std::function<void(const GaussianMixture& before, const GaussianMixture& after)> on_reduction;
};

/// One scan of N detections, which may be none. All but `positions` may be left empty.
struct Detections {
  /// N × m.
  Eigen::MatrixXd positions;
  /// Positive definite and side by side, m × Nm.
  Eigen::MatrixXd covariances;
  /// The detector's confidence, from 0 to 1. The odds s / (1 − s), within 1e±4, are the evidence
  /// for a target against clutter, so 0.5 and NaN say nothing.
  Eigen::VectorXd scores;
  /// N rows, with the columns of the model's attributes in turn. An attribute that has a NaN was
  /// not observed, and neither was a histogram or label of zeros.
  Eigen::MatrixXd attributes;
  /// Replaces the option `clutter_density` at each detection.
  Eigen::VectorXd clutter_densities;
};

struct Track {
  /// From 1 in the order of confirmation, and never used again; 0 before confirmation.
  std::int64_t id = 0;
  /// Counts all tracks in the order of birth, so it also follows one that is not yet confirmed.
  std::int64_t serial = 0;
  /// Of the state, given that the target exists.
  Estimate estimate;
  double existence = 0;
  /// The row of the last scan that is most probably this target's, or −1 if it was probably missed.
  int detection = -1;
  /// That it caused that row; 0 without one.
  double probability = 0;
  /// Scans with a detection, and scans without one since the last.
  int hits = 0;
  int misses = 0;
  double first_time = 0;
  double last_hit_time = 0;
  /// As a row of `Detections::attributes`, with shares that sum to 1; NaN if never observed.
  Eigen::VectorXd attributes;
};

/// A track as predicted for the coming scan. Its `estimate`, its `existence` and the probability
/// here may be edited, say for a camera that moved or a target that left the field of view.
struct TrackForecast {
  Track track;
  double detection_probability = 0;
};

/// More evidence, as a log-likelihood ratio, that a row of the scan came from a forecast's target.
using PairEvidence = std::function<double(int forecast, int row)>;

/// Totals over all scans.
struct TrackerSummary {
  std::int64_t scans = 0;
  std::int64_t detections = 0;
  /// Pairs of a hypothesis and a detection whose likelihood was computed, and those in the gate.
  std::int64_t examined_pairs = 0;
  std::int64_t gated_pairs = 0;
  std::int64_t started = 0;
  std::int64_t confirmed = 0;
  /// As in `Association`.
  std::int64_t propagated = 0;
  std::int64_t unconverged = 0;
  /// Mixtures that `mht` reduced, and those that `wc` refused and left to `runnalls`.
  std::int64_t reductions = 0;
  std::int64_t refused_reductions = 0;
  /// The last scan's, given or estimated.
  double clutter_density = 0;
};

class Tracker {
 public:
  /// `context` must outlive the tracker. Throws InvalidArgument, naming the matrix or option.
  Tracker(Context& context, const TrackModel& model, const TrackerOptions& options = {});
  Tracker(Tracker&& other) noexcept;
  Tracker& operator=(Tracker&& other) noexcept;
  ~Tracker();

  /// Predicts to `time`, takes in the scan and returns `tracks()`. Pass empty scans too: they are
  /// misses. Scans of several sensors may share a time. Throws InvalidArgument, and changes
  /// nothing, for an earlier time, a bad detection (naming its row) or a bad F or Q. It also
  /// throws if over 2^24 pairs lie close together, which leaves the tracks predicted to `time`.
  const std::vector<Track>& step(double time, const Detections& detections);

  /// The first half of `step`: all tracks at `time`, confirmed or not, by serial.
  std::span<TrackForecast> predict(double time);
  /// The second half, with any edits to the forecasts. `evidence` is asked about each gated pair.
  /// Throws InvalidArgument, and changes nothing, for a bad detection or edit, or unless a
  /// `predict` is waiting for it.
  const std::vector<Track>& update(const Detections& detections, const PairEvidence& evidence = {});

  /// Adds a confirmed track for a target that is known at the time of the last scan, or of the
  /// first if there was none. Returns its id.
  std::int64_t add(const Estimate& state, double existence = 1);

  /// The confirmed tracks, by id. They include those that are probably gone but not yet deleted.
  [[nodiscard]] const std::vector<Track>& tracks() const;
  /// The others, by serial.
  [[nodiscard]] std::vector<Track> tentative() const;
  /// The state of a confirmed track, with one component unless the method is `mht`. Throws
  /// InvalidArgument if there is no such track.
  [[nodiscard]] GaussianMixture hypotheses(std::int64_t id) const;
  [[nodiscard]] const TrackerSummary& summary() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace credent
