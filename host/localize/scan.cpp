#include "credent/localize/scan.hpp"

#include <cmath>
#include <numbers>

namespace credent {
namespace {

double within_half_turn(double angle) { return std::remainder(angle, 2 * std::numbers::pi); }

}  // namespace

bool is_finite(const Pose& pose) {
  return std::isfinite(pose.x) && std::isfinite(pose.y) && std::isfinite(pose.heading);
}

Pose compose(const Pose& from, const Pose& step) {
  const double cosine = std::cos(from.heading);
  const double sine = std::sin(from.heading);
  return {from.x + (cosine * step.x - sine * step.y), from.y + (sine * step.x + cosine * step.y),
          within_half_turn(from.heading + step.heading)};
}

Pose between(const Pose& from, const Pose& to) {
  return compose({0, 0, -from.heading}, {to.x - from.x, to.y - from.y, to.heading});
}

}  // namespace credent
