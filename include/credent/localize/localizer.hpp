#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "credent/kernels/context.hpp"
#include "credent/localize/occupancy_map.hpp"
#include "credent/localize/scan.hpp"
#include "credent/mixture/gaussian_mixture.hpp"
#include "credent/mixture/model.hpp"

namespace credent {

enum class Drive {
  /// Wheels that roll and do not slide: a step strays sideways mostly through its heading error.
  differential,
  /// A step is as uncertain across its direction as along it.
  omnidirectional
};

/// The standard deviations of one step's error, as sums of these terms.
struct MotionOptions {
  Drive drive = Drive::differential;
  /// In metres: for every scan, each metre driven and each radian turned.
  double position_per_scan = 0.02;
  double position_per_metre = 0.1;
  double position_per_radian = 0.05;
  /// The same in radians.
  double heading_per_scan = 0.02;
  double heading_per_metre = 0.05;
  double heading_per_radian = 0.2;
  /// The chance that the robot starts to move against the direction that its odometry reports, as
  /// with encoders that count without a sign. It applies while the speed changes. At most ½.
  double reversal = 0.005;
};

enum class BeamModel {
  /// Scores the distance from each beam's end to the nearest obstacle, with one look-up.
  likelihood_field,
  /// Scores each range against the one that the map predicts. It knows that beams do not pass
  /// through walls, and takes tens of times as long.
  ray_cast
};

struct LaserOptions {
  /// The laser's pose in the frame whose motion the odometry reports.
  Pose mount;
  /// Its angles then run clockwise, seen from above.
  bool upside_down = false;
  BeamModel model = BeamModel::likelihood_field;
  /// The most returns of a scan that are used, evenly spread over it. From 1 to 2,048.
  int beams = 100;
  /// Of a range and the map together, in metres. By default 0.1, or the side of a cell if larger.
  std::optional<double> range_deviation;
  /// Neighbouring beams share their errors, so a scan weighs as much as this many at most.
  double independent_beams = 30;
  /// Replaces the Gaussian of `range_deviation`: a density of measured minus true range in metres,
  /// from `credent fit`. It has one column, or two of which the measured range is given.
  std::optional<Model> range_errors;
};

struct LocalizerOptions {
  /// Where the robot is at the first scan. Without it, it may be anywhere.
  std::optional<Pose> start;
  /// Of x, y and heading, for `start` and for a `reset` that gives none.
  Eigen::Matrix3d start_covariance = Eigen::Vector3d(0.01, 0.01, 0.0025).asDiagonal();
  /// The most particles. A lost robot searches the map with them all, and a known pose takes only
  /// as many as its spread calls for.
  std::int64_t particles = 100'000;
  /// Always uses all of them.
  bool fixed_count = false;
  /// Lowers the count so that a scan takes about this many seconds at most. Results then depend on
  /// the machine and its load.
  std::optional<double> budget;
  /// The robot counts as lost once scans keep fitting worse than this; see `Localization::fit`.
  double lost_fit = 0.6;
  /// Whether the map is searched from coarse to fine, at a global start and whenever scans fit
  /// badly. Without it this is plain Monte Carlo localisation, which does not recover.
  bool search = true;
  /// Whether a robot that stands still keeps its estimate, instead of weighing the same view again.
  bool hold = true;
  MotionOptions motion;
  LaserOptions laser;
  std::uint64_t seed = 0;
};

/// What is known after a scan.
struct Localization {
  /// The scan's stamp.
  double time = 0;
  /// The mean of the dominant mode, in the map's frame, and the covariance of its x, y and heading.
  Pose pose;
  Eigen::Matrix3d covariance = Eigen::Matrix3d::Zero();
  /// That mode's probability, and how many modes there are.
  double mode_weight = 1;
  int modes = 1;
  /// Do not trust the pose: scans fit badly, another place fits better, or none has been found yet.
  bool lost = false;
  /// The share of the scan that the map explains from `pose`, from 0 to 1. A scan without returns
  /// repeats the last value.
  double fit = 1;
  /// Returns that were used.
  int beams = 0;
  std::int64_t particles = 0;
  double effective_size = 0;
  /// Of the resampled particles, to the nearest 1,024th of their number.
  std::int64_t particles_off_map = 0;
  double latency_seconds = 0;
};

struct LocalizerCounts {
  std::int64_t scans = 0;
  /// Scans without a return, over which the odometry alone carries the pose.
  std::int64_t empty_scans = 0;
  std::int64_t no_returns = 0;
  /// Scans, and readings of the odometry, stamped earlier than the one before.
  std::int64_t backward_stamps = 0;
  /// Readings of the odometry that were not finite, and were left out.
  std::int64_t bad_odometry = 0;
  /// The sum over all scans.
  std::int64_t particles_off_map = 0;
  std::int64_t lost_scans = 0;
  /// Scans at which the map was searched, and how often that moved the robot to another place.
  std::int64_t searches = 0;
  std::int64_t recoveries = 0;
};

/// Finds and follows a robot on a map, by odometry and a laser; see docs/reference/localizer.md.
/// It serves one thread at a time. On the CPU, `add_odometry` and `update` allocate nothing.
class Localizer {
 public:
  /// `context` must outlive it. Throws InvalidArgument for a map without free cells, a start
  /// outside the map, and an option out of range.
  Localizer(Context& context, const OccupancyMap& map, const LocalizerOptions& options = {});
  Localizer(Localizer&& other) noexcept;
  Localizer& operator=(Localizer&& other) noexcept;
  ~Localizer();

  /// Remembers a reading; the last 4,096 are kept.
  void add_odometry(const Odometry& odometry);

  /// Takes in a scan, with the odometry interpolated to its stamp. Past the last reading that is
  /// extrapolated, by no more than the time between the last two. Throws InvalidArgument, and
  /// changes nothing, if the scan's angles are not finite or not as many as its ranges.
  const Localization& update(const Scan& scan);
  /// The same for a scan that comes with the odometry's pose. Its stamp then plays no part.
  const Localization& update(const Pose& odometry, const Scan& scan);

  /// Puts the robot at `pose`, as of the latest odometry. Throws InvalidArgument, and changes
  /// nothing, for a pose outside the map or a matrix that is no covariance.
  void reset(const Pose& pose, const std::optional<Eigen::Matrix3d>& covariance = {});
  /// Forgets where the robot is.
  void reset();

  /// After the last scan or reset.
  [[nodiscard]] const Localization& estimate() const;
  /// Every mode over x, y and heading, the dominant one first.
  [[nodiscard]] GaussianMixture modes() const;
  /// Up to 1,024 particles of equal weight that stand for all, as for a picture.
  [[nodiscard]] std::vector<Pose> particles() const;
  [[nodiscard]] const LocalizerCounts& counts() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace credent
