#include <algorithm>
#include <vector>

#include "credent/filter/filter.hpp"
#include "host/filter/definition.hpp"
#include "host/filter/gaussian_filter.hpp"
#include "host/filter/mixture/mixture_filter.hpp"

namespace credent {
namespace {

/// One Gaussian can stay far from the truth for long after a wide prior or a gap, and not show it.
/// In up to this many states a mixture is fast enough to be the default.
constexpr int most_split_states = 12;

/// Whether the state shows only in the width of a sensor's noise, where Kalman steps do not look.
bool tells_by_noise_alone(const Sensor& sensor) {
  const Relation::Parts& parts = sensor.relation->parts();
  const auto varies = [&](equations::Node node) { return parts.graph->varies(node); };
  return std::ranges::any_of(parts.scale, varies) &&
         std::ranges::none_of(parts.equations, varies) &&
         std::ranges::none_of(parts.inputs, varies);
}

bool all_gaussian(const System& system) {
  return system.definition().prior->gaussian() && system.transition().gaussian() &&
         std::ranges::all_of(system.sensors(),
                             [](const Sensor& sensor) { return sensor.relation->gaussian(); });
}

}  // namespace

FilterMethod choose_method(const System& system, bool smoothing) {
  const FilterMethod gaussian = suits_kalman(system) ? FilterMethod::kalman : FilterMethod::ukf;
  if (smoothing) return gaussian;
  if (system.has_map() || std::ranges::any_of(system.sensors(), tells_by_noise_alone)) {
    return FilterMethod::particle;
  }
  if (all_gaussian(system) &&
      (gaussian == FilterMethod::kalman || system.dimension() > most_split_states)) {
    return gaussian;
  }
  return mixture_filter_obstacle(system).empty() ? FilterMethod::mixture : FilterMethod::particle;
}

}  // namespace credent
