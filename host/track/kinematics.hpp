#pragma once

// A `TrackModel`'s Kalman steps. All checks throw InvalidArgument.

#include <Eigen/Core>
#include <optional>
#include <span>
#include <vector>

#include "credent/track/tracker.hpp"
#include "host/filter/linear_model.hpp"

namespace credent {

struct TrackHypothesis {
  double weight = 1;
  FactoredGaussian belief;
};

/// A checked scan, with a column for each detection.
struct FactoredScan {
  Eigen::MatrixXd positions;
  /// The factors of the covariances, side by side.
  Eigen::MatrixXd noises;
  /// The model's `scale_entry`, or ones.
  Eigen::VectorXd scales;

  [[nodiscard]] int size() const { return static_cast<int>(positions.cols()); }
  [[nodiscard]] auto noise(int row) const {
    return noises.middleCols(row * positions.rows(), positions.rows());
  }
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
  /// The measurement without its noise.
  [[nodiscard]] const Linearisation& expected(const FactoredGaussian& belief);
  void update(const FactoredScan& scan, int row, FactoredGaussian& belief);
  void start(const FactoredScan& scan, int row, FactoredGaussian& belief);
  /// The Gaussian with the mean and covariance of `parts`, whose weights sum to 1.
  void moments(std::span<const TrackHypothesis> parts, Estimate& estimate);

 private:
  decltype(TrackModel::motion) motion_;
  std::optional<int> scale_entry_;
  FactoredModel model_;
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
  Eigen::MatrixXd factor_;
  Eigen::MatrixXd columns_;
  Eigen::MatrixXd part_;
};

}  // namespace credent
