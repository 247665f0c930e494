// The particle filter on a system file.

#include <memory>
#include <utility>

#include "host/filter/particles/bootstrap.hpp"
#include "host/filter/program_model.hpp"

namespace credent {

std::unique_ptr<ParticleFilter> make_particle_filter(Context& context, const System& system,
                                                     const FilterOptions& options) {
  const Eigen::VectorXd& values = system.initial_values();
  BootstrapParts parts{.model = make_program_model(context, system),
                       .values = std::span(values.data(), values.size()),
                       .system = &system};
  for (const Sensor& sensor : system.sensors()) {
    parts.outputs.push_back(static_cast<int>(sensor.columns.size()));
  }
  return make_bootstrap_filter(context, std::move(parts), options);
}

}  // namespace credent
