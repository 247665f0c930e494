#pragma once

// A `TrackModel`'s Kalman steps. All checks throw InvalidArgument.

#include <Eigen/Core>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "credent/track/tracker.hpp"
#include "host/filter/linear_model.hpp"
#include "host/track/scan.hpp"

namespace credent {

struct TrackHypothesis {
  double weight = 1;
  FactoredGaussian belief;
};

class Kinematics {
 public:
  explicit Kinematics(const TrackModel& model);

  [[nodiscard]] int states() const { return model_.states; }
  [[nodiscard]] int measured() const { return model_.measured(); }

  /// Takes the positions and covariances.
  void read(const Detections& detections, FactoredScan& scan);
  /// Of a target in that state.
  [[nodiscard]] double scale_of(const Eigen::VectorXd& state) const;

  /// Chooses the step that `predict` takes.
  void set_elapsed(double elapsed);
  /// False if the belief overflows.
  [[nodiscard]] bool predict(double scale, FactoredGaussian& belief);
  /// The measurement without its noise, as a mean and a root of its covariance. Both are valid
  /// until the next call.
  [[nodiscard]] std::pair<Eigen::Ref<const Eigen::VectorXd>, Eigen::Ref<const Eigen::MatrixXd>>
  expected(const FactoredGaussian& belief);
  void update(const FactoredScan& scan, int row, FactoredGaussian& belief);
  /// Merges `belief`, of the weight `missed`, with its update by each row. The weights need not
  /// sum to 1. False if the result overflows.
  [[nodiscard]] bool update_merged(const FactoredScan& scan, std::span<const RowShare> shares,
                                   double missed, FactoredGaussian& belief);
  void start(const FactoredScan& scan, int row, FactoredGaussian& belief);
  /// The Gaussian with the mean and covariance of `parts`, whose weights sum to 1.
  void moments(std::span<const TrackHypothesis> parts, Estimate& estimate);
  /// Checks and factors `estimate`.
  void set(const Estimate& estimate, FactoredGaussian& belief) const;

 private:
  decltype(TrackModel::motion) motion_;
  std::optional<int> scale_entry_;
  FactoredModel model_;
  /// Whether `position_steps` serve the observation, and the transition too.
  bool measures_positions_;
  bool moves_by_rates_ = false;
  Eigen::MatrixXd transition_;
  Eigen::MatrixXd covariance_;
  /// Q as last factored, and the factors of Q and R, before scaling.
  Eigen::MatrixXd last_covariance_;
  Eigen::MatrixXd motion_noise_;
  Eigen::MatrixXd detection_noise_;
  /// A new state is `inverse_` · detection + `unmeasured_`.
  Eigen::MatrixXd inverse_;
  FactoredGaussian unmeasured_;

  Innovation innovation_;
  std::vector<TrackHypothesis> children_;
  Estimate merged_;
  Eigen::MatrixXd factor_;
  Eigen::MatrixXd columns_;
  Estimate part_;
};

}  // namespace credent
