#pragma once

#include "credent/filter/system.hpp"
#include "credent/kernels/context.hpp"
#include "host/filter/particle_model.hpp"

namespace credent {

/// A system's equations as programs on the device of `context`, which must outlive them. Throws
/// InvalidArgument for a sensor without noise, and DeviceError on a GPU without NVRTC.
[[nodiscard]] ParticleModel make_program_model(Context& context, const System& system);

}  // namespace credent
