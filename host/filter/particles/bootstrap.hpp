#pragma once

#include <memory>
#include <span>
#include <vector>

#include "credent/filter/particle_filter.hpp"
#include "host/filter/particle_model.hpp"

namespace credent {

[[nodiscard]] ParticleModel make_compiled_model(Context& context, const CompiledModel& model);

struct BootstrapParts {
  ParticleModel model;
  /// What the prior reads. Every step takes as many.
  std::span<const double> values;
  /// Of each sensor.
  std::vector<int> outputs;
  /// Null for a C++ model.
  const System* system = nullptr;
};

[[nodiscard]] std::unique_ptr<ParticleFilter> make_bootstrap_filter(Context& context,
                                                                    BootstrapParts parts,
                                                                    const FilterOptions& options);

}  // namespace credent
