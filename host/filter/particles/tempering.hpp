#pragma once

#include <optional>
#include <span>

#include "host/filter/particles/particle_set.hpp"

namespace credent {

/// Takes in a measurement that is so much sharper than the particles are dense that weighing would
/// leave only a few. The likelihood is applied in powers that sum to one, with resampling and
/// Metropolis moves between them (Del Moral, Doucet and Jasra, 2006). The moves take the predicted
/// belief to be normal, within what the map allows.
///
/// Gives the log-likelihood, and leaves particles of equal weight. Gives nothing, and changes
/// nothing, if the measurement is not sharp but lies in a gap of the belief. Runs on the host.
[[nodiscard]] std::optional<double> update_by_tempering(ParticleSet& particles,
                                                        const ParticleStage& sensor,
                                                        std::span<const double> values,
                                                        std::span<const double> measured);

}  // namespace credent
