#include "credent/localize/localizer.hpp"

#include <fmt/core.h>

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "credent/core/error.hpp"
#include "host/core/stopwatch.hpp"
#include "host/localize/estimator/checks.hpp"
#include "host/localize/estimator/cloud.hpp"
#include "host/localize/estimator/particle_count.hpp"
#include "host/localize/estimator/search.hpp"
#include "host/localize/estimator/trust.hpp"

namespace credent {
namespace {

/// In metres: the range of a typical beam, which relates an error of heading to one of position.
constexpr double typical_range = 4;
/// KLD sampling alone would leave too few for the rare turns of the motion model.
constexpr double fewest_particles = 2048;
/// Scans from one place that are weighed before the robot counts as parked.
constexpr int settling_scans = 10;
/// The pose is in doubt unless its mode has this much of the weight.
constexpr double dominant_weight = 0.8;

/// A cloud, and the odometry's step in cells that it has not yet taken.
struct Hypothesis {
  Cloud cloud;
  Pose pending;

  [[nodiscard]] Pose pose() const { return compose(cloud.modes()[0].mean, pending); }
};

}  // namespace

class Localizer::State {
 public:
  State(Context& context, const OccupancyMap& map, const LocalizerOptions& options)
      : options_(checked(options)),
        errors_(context, options.laser, map.resolution()),
        grid_(map, errors_.deviation() * map.resolution()),
        returns_(grid_, errors_, options.laser),
        stages_(context.device(), grid_, errors_, options.laser),
        noise_{options.seed, 0},
        step_budget_(
            options.particles,
            options.laser.beams * (options.laser.model == BeamModel::ray_cast ? 5e-8 : 2e-9)),
        search_budget_(options.particles, 1e-6),
        trust_(options.lost_fit) {
    const auto add = [&] {
      // A first pass through both copies of the particles keeps page faults out of the updates.
      std::unique_ptr<Hypothesis> own(
          new Hypothesis{Cloud(context, grid_, stages_, options.particles, noise_), {}});
      own->cloud.scatter(options.particles);
      own->cloud.weigh();
      own->cloud.drive({}, options.particles);
      own->cloud.weigh();
      return own;
    };
    robot_ = add();
    if (options.search) rival_ = add();
    options.start ? reset(*options.start, options.start_covariance) : reset();
  }

  void add_odometry(const Odometry& reading) {
    if (!std::isfinite(reading.time) || !is_finite(reading.pose)) {
      ++counts_.bad_odometry;
      return;
    }
    if (!history_.add(reading)) ++counts_.backward_stamps;
    latest_odometry_ = reading.pose;
  }

  const Localization& update(const Scan& scan, const Pose* odometry) {
    stopwatch_ = {};
    check_angles(scan);
    ++counts_.scans;
    if (counts_.scans > 1 && scan.time < estimate_.time) ++counts_.backward_stamps;
    if (odometry != nullptr && is_finite(*odometry)) latest_odometry_ = *odometry;
    follow_odometry(odometry != nullptr ? *odometry : history_.at(scan.time));
    const std::int64_t missing = returns_.select(scan);
    const std::int64_t returned = std::ssize(scan.ranges) - missing;
    counts_.no_returns += missing;
    returns_.size() == 0 ? take_empty_scan(returned) : take_returns(missing > returned);

    estimate_.time = scan.time;
    estimate_.beams = returns_.size();
    publish();
    counts_.particles_off_map += estimate_.particles_off_map;
    counts_.lost_scans += estimate_.lost ? 1 : 0;
    estimate_.latency_seconds = stopwatch_.seconds();
    return estimate_;
  }

  void reset(const Pose& pose, const std::optional<Eigen::Matrix3d>& covariance) {
    const Pose own = grid_.from_world(pose);
    if (!is_finite(pose)) throw InvalidArgument("the robot's pose is not finite");
    if (!grid_.on_map(own.x, own.y)) {
      throw InvalidArgument(fmt::format(
          "the pose {}, {}, {} is outside the map; give x and y in metres, in the map's frame",
          pose.x, pose.y, pose.heading));
    }
    const Eigen::Matrix3d factor =
        pose_covariance_factor(covariance.value_or(options_.start_covariance));
    robot_->cloud.place(own, grid_.world_axes().inverse() * factor, options_.particles);
    start_again(true);
    estimate_.pose = compose(pose, {});
  }

  void reset() {
    robot_->cloud.scatter(options_.particles);
    start_again(false);
  }

  [[nodiscard]] const Localization& estimate() const { return estimate_; }
  [[nodiscard]] const LocalizerCounts& counts() const { return counts_; }

  [[nodiscard]] GaussianMixture modes() const {
    const std::vector<Mode>& modes = robot_->cloud.modes();
    Eigen::VectorXd weights(modes.size());
    Eigen::MatrixXd means(modes.size(), 3);
    std::vector<Eigen::MatrixXd> covariances;
    for (int k = 0; k < weights.size(); ++k) {
      const Pose pose = k == 0 ? estimate_.pose : world_pose(modes[k].mean);
      weights[k] = modes[k].weight;
      means.row(k) << pose.x, pose.y, pose.heading;
      covariances.emplace_back(world_covariance(modes[k]));
    }
    return {weights, means, covariances};
  }

  [[nodiscard]] std::vector<Pose> particles() const {
    const std::int64_t count = std::min<std::int64_t>(sample_size, robot_->cloud.count());
    std::vector<Pose> poses;
    poses.reserve(count);
    for (std::int64_t i = 0; i < count; ++i) {
      const auto row = robot_->cloud.sample().row(i * sample_size / count);
      poses.push_back(world_pose({row[0], row[1], row[2]}));
    }
    return poses;
  }

 private:
  void start_again(bool given) {
    robot_->cloud.weigh();
    robot_->cloud.summarise(true);
    robot_->pending = {};
    odometry_ = latest_odometry_;
    placed_ = given;
    has_rival_ = false;
    pace_ = {};
    still_scans_ = 0;
    trust_.restart(given);
    estimate_.fit = given ? 1 : 0;
    publish();
  }

  void follow_odometry(const std::optional<Pose>& odometry) {
    if (!odometry) return;
    if (!is_finite(*odometry)) {
      ++counts_.bad_odometry;
      return;
    }
    const Pose metres = between(odometry_.value_or(*odometry), *odometry);
    odometry_ = odometry;
    const Pose step{grid_.cells(metres.x), grid_.cells(metres.y), metres.heading};
    // No robot crosses its whole map between two scans: the odometry has started again.
    if (!is_finite(step) || std::hypot(step.x, step.y) > grid_.diagonal()) {
      ++counts_.bad_odometry;
      return;
    }
    pace_.add(std::hypot(step.x, step.y));
    robot_->pending = compose(robot_->pending, step);
    if (has_rival_) rival_->pending = compose(rival_->pending, step);
  }

  [[nodiscard]] bool stands_still() const {
    const Pose& step = robot_->pending;
    return options_.hold && std::hypot(step.x, step.y) < grid_.cells(0.01) &&
           std::abs(step.heading) < 0.005;
  }

  [[nodiscard]] std::optional<double> seconds_left(double share) const {
    if (!options_.budget) return std::nullopt;
    return (*options_.budget - stopwatch_.seconds()) * share;
  }

  /// One step of the particle filter, in a share of the time that is left.
  void advance(Hypothesis& own, double share) {
    const Stopwatch stopwatch;
    Step step = uncertain_step(std::exchange(own.pending, {}), pace_, options_.motion, grid_);
    // Without returns nothing could tell a reversal, or split a mode.
    const bool blind = returns_.size() == 0;
    if (blind) step.start_reversing = step.keep_reversing = 0;
    std::int64_t count = options_.particles;
    if (!options_.fixed_count) {
      const double side = errors_.deviation();
      const double bins = own.cloud.bins_after(step, side, side / grid_.cells(typical_range));
      // The weights of modes that fit alike drift by chance, and more so with few particles.
      const bool undecided = own.cloud.modes()[0].weight < 0.95;
      count = step_budget_.allow(undecided ? HUGE_VAL : std::max(kld_count(bins), fewest_particles),
                                 seconds_left(share));
    }
    own.cloud.drive(step, count);
    own.cloud.weigh(returns_);
    own.cloud.summarise(blind && own.cloud.modes().size() == 1);
    if (!blind) step_budget_.record(count, stopwatch.seconds());
  }

  void search(Hypothesis& own) {
    const Stopwatch stopwatch;
    const bool with_all = options_.fixed_count || trust_.lost();
    const double wanted = with_all ? HUGE_VAL : particles_to_search(grid_, returns_);
    const std::int64_t count =
        search_budget_.allow(std::max(wanted, fewest_particles), seconds_left(0.9));
    search_map(own.cloud, grid_, returns_, count);
    own.pending = {};
    search_budget_.record(count, stopwatch.seconds());
    ++counts_.searches;
  }

  void take_empty_scan(std::int64_t longer_than_the_map) {
    ++counts_.empty_scans;
    if (longer_than_the_map > 0) {
      estimate_.fit = 0;
      trust_.observe({.others = static_cast<int>(longer_than_the_map)}, /*sparse=*/true);
    }
    if (stands_still()) return;
    still_scans_ = 0;
    advance(*robot_, 0.9);
  }

  /// Whether the robot stands where it has settled, and sees nothing that speaks against that.
  bool holds() {
    still_scans_ = stands_still() ? std::min(still_scans_ + 1, settling_scans + 1) : 0;
    if (still_scans_ <= settling_scans) return false;
    fit_ = returns_.fit_at(robot_->pose());
    if (fit_.share() >= std::max(weighed_fit_ - 0.1, options_.lost_fit)) return true;
    still_scans_ = 0;
    return false;
  }

  void take_returns(bool sparse) {
    const bool first_search = options_.search && !std::exchange(placed_, true);
    if (first_search || !holds()) {
      // A search may follow, and needs its share of the time.
      const double share = options_.search && (has_rival_ || trust_.wants_search()) ? 0.4 : 0.9;
      first_search ? search(*robot_) : advance(*robot_, share);
      fit_ = returns_.fit_at(robot_->pose());
      weighed_fit_ = fit_.share();
    }
    estimate_.fit = fit_.share();
    trust_.observe(fit_, sparse);
    if (options_.search && !first_search && (has_rival_ || trust_.wants_search())) challenge();
  }

  /// Finds another place for the robot, or follows the one that was found.
  void challenge() {
    has_rival_ ? advance(*rival_, 0.9) : search(*rival_);
    const ScanFit fit = returns_.fit_at(rival_->pose());
    const Pose gap = between(robot_->pose(), rival_->pose());
    const double distance = std::hypot(gap.x, gap.y, gap.heading * grid_.cells(typical_range));
    const Trust::Verdict verdict = trust_.compare(fit, distance < 2 * grid_.tolerance());
    has_rival_ = verdict == Trust::Verdict::keep_watching;
    if (verdict != Trust::Verdict::adopt_rival) return;
    std::swap(robot_, rival_);
    trust_.restart(false);
    weighed_fit_ = estimate_.fit = fit.share();
    still_scans_ = 0;
    ++counts_.recoveries;
  }

  [[nodiscard]] Pose world_pose(const Pose& pose) const {
    return grid_.to_world(compose(pose, robot_->pending));
  }

  /// No pose is known better than the map's cells place its walls.
  [[nodiscard]] Eigen::Matrix3d world_covariance(const Mode& mode) const {
    Eigen::Matrix3d own = mode.covariance;
    own.diagonal() += Eigen::Vector3d(1, 1, std::pow(grid_.cells(typical_range), -2)) / 12;
    const Eigen::Matrix3d world = grid_.world_axes() * own * grid_.world_axes().transpose();
    return (world + world.transpose()) / 2;
  }

  /// Whether its deviation passes 1 m, or more on a coarse map, or half a radian.
  [[nodiscard]] bool is_vague(const Mode& mode) const {
    const Eigen::Matrix3d& own = mode.covariance;
    return std::sqrt(own(0, 0) + own(1, 1)) > 10 * grid_.tolerance() || std::sqrt(own(2, 2)) > 0.5;
  }

  void publish() {
    const Cloud& cloud = robot_->cloud;
    const Mode& dominant = cloud.modes()[0];
    estimate_.pose = world_pose(dominant.mean);
    estimate_.covariance = world_covariance(dominant);
    estimate_.mode_weight = dominant.weight;
    estimate_.modes = static_cast<int>(cloud.modes().size());
    estimate_.particles = cloud.count();
    estimate_.effective_size = cloud.effective_size();
    std::int64_t outside = 0;
    for (int i = 0; i < sample_size; ++i) {
      outside += grid_.on_map(cloud.sample()(i, 0), cloud.sample()(i, 1)) ? 0 : 1;
    }
    estimate_.particles_off_map = outside * cloud.count() / sample_size;
    estimate_.lost = trust_.lost() || dominant.weight < dominant_weight || is_vague(dominant) ||
                     2 * outside > sample_size;
  }

  LocalizerOptions options_;
  ErrorModel errors_;
  Grid grid_;
  Returns returns_;
  PoseStages stages_;
  kernels::NoiseKey noise_;
  ParticleBudget step_budget_;
  ParticleBudget search_budget_;
  Stopwatch stopwatch_;

  OdometryHistory history_;
  Pace pace_;
  /// The last that came in, and the one that the hypotheses have followed up to.
  std::optional<Pose> latest_odometry_;
  std::optional<Pose> odometry_;

  std::unique_ptr<Hypothesis> robot_;
  std::unique_ptr<Hypothesis> rival_;
  Trust trust_;
  /// Whether a start was given or searched for.
  bool placed_ = false;
  bool has_rival_ = false;
  int still_scans_ = 0;
  ScanFit fit_;
  /// Of the last scan that changed the weights.
  double weighed_fit_ = 1;

  Localization estimate_;
  LocalizerCounts counts_;
};

Localizer::Localizer(Context& context, const OccupancyMap& map, const LocalizerOptions& options)
    : state_(std::make_unique<State>(context, map, options)) {}
Localizer::Localizer(Localizer&& other) noexcept = default;
Localizer& Localizer::operator=(Localizer&& other) noexcept = default;
Localizer::~Localizer() = default;

void Localizer::add_odometry(const Odometry& odometry) { state_->add_odometry(odometry); }

const Localization& Localizer::update(const Scan& scan) { return state_->update(scan, nullptr); }

const Localization& Localizer::update(const Pose& odometry, const Scan& scan) {
  return state_->update(scan, &odometry);
}

void Localizer::reset(const Pose& pose, const std::optional<Eigen::Matrix3d>& covariance) {
  state_->reset(pose, covariance);
}

void Localizer::reset() { state_->reset(); }
const Localization& Localizer::estimate() const { return state_->estimate(); }
GaussianMixture Localizer::modes() const { return state_->modes(); }
std::vector<Pose> Localizer::particles() const { return state_->particles(); }
const LocalizerCounts& Localizer::counts() const { return state_->counts(); }

}  // namespace credent
