#include "host/localize/estimator/returns.hpp"

#include <algorithm>
#include <cmath>

namespace credent {

Returns::Returns(const Grid& grid, const ErrorModel& errors, const LaserOptions& options)
    : grid_(grid),
      errors_(errors),
      laser_{grid.cells(options.mount.x), grid.cells(options.mount.y), options.mount.heading},
      turn_(options.upside_down ? -1 : 1),
      most_(options.beams) {
  beams_.reserve(most_);
}

std::int64_t Returns::select(const Scan& scan) {
  const double per_metre = grid_.cells(1);
  const auto usable = [&](std::size_t beam) {
    return scan.has_return(beam) && scan.ranges[beam] * per_metre < grid_.diagonal();
  };
  std::int64_t count = 0;
  std::int64_t missing = 0;
  for (std::size_t beam = 0; beam < scan.ranges.size(); ++beam) {
    count += usable(beam) ? 1 : 0;
    missing += scan.has_return(beam) ? 0 : 1;
  }
  beams_.clear();
  const std::int64_t wanted = std::min(count, most_);
  std::int64_t credit = count / 2;
  for (std::size_t beam = 0; beam < scan.ranges.size(); ++beam) {
    if (!usable(beam) || (credit += wanted) < count) continue;
    credit -= count;
    const auto angle = static_cast<float>(laser_.heading + turn_ * scan.angle(beam));
    const double range = scan.ranges[beam] * per_metre;
    const double corrected = std::clamp(range - errors_.bias(range), 0.0, grid_.diagonal());
    beams_.push_back(
        {std::cos(angle), std::sin(angle), static_cast<float>(corrected), errors_.band_of(range)});
  }
  return missing;
}

// A beam that grazes a wall also meets its cells, but does not come out into the open again.
bool Returns::goes_through_wall(float x, float y, const Return& beam) const {
  const auto tolerance = static_cast<float>(grid_.tolerance());
  bool met = false;
  for (float distance = 2 * tolerance; distance < beam.range;) {
    const float clearance =
        grid_.clearances()[grid_.cell_at(x + beam.along_x * distance, y + beam.along_y * distance)];
    if (met && clearance > 1.5F * tolerance) return true;
    met = met || clearance == 0;
    distance += std::max(clearance, 1.0F);
  }
  return false;
}

double Returns::fit_at(const Pose& robot) const {
  const Pose from = compose(robot, {laser_.x, laser_.y, 0});
  const auto x = static_cast<float>(from.x);
  const auto y = static_cast<float>(from.y);
  const auto cosine = static_cast<float>(std::cos(from.heading));
  const auto sine = static_cast<float>(std::sin(from.heading));
  const double near = std::min(1.5 * grid_.tolerance(), Grid::farthest - 1.0);
  double explained = 0;
  double total = 0;
  for (const Return& own : beams_) {
    const Return beam{cosine * own.along_x - sine * own.along_y,
                      sine * own.along_x + cosine * own.along_y, own.range + 0.5F, 0};
    const std::size_t end =
        grid_.cell_at(x + beam.along_x * beam.range, y + beam.along_y * beam.range);
    const bool through = goes_through_wall(x, y, beam);
    const bool hit = !through && grid_.squared_distances()[end] <= near * near;
    explained += hit ? 1 : 0;
    total += hit || through ? 1 : 0.5;
  }
  return explained / total;
}

}  // namespace credent
