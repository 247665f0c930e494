#pragma once

#include "kernels/args/algebra.hpp"
#include "kernels/args/density.hpp"
#include "kernels/args/gather.hpp"
#include "kernels/args/gating.hpp"
#include "kernels/args/greedy.hpp"
#include "kernels/args/intake.hpp"
#include "kernels/args/intent.hpp"
#include "kernels/args/kalman.hpp"
#include "kernels/args/limits.hpp"
#include "kernels/args/particles.hpp"
#include "kernels/args/poses.hpp"
#include "kernels/args/probes.hpp"
#include "kernels/args/program.hpp"
#include "kernels/args/weak.hpp"

namespace credent::kernels {

/// Each back end, the check and the benchmark go through this list, so none can lack a kernel.
// clang-format off
using Families = List<
    AlgebraKernels,
    GatherKernels,
    GatingKernels,
    IntakeKernels,
    IntentKernels,
    KalmanKernels,
    LimitKernels,
    ProgramKernels,
    ParticleKernels,
    PoseKernels,
    WeakKernels,
    ProbeKernels,
    GreedyKernels,
    DensityKernels
    >;
// clang-format on

template <class... Args>
constexpr std::uint32_t hash_of_kernels(List<Args...> /*unused*/) {
  std::uint32_t hash = 0;
  ((hash = hash * 31 + kernel_id<Args> + sizeof(Args)), ...);
  return hash;
}

template <class... Family>
constexpr std::uint32_t hash_of_families(List<Family...> /*unused*/) {
  return (hash_of_kernels(typename Family::Kernels{}) ^ ...);
}

/// Catches most changes to the kernels for which nobody raised `plugin_version`.
inline constexpr std::uint32_t plugin_kernel_hash = hash_of_families(Families{});

}  // namespace credent::kernels
