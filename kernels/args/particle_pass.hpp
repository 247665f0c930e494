#pragma once

// What every kernel that runs a model on particles is given.

#include <cstdint>

namespace credent::kernels {

/// Particles are stored, weighed and handed to kernels in whole tiles of this many.
inline constexpr int particle_tile = 1024;
/// The CPU takes this many particles through all stages of a step while they are in its cache, so
/// a stage need not share fewer among threads.
inline constexpr int particle_chunk = 4 * particle_tile;

/// With a particle's number and the number of a draw, this fixes a random number.
struct NoiseKey {
  std::uint64_t seed;
  /// Counts the stages that have drawn numbers.
  std::uint64_t step;
};

/// A range of particles. All that changes from step to step lies behind `key` and `constants`, in
/// device memory, so that a recorded launch can be replayed.
struct ParticlePass {
  /// State j of particle i is its origin plus states[j * stride + i]. The particles that pad the
  /// last tile may hold anything, NaN included, and their results are ignored.
  float* states;
  std::int64_t stride;
  /// A sensor writes ln p(measurement | particle i) at [i]. NaN counts as minus infinity.
  float* log_likelihoods;
  /// The range is [first, first + count), both multiples of `particle_tile`.
  std::int64_t first;
  std::int64_t count;
  const NoiseKey* key;
  /// What the stage prepared for this step, aligned to 16 bytes.
  const void* constants;
};

}  // namespace credent::kernels
