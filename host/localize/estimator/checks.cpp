#include "host/localize/estimator/checks.hpp"

#include <fmt/core.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "credent/core/error.hpp"

namespace credent {
namespace {

void require_between(const char* name, double value, double least, double most) {
  if (value >= least && value <= most) return;
  throw InvalidArgument(
      fmt::format("{} is {}; it must be from {} to {}", name, value, least, most));
}

}  // namespace

const LocalizerOptions& checked(const LocalizerOptions& options) {
  require_between("particles", static_cast<double>(options.particles), 1, 1e8);
  require_between("the time budget in seconds", options.budget.value_or(1), 1e-6, 1e6);
  if (options.budget && options.fixed_count) {
    throw InvalidArgument("a time budget changes the number of particles, so that cannot be fixed");
  }
  require_between("lost_fit", options.lost_fit, 0, 1);
  (void)pose_covariance_factor(options.start_covariance);

  const MotionOptions& motion = options.motion;
  require_between("position_per_scan", motion.position_per_scan, 0, 100);
  require_between("position_per_metre", motion.position_per_metre, 0, 100);
  require_between("position_per_radian", motion.position_per_radian, 0, 100);
  require_between("heading_per_scan", motion.heading_per_scan, 0, 100);
  require_between("heading_per_metre", motion.heading_per_metre, 0, 100);
  require_between("heading_per_radian", motion.heading_per_radian, 0, 100);
  require_between("reversal", motion.reversal, 0, 0.5);

  const LaserOptions& laser = options.laser;
  require_between("the laser's x", laser.mount.x, -1000, 1000);
  require_between("the laser's y", laser.mount.y, -1000, 1000);
  require_between("the laser's heading", laser.mount.heading, -1000, 1000);
  require_between("beams", laser.beams, 1, 2048);
  require_between("the laser's deviation", laser.range_deviation.value_or(1), 0.001, 100);
  require_between("independent_beams", laser.independent_beams, 0.01, 1e6);
  return options;
}

void check_angles(const Scan& scan) {
  if (!scan.angles.empty() && scan.angles.size() != scan.ranges.size()) {
    throw InvalidArgument(fmt::format("the scan has {} angles but {} ranges", scan.angles.size(),
                                      scan.ranges.size()));
  }
  for (std::size_t beam = 0; beam < scan.ranges.size(); ++beam) {
    if (std::abs(scan.angle(beam)) < 1e6) continue;
    throw InvalidArgument(fmt::format("the angle of beam {} is {}; give a finite one in radians",
                                      beam, scan.angle(beam)));
  }
}

Eigen::Matrix3d pose_covariance_factor(const Eigen::Matrix3d& covariance) {
  const double size = covariance.cwiseAbs().maxCoeff();
  if (!covariance.allFinite() || size > 1e12) {
    throw InvalidArgument("the pose's covariance must be finite and at most 1e12");
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> axes(covariance);
  const double slack = 1e-6 * size;
  if ((covariance - covariance.transpose()).cwiseAbs().maxCoeff() > slack ||
      axes.eigenvalues()[0] < -slack) {
    throw InvalidArgument("the pose's covariance must be symmetric and positive semidefinite");
  }
  return axes.eigenvectors() * axes.eigenvalues().cwiseMax(0).cwiseSqrt().asDiagonal();
}

}  // namespace credent
