#pragma once

// From particles to other representations, on the host.

#include <Eigen/Core>

#include "credent/kernels/context.hpp"
#include "credent/mixture/gaussian_mixture.hpp"
#include "credent/mixture/weak_options.hpp"
#include "host/filter/particles/particle_set.hpp"

namespace credent {

/// One kernel of `ParticleSmoothing` on each particle. Neighbours are merged into at most a
/// thousand components, and those by Runnalls' method.
[[nodiscard]] GaussianMixture to_mixture(Context& context, ParticleSet& particles,
                                         const Eigen::VectorXd& quantum, int components);

/// Replaces the particles by as many of equal weight, at the least weak distance.
void resample_weakly(Context& context, ParticleSet& particles, WeakOptions options);

}  // namespace credent
