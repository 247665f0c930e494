#pragma once

// What `credent_add_model()` makes of a C++ model: plain data, with no inline code that the objects
// of different instruction sets could share.

#include <cstdint>

#include "kernels/args/particle_pass.hpp"

namespace credent {

/// A sensor's stage is its index.
enum ModelStage : int { prior_stage = -3, transition_stage = -2, map_stage = -1 };

/// The constants of every stage are float64: the origin, the grain, the values, the measurement.
struct ModelLaunch {
  int stage;
  kernels::ParticlePass pass;
};

struct CompiledModel {
  struct OnCpu {
    const char* instruction_set;
    void (*run)(const ModelLaunch& launch);
  };

  const char* name;
  int states;
  std::uint64_t angles = 0;
  int values;
  int sensors;
  /// Of each sensor.
  const int* outputs;
  bool has_map;

  /// The bases of the states after the prior or the transition.
  void (*advance)(int stage, const double* constants, long double* origin);
  /// Null if the model does not say.
  double (*log_peak)(int sensor, const double* values) = nullptr;
  /// Ends with a null name.
  const OnCpu* on_cpu;
  /// An `ExternalLauncher` of a `ModelLaunch`; null if built without CUDA.
  int (*on_gpu)(void* stream, const void* launch) = nullptr;
};

}  // namespace credent
