#pragma once

// Estimates how many detections have no track, and over what volume they spread.

#include <Eigen/Core>

#include "host/track/kinematics.hpp"

namespace credent {

class ClutterEstimate {
 public:
  explicit ClutterEstimate(int dimension);

  /// Takes in where a scan's detections lie.
  void see(const FactoredScan& scan);
  /// Takes in the expected number of them that no track caused.
  void count(double unexplained);

  /// In a scan.
  [[nodiscard]] double rate() const;
  [[nodiscard]] double log_density() const;

 private:
  [[nodiscard]] double side(Eigen::Index axis) const;

  /// Detections so far, of which the old ones count less.
  double seen_ = 0;
  Eigen::VectorXd centre_;
  /// The mean absolute deviation from the centre, and the mean deviation of a detection's noise.
  Eigen::VectorXd spread_;
  Eigen::VectorXd noise_;
  double scans_ = 0;
  double rate_ = 0;
};

}  // namespace credent
