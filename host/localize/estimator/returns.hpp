#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "credent/localize/localizer.hpp"
#include "host/localize/estimator/error_model.hpp"
#include "host/localize/estimator/grid.hpp"
#include "host/localize/estimator/scan_fit.hpp"

namespace credent {

/// A beam in the robot's frame, in cells.
struct Return {
  float along_x;
  float along_y;
  /// Less its bias: where it should enter an obstacle's cell.
  float range;
  int band;
};

/// The part of a scan that is used.
class Returns {
 public:
  Returns(const Grid& grid, const ErrorModel& errors, const LaserOptions& options);

  /// Takes returns at even steps, and gives the number of beams without one. Those too long to end
  /// on the map are left out as well.
  std::int64_t select(const Scan& scan);

  [[nodiscard]] const std::vector<Return>& beams() const { return beams_; }
  [[nodiscard]] int size() const { return static_cast<int>(beams_.size()); }
  /// Where a beam should end: in the middle of the obstacle, since a field is flat throughout it.
  [[nodiscard]] float end_of(const Return& beam) const { return beam.range + depth_; }
  /// In the robot's frame.
  [[nodiscard]] const Pose& laser() const { return laser_; }

  [[nodiscard]] ScanFit fit_at(const Pose& robot);

 private:
  /// A beam on its way over the grid.
  struct Ray {
    float along_x;
    float along_y;
    float range;
    float distance;
    /// 1 once it has met an obstacle, and once it has come out behind it.
    int met = 0;
    int through = 0;
  };

  void walk_rays(float x, float y);

  const Grid& grid_;
  const ErrorModel& errors_;
  Pose laser_;
  float depth_;
  double turn_;
  std::int64_t most_;
  std::vector<Return> beams_;
  std::vector<Ray> rays_;
  std::vector<Ray*> walking_;
};

}  // namespace credent
