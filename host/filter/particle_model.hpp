#pragma once

// What the particle filter needs of a model, be it a system file's programs or compiled C++.
//
// A particle is a float64 origin, which all share, plus float32 offsets. A stage works out on the
// host all that is the same for every particle, and so keeps large coordinates out of float32: a
// sum of multiples of states and of such values is a base plus an offset, and the base is rounded
// to float32 only where a nonlinear function or a density needs the whole.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "kernels/args/particle_pass.hpp"

namespace credent {

struct StageInputs {
  /// Time, controls and all else that is the same for every particle, as the model lays them out.
  std::span<const double> values;
  /// For a sensor. NaN marks a missing output; at least one is present.
  std::span<const double> measurement;
  /// One for each state.
  std::span<const double> origin;
  /// For each state, a length too small to matter, or 0. The grain of c · x is |c| times that of x,
  /// and that of a sum the larger of the two. A base becomes `float(snapped(base, grain))`.
  std::span<const double> grain;
};

struct StageOutputs {
  /// Room for `constant_bytes()`, aligned to 16. They reach the kernels as `pass.constants`.
  void* constants = nullptr;
  /// The prior and the transition write the bases of the new states here, and their kernels the
  /// offsets. The extra digits keep x + v · dt from depending on how far x is from zero.
  std::span<long double> origin;
  /// A sensor may set this to about the ln density of a measurement that fits perfectly. Particles
  /// that are all far below it do not explain the measurement.
  double log_peak = -650;
};

/// The prior's draw, the transition, or one sensor's likelihood, bound to one device. Copies of a
/// filter share their stages, so the members must be thread-safe. Neither allocates.
class ParticleStage {
 public:
  virtual ~ParticleStage() = default;

  [[nodiscard]] virtual std::size_t constant_bytes() const = 0;

  /// The host's share of one step.
  virtual void prepare(const StageInputs& inputs, StageOutputs& outputs) const = 0;

  /// Launches the kernels, and does nothing else with the device. The prior and the transition
  /// overwrite `pass.states`, and need not wrap angles; a sensor writes `pass.log_likelihoods`.
  /// On a GPU this is called once for all particles, recorded, and replayed with other constants.
  /// On the CPU it is called for each chunk at every step, from several threads.
  virtual void run(const kernels::ParticlePass& pass) const = 0;
};

struct ParticleModel {
  /// At most `max_dimension`.
  int dimension = 0;
  /// Bit j is set where state j is an angle in radians.
  std::uint64_t angles = 0;
  std::shared_ptr<const ParticleStage> prior;
  std::shared_ptr<const ParticleStage> transition;
  /// Optional. Like a sensor without a measurement, it writes the logarithm of a factor for each
  /// weight, which applies after the prior and after each transition.
  std::shared_ptr<const ParticleStage> map;
  std::vector<std::shared_ptr<const ParticleStage>> sensors;
};

}  // namespace credent
