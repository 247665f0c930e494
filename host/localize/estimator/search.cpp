#include "host/localize/estimator/search.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace credent {
namespace {

/// A turn matters as much as the distance by which it moves the end of a beam of this length.
double lever_of(const Grid& grid, const Returns& returns) {
  double sum = 0;
  for (const Return& beam : returns.beams()) sum += beam.range;
  return std::max(sum / returns.size(), 10 * grid.tolerance());
}

double volume_of_poses(const Grid& grid, double lever) {
  return static_cast<double>(grid.free_cells().size()) * 2 * std::numbers::pi * lever;
}

}  // namespace

double particles_to_search(const Grid& grid, const Returns& returns) {
  return volume_of_poses(grid, lever_of(grid, returns)) / std::pow(8 * grid.tolerance(), 3);
}

void search_map(Cloud& cloud, const Grid& grid, const Returns& returns, std::int64_t count) {
  constexpr int rounds = 6;
  constexpr double beams_per_round = 10;
  // The survivors need ever fewer particles, down to this many.
  constexpr std::int64_t enough = 8192;
  const double lever = lever_of(grid, returns);
  const double spacing = std::cbrt(volume_of_poses(grid, lever) / static_cast<double>(count));
  const double first = std::clamp(0.4 * spacing, grid.tolerance(), 8 * grid.tolerance());
  const double last = 0.7 * grid.tolerance();

  cloud.scatter(count);
  for (int round = 0; round < rounds; ++round) {
    const double blur = first * std::pow(last / first, round / (rounds - 1.0));
    cloud.weigh(returns, {blur, blur / lever, beams_per_round});
    // By now a place's weight mostly tells how near to it the first particles happened to fall.
    if (round >= rounds / 2) cloud.level_modes();
    count = std::max(count / 2, std::min(count, enough));
    const Eigen::Vector3d shake = 0.7 * Eigen::Vector3d(blur, blur, blur / lever);
    cloud.drive({{}, shake.asDiagonal()}, count);
  }
  cloud.weigh(returns);
  cloud.summarise();
}

}  // namespace credent
