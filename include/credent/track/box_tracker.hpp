#pragma once

// Follows the boxes of a detector through the frames of a video, without its pictures.

#include <Eigen/Core>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "credent/track/tracker.hpp"

namespace credent {

/// What a detector's scores mean.
enum class ScoreScale {
  /// Probabilities, raised so that the best is at least 0.9, until one lies outside 0 to 1; from
  /// then on ranks. Scores that are all equal are ignored.
  automatic,
  probability,
  /// Only a score's place among the recent ones counts, so any scale will do.
  rank,
  /// All detections are equally credible.
  none,
};

/// The settings of a `Tracker` that suit people in video.
[[nodiscard]] TrackerOptions box_tracker_defaults();

struct BoxTrackerOptions {
  /// Its `clutter_density` counts lengths in box heights, and is 1 by default. `mht` takes a tenth
  /// of its `least_branch`.
  TrackerOptions tracker = box_tracker_defaults();
  ScoreScale score_scale = ScoreScale::automatic;
  /// The typical speed in box heights per frame, which sets how fast velocities may change. By
  /// default it is learned from the tracks, so the frame rate need not be known.
  std::optional<double> pace;
  /// Whether a jolt that all boxes share is put down to the camera.
  bool camera = true;
  /// A track without a detection is reported, for one frame or while it is behind another, if its
  /// box is right with more than this probability. 1 reports only what was detected.
  double report_probability = 0.6;
};

struct TrackedBox {
  std::int64_t id = 0;
  /// Left, top, width and height, cut to the area in which there have been detections.
  Eigen::Vector4d box;
  double existence = 0;
  /// The row that it took in this frame, or −1.
  int detection = -1;
};

/// A `Tracker` of centre, size and their rates. All lengths are in proportion to a box's height, so
/// the picture's resolution does not matter. A box that reaches lower is taken to be in front.
class BoxTracker {
 public:
  /// `context` must outlive the tracker. Throws InvalidArgument, naming the option.
  explicit BoxTracker(Context& context, const BoxTrackerOptions& options = {});
  BoxTracker(BoxTracker&& other) noexcept;
  BoxTracker& operator=(BoxTracker&& other) noexcept;
  ~BoxTracker();

  /// Takes the next frame, also an empty one: rows of left, top, width and height, and one score
  /// each, NaN or none. Returns the boxes to report, by id. Throws InvalidArgument, and changes
  /// nothing, for a size outside 1e-9 to 1e9, a corner beyond 1e12, or a score that is off its
  /// scale.
  const std::vector<TrackedBox>& step(const Eigen::Ref<const Eigen::MatrixXd>& boxes,
                                      const Eigen::VectorXd& scores = {});

  /// The one within. A state is centre, width and height, then their rates per frame.
  [[nodiscard]] const Tracker& tracker() const;
  /// As given or learned so far.
  [[nodiscard]] double pace() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace credent
