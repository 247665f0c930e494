#include "host/world/dynamic/sighting.hpp"

#include "host/world/dynamic/record_reader.hpp"

namespace credent::dynamic {

Sighting::Sighting(const EntityObservation& observed, double time, bool in_scan)
    : observation(&observed),
      position(find_attribute(observed.attributes, position_attribute)),
      fix{.time = time, .in_scan = in_scan} {
  std::size_t kinematic = 0;
  if (position != nullptr) {
    fix.dimension = position->dimension();
    fix.position = Gaussian3::of(*position);
    const Belief* velocity = find_attribute(observed.attributes, velocity_attribute);
    fix.has_velocity = velocity != nullptr;
    if (fix.has_velocity) fix.velocity = Gaussian3::of(*velocity);
    kinematic = fix.has_velocity ? 2 : 1;
  }
  described = observed.attributes.size() > kinematic;
}

Likeness likeness(const Hypothesis& hypothesis, const Attributes& attributes, double time,
                  const Scheme& scheme) {
  const double seconds = std::abs(time - hypothesis.last_seen) * hypothesis.aging_rate;
  Likeness result;
  for (const auto& [name, belief] : hypothesis.attributes) {
    const Belief* observed = find_attribute(attributes, name);
    if (observed == nullptr || !comparable(belief, *observed)) continue;
    const AttributeScheme& declared = scheme[name];
    const double log_ratio =
        ages(declared) ? log_likelihood_ratio(aged(belief, seconds, declared), *observed, declared)
                       : log_likelihood_ratio(belief, *observed, declared);
    result.log_ratio += log_ratio;
    result.contradicted = result.contradicted || log_ratio < -2;
    ++result.shared;
  }
  return result;
}

}  // namespace credent::dynamic
