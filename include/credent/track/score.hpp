#pragma once

// How well tracks agree with the truth: GOSPA (Rahmathullah, García-Fernández and Svensson, 2017),
// CLEAR MOT (Bernardin and Stiefelhagen, 2008) and IDF1 (Ristani et al., 2016).

#include <Eigen/Core>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

namespace credent {

/// distance^order = localisation + missed + spurious.
struct Gospa {
  double distance = 0;
  /// The sum of distance^order over the pairs.
  double localisation = 0;
  /// cutoff^order / 2 for each true object without a partner.
  double missed = 0;
  /// The same for each estimate.
  double spurious = 0;
};

/// The GOSPA metric with alpha = 2 between two sets of points, one a row; either may be empty.
/// Throws InvalidArgument unless the points are finite and of one dimension, `cutoff` is positive
/// and `order` at least 1.
[[nodiscard]] Gospa gospa(const Eigen::Ref<const Eigen::MatrixXd>& truth,
                          const Eigen::Ref<const Eigen::MatrixXd>& estimates, double cutoff,
                          double order = 2);

/// What a true object counts for. MOTChallenge's ground truth has all three.
enum class TruthRole : std::uint8_t {
  scored,
  /// Cannot be missed, and a track on it is false.
  unscored,
  /// Cannot be missed, and a track on it is left out.
  distractor,
};

/// The tracks or the true objects of one time.
struct ObjectFrame {
  double time = 0;
  /// Each once.
  std::vector<std::int64_t> ids;
  /// One row per id: its coordinates, or a box's left, top, width and height.
  Eigen::MatrixXd values;
  /// Of true objects: one per id, or none if all are scored.
  std::vector<TruthRole> roles;
};

struct TrackScoreOptions {
  /// Whether the rows are boxes, whose distance is 1 - IoU. That of points is Euclidean.
  bool boxes = false;
  /// The largest distance at which a track stands for an object, and GOSPA's cutoff. By default 0.5
  /// for boxes and 5 for points.
  std::optional<double> cutoff;
  /// GOSPA's exponent.
  double order = 2;
};

struct TrackScore {
  std::int64_t frames = 0;
  /// Rows of the truth and of the tracks, over all frames.
  std::int64_t truth_rows = 0;
  std::int64_t track_rows = 0;
  std::int64_t false_positives = 0;
  std::int64_t false_negatives = 0;
  /// How often an object was matched with another track than the last time.
  std::int64_t switches = 0;
  /// How often an object was matched again after a gap.
  std::int64_t fragmentations = 0;
  /// Distinct true objects, and those matched in over 80% and in under 20% of their frames.
  std::int64_t objects = 0;
  std::int64_t mostly_tracked = 0;
  std::int64_t mostly_lost = 0;
  /// 1 - (false positives + false negatives + switches) / truth rows; NaN without those.
  double mota = 0;
  /// The mean IoU of matched boxes, or the mean distance of matched points; NaN without a match.
  double motp = 0;
  /// The share of all rows that agree when each object has one track for good; NaN without rows.
  double idf1 = 0;
  /// The mean of each field over the frames.
  Gospa gospa;
  /// The one that was used.
  double cutoff = 0;
};

/// Scores a run frame by frame, by the rules of MOTChallenge's evaluation kit: a match of the last
/// frame is kept while it holds, and the others are as close as they can be. Memory grows with the
/// pairs of object and track that ever came close.
class TrackScorer {
 public:
  /// Throws InvalidArgument for a cutoff or an order that `gospa` refuses.
  explicit TrackScorer(const TrackScoreOptions& options = {});

  /// The next frame; its times are not read. Throws InvalidArgument, and changes nothing, for a
  /// repeated id, values that are not finite and shapes that do not agree.
  void add(const ObjectFrame& truth, const ObjectFrame& tracks);

  [[nodiscard]] TrackScore score() const;

 private:
  struct History {
    std::int64_t rows = 0;
    std::int64_t matches = 0;
    /// Of the last match.
    std::int64_t track = 0;
    std::int64_t round = 0;
  };

  void add_scored(const ObjectFrame& truth, const ObjectFrame& tracks);

  TrackScoreOptions options_;
  TrackScore sums_;
  /// Counts the frames that had both objects and tracks.
  std::int64_t round_ = 0;
  std::unordered_map<std::int64_t, History> objects_;
  /// The frames in which an object and a track were within the cutoff.
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> together_;
};

/// Scores whole runs, whose frames ascend in time. A time that only one of them has is an empty
/// frame of the other. Times that differ only by rounding are the same.
[[nodiscard]] TrackScore score_tracks(std::span<const ObjectFrame> truth,
                                      std::span<const ObjectFrame> tracks,
                                      const TrackScoreOptions& options = {});

}  // namespace credent
