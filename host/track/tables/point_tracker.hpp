#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "credent/track/track_table.hpp"
#include "host/track/tables/point_scale.hpp"

namespace credent::tracking {

/// A `Tracker` of points that takes the deviations which its options lack from the scans so far.
/// Until it has confirmed a track, it starts over whenever they prove far off.
class PointTracker {
 public:
  /// `context` must outlive it. Throws InvalidArgument for a bad option.
  PointTracker(Context& context, const PointTrackOptions& options, int dimension,
               std::vector<TrackAttribute> attributes);
  PointTracker(const PointTracker&) = delete;
  PointTracker& operator=(const PointTracker&) = delete;

  /// `deviations` is empty or shaped like the positions, with NaN where the noise applies.
  const std::vector<Track>& step(double time, Detections detections, Eigen::MatrixXd deviations);

  [[nodiscard]] const Tracker& tracker() const { return *tracker_; }
  /// Given or found.
  [[nodiscard]] std::optional<double> noise() const { return noise_ ? noise_ : scale_.noise(); }

 private:
  struct Scan {
    double time;
    Detections detections;
    Eigen::MatrixXd deviations;
  };

  void learn(const Scan& scan);
  void start_over();
  void feed(Scan& scan);
  [[nodiscard]] double unit_of_time() const;
  [[nodiscard]] double acceleration() const;
  [[nodiscard]] double speed() const;

  Context& context_;
  PointTrackOptions options_;
  int dimension_;
  std::vector<TrackAttribute> attributes_;
  /// From the options or the detections' own deviations.
  std::optional<double> noise_;
  PointScale scale_;
  std::optional<double> last_time_;
  /// The first times between scans, sorted, and their median.
  std::vector<double> intervals_;
  double interval_ = 1;
  /// The latest scans, as long as it may start over.
  std::deque<Scan> held_;
  std::unique_ptr<Tracker> tracker_;
  /// That with which `tracker_` was made.
  double speed_ = 0;
  bool is_settled_ = false;
  const std::vector<Track> none_;
};

}  // namespace credent::tracking
