#include "host/localize/estimator/returns.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace credent {

Returns::Returns(const Grid& grid, const ErrorModel& errors, const LaserOptions& options)
    : grid_(grid),
      errors_(errors),
      laser_{grid.cells(options.mount.x), grid.cells(options.mount.y), options.mount.heading},
      // Without a learned model, this undoes the bias.
      depth_(static_cast<float>(options.range_errors ? grid.wall_thickness() / 2 : errors.bias(0))),
      turn_(options.upside_down ? -1 : 1),
      most_(options.beams) {
  beams_.reserve(most_);
  rays_.reserve(most_);
  walking_.reserve(most_);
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

// All rays take a step in turn and without branches, so that their look-ups overlap. One that
// grazes a wall also meets its cells, but does not come out into the open again.
void Returns::walk_rays(float x, float y) {
  const auto open = static_cast<int>(1.5 * grid_.tolerance());
  const std::uint8_t* clearances = grid_.clearances().data();
  walking_.resize(rays_.size());
  std::iota(walking_.begin(), walking_.end(), rays_.data());
  for (std::size_t count = walking_.size(), kept = 0; count > 0; count = std::exchange(kept, 0)) {
    for (std::size_t n = 0; n < count; ++n) {
      Ray& ray = *walking_[n];
      const float distance = std::min(ray.distance, ray.range);
      const int clearance =
          clearances[grid_.cell_at(x + ray.along_x * distance, y + ray.along_y * distance)];
      ray.through = ray.met & static_cast<int>(clearance > open);
      ray.met |= static_cast<int>(clearance == 0);
      ray.distance = distance + static_cast<float>(std::max(clearance, 1));
      walking_[kept] = &ray;
      kept += static_cast<int>(ray.distance < ray.range) & ~ray.through;
    }
  }
}

ScanFit Returns::fit_at(const Pose& robot) {
  const Pose from = compose(robot, {laser_.x, laser_.y, 0});
  const auto x = static_cast<float>(from.x);
  const auto y = static_cast<float>(from.y);
  const auto cosine = static_cast<float>(std::cos(from.heading));
  const auto sine = static_cast<float>(std::sin(from.heading));
  rays_.resize(beams_.size());
  std::transform(beams_.begin(), beams_.end(), rays_.begin(), [&](const Return& beam) {
    // The map may have a speck where the robot stands.
    return Ray{cosine * beam.along_x - sine * beam.along_y,
               sine * beam.along_x + cosine * beam.along_y, end_of(beam),
               static_cast<float>(2 * grid_.tolerance())};
  });
  walk_rays(x, y);

  const double near = std::min(1.5 * grid_.tolerance(), Grid::farthest - 1.0);
  int explained = 0;
  int through = 0;
  for (const Ray& ray : rays_) {
    const std::size_t end = grid_.cell_at(x + ray.along_x * ray.range, y + ray.along_y * ray.range);
    explained += static_cast<int>(grid_.squared_distances()[end] <= near * near) & ~ray.through;
    through += ray.through;
  }
  return {explained, through, size() - explained - through};
}

}  // namespace credent
