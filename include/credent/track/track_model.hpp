#pragma once

// How targets move, and what a detection tells about one.

#include <Eigen/Core>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "credent/filter/kalman.hpp"

namespace credent {

enum class TrackAttributeKind {
  /// Shares or counts at any scale, such as a colour histogram. Compared by Hellinger distance.
  histogram,
  /// Numbers in one unit, such as a size. Compared by Euclidean distance.
  number,
  /// A probability for each class, at any scale; 1 and zeros for a plain label.
  label,
};

/// Something beside the position that detections report, and that stays much the same for a target.
struct TrackAttribute {
  /// For messages.
  std::string name;
  TrackAttributeKind kind = TrackAttributeKind::number;
  /// Bins, numbers or classes.
  int size = 1;
  /// The root mean square distance of a reading from the target's own value, by default learned
  /// from the tracks. For a label, the share of readings that are random, by default 0.1.
  std::optional<double> noise;
  /// How many readings a track remembers. Fewer follow a change sooner but average less.
  double memory = 30;
};

/// x′ = F·x + w with w ~ N(0, Q), and a detection is H·x + v with v ~ N(0, R). There are n states,
/// up to 64, and m measured entries, up to 16.
struct TrackModel {
  /// Sets F and Q, which arrive as n × n zeros, for a step of `elapsed` > 0.
  std::function<void(double elapsed, Eigen::MatrixXd& transition, Eigen::MatrixXd& covariance)>
      motion;
  /// H, m × n, with independent rows.
  Eigen::MatrixXd observation;
  /// R, positive definite, for detections that bring none.
  Eigen::MatrixXd observation_covariance;
  /// The state of a new target. Its first detection replaces the part that H measures.
  Estimate birth;
  /// A measured entry that is positive and tells the target's size, such as a box's height. The
  /// deviations in Q, R and `birth` are then multiples of it. A detection's own covariance is not.
  std::optional<int> scale_entry;
  std::vector<TrackAttribute> attributes;
};

/// Deviations for each of d measured entries. The state is those entries, then their velocities.
struct ConstantVelocity {
  /// Of a detection.
  Eigen::VectorXd noise;
  /// Of the change of velocity over one unit of time. It grows with the root of the time.
  Eigen::VectorXd acceleration;
  /// Of a new target's velocity.
  Eigen::VectorXd speed;
};

/// Throws InvalidArgument unless the three have one size, and are finite and not negative.
[[nodiscard]] TrackModel track_model(const ConstantVelocity& deviations);
/// The same with equal deviations along all axes.
[[nodiscard]] TrackModel constant_velocity_model(int dimension, double noise = 1,
                                                 double acceleration = 1, double speed = 10);
/// For a model whose F and Q describe a step of `period`. The time between scans is rounded to
/// whole periods. Throws InvalidArgument as `KalmanFilter` does, and for controls or angles.
[[nodiscard]] TrackModel track_model(const LinearModel& model, const Estimate& birth,
                                     double period = 1);

}  // namespace credent
