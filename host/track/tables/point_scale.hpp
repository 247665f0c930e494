#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <deque>
#include <optional>

namespace credent::tracking {

/// Finds the noise of points in any unit, without tracks. A detection and its nearest in the scan
/// before foretell one in the next scan. A target's forecast misses by a few deviations, while
/// that of clutter lands anywhere, so the misses are a mixture of a Gaussian and a uniform part.
class PointScale {
 public:
  /// Takes the next scan, a detection in each row.
  void see(double time, const Eigen::MatrixXd& positions);

  /// The deviation of a coordinate, once some detections line up better than chance allows. It is
  /// at least a tenth of the way that they go in a scan.
  [[nodiscard]] std::optional<double> noise() const { return noise_; }
  /// The root mean square of a coordinate's rate in those detections.
  [[nodiscard]] double speed() const { return speed_; }
  /// Whether more scans are unlikely to bring a first estimate.
  [[nodiscard]] bool is_exhausted() const;

 private:
  struct Scan {
    double time;
    Eigen::MatrixXd positions;
  };
  /// Lengths are scaled so that a target's miss has the noise's deviation in each coordinate.
  struct Forecast {
    double miss;
    /// Of the ball that reaches to the second nearest detection.
    double log_volume;
    double speed;
  };

  void foretell(const Scan& first, const Scan& second, const Scan& third);
  void fit(double dimension);

  std::deque<Scan> scans_;
  std::deque<Forecast> forecasts_;
  /// Forecasts since the last fit.
  std::size_t fresh_ = 0;
  std::int64_t seen_ = 0;
  /// The corners of a box around all detections.
  Eigen::RowVectorXd lowest_;
  Eigen::RowVectorXd highest_;
  /// Whether no scan has had two detections.
  bool is_alone_ = true;
  /// Detections that repeat exactly have no noise to find.
  bool repeats_ = false;
  /// The log likelihood ratio of the fit against chance.
  double evidence_ = 0;
  std::optional<double> noise_;
  double speed_ = 0;
};

}  // namespace credent::tracking
