#pragma once

// Where an entity is. It either rests or moves, and may start or stop at any time (interacting
// multiple models). Scenes of fewer than three dimensions leave the other axes zero.

#include <Eigen/Core>

#include "credent/world/belief.hpp"
#include "host/world/state_bytes.hpp"

namespace credent::dynamic {

/// Squared deviations beyond which an observation is not of an entity at rest, or in motion.
inline constexpr double rest_gate = 36;
inline constexpr double motion_gate = 25;

struct MotionModel {
  /// Whether it moves about by itself, so that it is looked for wherever it could have got to.
  bool mobile = false;
  /// Whether like things that are seen one by one along a line at a walking pace are one mover. A
  /// sensor that passes a row gives the same observations.
  bool slow_trails = false;
  /// Deviation of a velocity that is not known yet, on each axis.
  double speed = 1;
  /// Deviation of the velocity's change in a second.
  double acceleration = 1.5;
  /// Variance that the position of an entity at rest gains in a second.
  double drift = 1e-7;
  /// How often in a second it starts to move, and stops.
  double start_rate = 0.005;
  double stop_rate = 0.5;
  /// Seconds for which a moving entity is followed without an observation.
  double horizon = 2;

  /// The longest step between single observations that is taken for motion, before several agree.
  [[nodiscard]] double unprompted_step() const { return 0.4 * speed; }
  /// This model for an entity that is said to be mobile.
  [[nodiscard]] MotionModel as_mobile() const;
};

struct Gaussian3 {
  Eigen::Vector3d mean = Eigen::Vector3d::Zero();
  Eigen::Matrix3d covariance = Eigen::Matrix3d::Zero();

  /// The moments of a continuous belief, made safe to invert.
  [[nodiscard]] static Gaussian3 of(const Belief& belief);
  [[nodiscard]] Belief belief(int dimension) const;
  /// Along the widest axis.
  [[nodiscard]] double variance() const { return covariance.diagonal().maxCoeff(); }
};

/// How a difference fits a covariance.
struct Misfit {
  Misfit(const Eigen::Vector3d& difference, const Eigen::Matrix3d& covariance, int dimension);

  [[nodiscard]] double density() const;

  Eigen::Matrix3d precision;
  /// The precision times the difference.
  Eigen::Vector3d pull;
  double squared = 0;
  /// The density of no difference.
  double peak = 0;
};

/// An observed position.
struct Fix {
  double time = 0;
  int dimension = 0;
  Gaussian3 position;
  bool has_velocity = false;
  Gaussian3 velocity;
  /// Whether it is part of a scan, which would have shown an entity that stayed where it was.
  bool in_scan = false;
  /// Whether its entity is known, and need not be near.
  bool certain = false;
};

/// The density of a fix, by what the entity did since the last.
struct FixDensity {
  double stayed = 0;
  double started = 0;
  double went_on = 0;

  [[nodiscard]] double total() const { return stayed + started + went_on; }
};

/// Fixes of an entity lie within `radius` of `centre`, give or take their own noise. For `seconds`,
/// that grows by `rate` each second, to at most `growth` more.
struct Reach {
  Eigen::Vector3d centre = Eigen::Vector3d::Zero();
  double time = 0;
  float radius = 0;
  float rate = 0;
  float growth = 0;
  float seconds = 0;
};

class Motion {
 public:
  /// Nowhere.
  Motion() = default;
  Motion(const Fix& fix, const MotionModel& model);
  /// For a fix with a velocity, which several before it bear out.
  [[nodiscard]] static Motion under_way_at(const Fix& fix, const MotionModel& model);

  [[nodiscard]] bool placed() const { return dimension_ > 0; }
  [[nodiscard]] int dimension() const { return dimension_; }
  /// Of the latest fix.
  [[nodiscard]] double time() const { return time_; }
  [[nodiscard]] const Eigen::Vector3d& last_fix() const { return last_fix_; }
  [[nodiscard]] double fix_variance() const { return fix_variance_; }
  /// The probability that it was moving then.
  [[nodiscard]] double moving() const { return moving_; }
  /// Whether the last few fixes all say so, and not just a stray one.
  [[nodiscard]] bool under_way() const { return strides_ >= 3; }

  /// All zero for a fix outside the gates.
  [[nodiscard]] FixDensity density(const Fix& fix, const MotionModel& model) const;
  /// The fix may be older than the latest. One that is out of reach starts the estimate afresh.
  void update(const Fix& fix, const MotionModel& model);
  /// Changes the time of the latest fix.
  void set_time(double time);

  /// Until the next fix it has no course of its own, but has gone at `velocity` up to `time`.
  void carry(double time, const Eigen::Vector3d& velocity, const MotionModel& model);
  [[nodiscard]] bool carried() const { return carried_until_ > time_; }
  /// Where it has been carried to, or else `centre`.
  [[nodiscard]] Eigen::Vector3d carried_centre() const { return centre() + carried_by_; }

  /// As of the latest fix.
  [[nodiscard]] Eigen::Vector3d centre() const;
  [[nodiscard]] Gaussian3 position(double time, const MotionModel& model) const;
  /// What queries report: `position`, unless it is carried. Association does not rely on that
  /// guess.
  [[nodiscard]] Gaussian3 shown(double time, const MotionModel& model) const;
  [[nodiscard]] Gaussian3 velocity(double time, const MotionModel& model) const;
  [[nodiscard]] Reach reach(const MotionModel& model) const;

  void save(StateWriter& state) const;
  void load(StateReader& state);

 private:
  struct Course {
    Gaussian3 position;
    Gaussian3 velocity;
    /// Of the position with the velocity.
    Eigen::Matrix3d cross = Eigen::Matrix3d::Zero();

    void advance(double seconds, double acceleration, int dimension);
    /// With a position of `lag` seconds earlier.
    [[nodiscard]] Misfit misfit(const Gaussian3& observed, double lag, int dimension) const;
    void correct(const Gaussian3& observed, double lag, int dimension);
    void correct_velocity(const Gaussian3& observed, int dimension);
    void blend(const Course& other, double share);
  };
  struct Forecast;

  template <class Self, class Visit>
  static void each_number(Self& self, const Visit& visit);
  [[nodiscard]] Forecast forecast(const Fix& fix, const MotionModel& model) const;
  [[nodiscard]] bool roams(const MotionModel& model) const { return model.mobile || moving_ > 0.5; }

  int dimension_ = 0;
  int strides_ = 0;
  bool scanned_ = false;
  bool first_ = true;
  double time_ = 0;
  double moving_ = 0;
  double fix_variance_ = 0;
  Eigen::Vector3d last_fix_ = Eigen::Vector3d::Zero();
  Gaussian3 rest_;
  /// Only while `moving_` is positive.
  Course course_;
  double carried_until_ = -1e300;
  Eigen::Vector3d carried_by_ = Eigen::Vector3d::Zero();
};

}  // namespace credent::dynamic
