#pragma once

// The square-root Kalman filter and smoother for a linear model given as matrices.

#include <Eigen/Core>
#include <memory>
#include <vector>

#include "credent/filter/filter.hpp"

namespace credent {

/// x′ = F·x + B·u + w with w ~ N(0, Q), and y = H·x + v with v ~ N(0, R), for n states and m
/// measured entries, each from 1 to 64. Covariances may be singular or zero.
struct LinearModel {
  /// F, n × n.
  Eigen::MatrixXd transition;
  /// Q, n × n.
  Eigen::MatrixXd transition_covariance;
  /// H, m × n.
  Eigen::MatrixXd observation;
  /// R, m × m.
  Eigen::MatrixXd observation_covariance;
  /// B, with n rows and a column for each control; empty without controls.
  Eigen::MatrixXd control;
  /// Positions of the angles, in radians, among the states and among the measured entries.
  std::vector<int> state_angles;
  std::vector<int> measured_angles;
};

struct KalmanOptions {
  /// As `FilterOptions::gate`.
  double gate = 0;
};

/// One filter, step by step. No step allocates, and one that throws InvalidArgument changes
/// nothing.
class KalmanFilter {
 public:
  using Vector = Eigen::Ref<const Eigen::VectorXd>;
  using Matrix = Eigen::Ref<const Eigen::MatrixXd>;

  /// Throws InvalidArgument, naming the matrix, for a wrong size, a value that is not finite, or a
  /// covariance that is not symmetric and positive semi-definite.
  KalmanFilter(const LinearModel& model, const Estimate& prior, const KalmanOptions& options = {});
  KalmanFilter(const KalmanFilter& other);
  KalmanFilter(KalmanFilter&& other) noexcept;
  KalmanFilter& operator=(KalmanFilter other) noexcept;
  ~KalmanFilter();

  /// `control` is u, or empty for zeros. Throws InvalidArgument if the belief overflows.
  void predict(const Vector& control = Eigen::VectorXd());
  /// NaN marks a missing entry. The result is valid until the next update.
  const Innovation& update(const Vector& measured);

  /// Replaces F and Q, for instance when the time step changes.
  void set_transition(const Matrix& transition, const Matrix& covariance);
  /// Replaces H and R, for instance for another sensor, and with them the measured angles. It
  /// allocates only if m changes.
  void set_observation(const Matrix& observation, const Matrix& covariance,
                       const std::vector<int>& angles = {});

  [[nodiscard]] const Eigen::VectorXd& mean() const;
  /// The lower triangular L of the covariance LLᵀ.
  [[nodiscard]] const Eigen::MatrixXd& covariance_factor() const;
  /// Valid until the next call.
  [[nodiscard]] const Estimate& estimate();
  /// The sum over all updates so far.
  [[nodiscard]] double log_likelihood() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The estimates at each of T steps.
struct KalmanTrack {
  /// T × n.
  Eigen::MatrixXd means;
  /// Side by side, n × Tn.
  Eigen::MatrixXd covariances;
  /// What became of each measurement, and its squared Mahalanobis distance from its prediction.
  std::vector<UpdateOutcome> outcomes;
  Eigen::VectorXd squared_distances;
  double log_likelihood = 0;

  [[nodiscard]] auto covariance(Eigen::Index step) const {
    return covariances.middleCols(step * means.cols(), means.cols());
  }
};

/// Filters `measured`, T × m with NaN for missing entries. The prior holds at the first row, before
/// its measurement. Row t of `controls` acts between rows t and t + 1; it has T rows or is empty.
/// Throws InvalidArgument as `KalmanFilter` does.
[[nodiscard]] KalmanTrack kalman_filter(const LinearModel& model, const Estimate& prior,
                                        const Eigen::Ref<const Eigen::MatrixXd>& measured,
                                        const KalmanOptions& options = {},
                                        const Eigen::MatrixXd& controls = {});

/// The same, but each estimate is given all rows, by the Rauch-Tung-Striebel smoother.
[[nodiscard]] KalmanTrack kalman_smooth(const LinearModel& model, const Estimate& prior,
                                        const Eigen::Ref<const Eigen::MatrixXd>& measured,
                                        const KalmanOptions& options = {},
                                        const Eigen::MatrixXd& controls = {});

}  // namespace credent
