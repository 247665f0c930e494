#pragma once

// The kernels that weigh and resample particles, whatever their model. States are float32, laid out
// as in `ParticlePass`. What changes from step to step is read through pointers.
//
// Resampling counts in integers, whose sums do not depend on their order. Within a tile, a weight
// is `tile_top_units` times its ratio to the tile's heaviest. A tile's mass is the sum of those,
// times `mass_per_unit`, times the ratio of its heaviest particle to the heaviest of all.

#include <cstdint>

#include "kernels/args/common.hpp"
#include "kernels/args/particle_pass.hpp"

namespace credent::kernels {

/// A tile's sum stays below 2^31.
inline constexpr int tile_top_units = (1 << 21) - 2;
inline constexpr int mass_per_unit = 1 << 9;

/// The particles from `first` to `first + count`, both multiples of `particle_tile`.
struct ParticleRange {
  /// State j of particle i is states[j * stride + i].
  float* states;
  std::int64_t stride;
  std::int64_t first;
  std::int64_t count;
  int dimension;
  /// Bit j is set where state j is an angle.
  std::uint64_t angles;
};

/// What is known of a tile, or of all tiles, with weights w relative to the heaviest particle.
/// Angles are measured from a given centre, and wrapped.
struct WeightFields {
  /// ln of the heaviest weight, or a huge negative number if all are zero.
  static constexpr int peak = 0;
  /// Σ w and Σ w².
  static constexpr int weight = 1;
  static constexpr int square = 2;

  int dimension;

  /// The heaviest particle. Moments about it lose few digits, wherever the origin is.
  CREDENT_FN static constexpr int pivot(int i) { return 3 + i; }
  /// Σ w Δᵢ and Σ w Δᵢ Δⱼ for j ≤ i, with Δ the distance from the pivot.
  CREDENT_FN constexpr int first(int i) const { return pivot(dimension) + i; }
  CREDENT_FN constexpr int second(int i, int j) const { return first(dimension) + triangle(i) + j; }
  /// Σ w sin xᵢ and Σ w cos xᵢ, for angles only.
  CREDENT_FN constexpr int sine(int i) const { return second(dimension, 0) + 2 * i; }
  CREDENT_FN constexpr int cosine(int i) const { return sine(i) + 1; }
  CREDENT_FN constexpr int size(bool with_angles) const {
    return sine(with_angles ? dimension : 0);
  }
};

/// Field f of tile t is values[f * stride + t].
struct TileFields {
  float* values;
  std::int64_t stride;
};

/// Multiplies weights by likelihoods, and fills each tile's fields. A particle whose state or
/// weight is not finite gets no weight.
template <class T>
struct WeighTiles {
  ParticleRange particles;
  /// Those from this one on are padding.
  std::int64_t live;
  /// Null for equal weights.
  const T* old_log_weights;
  /// A number to subtract from the old log weights, then a centre for each state that is an angle.
  const T* levels;
  /// Whether `log_weights` holds log-likelihoods on entry.
  bool with_likelihoods;
  /// The new weights, and their running sums in integers within each tile. Both may be null.
  T* log_weights;
  std::uint32_t* running;
  TileFields fields;
};

/// Integer weights in order, for finding the particle at a given share of their total.
struct Ladder {
  std::uint32_t* running;
  /// The mass before each tile, and lastly that of all.
  std::uint64_t* starts;
  std::int64_t tiles;
};

/// Compares the tiles' peaks and fills `ladder.starts`, unless that is null.
template <class T>
struct ScanTiles {
  Ladder ladder;
  /// Null where all tiles count in the same unit; the last two are then not written.
  const float* peaks;
  /// For each tile, the ratio of its heaviest particle to the heaviest of all.
  T* factors;
  /// The last tile that has that particle.
  std::int64_t* best;
};

/// Joins the fields of all tiles.
template <class T>
struct TotalTiles {
  TileFields fields;
  std::int64_t tiles;
  int dimension;
  std::uint64_t angles;
  const T* factors;
  const std::int64_t* best;
  T* out;
};

/// In systematic resampling, a tile fills the slots from `first` to the next tile's first. Those up
/// to a particle with the running sum c end at first + ⌊fraction + c · rate⌋.
struct TileSlots {
  std::int32_t first;
  float fraction;
  float rate;
};

/// Writes `ladder.tiles` + 1 entries, for `slots` evenly spaced positions.
template <class T>
struct PlanSlots {
  Ladder ladder;
  std::int64_t slots;
  /// One number in [0, 1), which shifts the positions.
  const T* shift;
  TileSlots* out;
};

/// Fills those of the `target` range that are among the plan's slots with copies from `source`,
/// which has the same stride. What it leaves in the others is unspecified.
template <class T>
struct ResampleSystematic {
  ParticleRange target;
  const T* source;
  Ladder ladder;
  const TileSlots* plan;
};

/// Splits each particle's expected number of copies among `slots` into its whole part, in the
/// tiles of `out` that match the ladder's, and its fraction, in as many further tiles.
template <class T>
struct SplitWeights {
  Ladder ladder;
  std::int64_t slots;
  std::uint32_t* out;
};

enum class SlotRule : std::uint8_t {
  /// Slot j lies at (j + u) / slots of the total, with u uniform in [0, 1).
  stratified,
  /// It lies at u.
  multinomial,
  /// On the ladder of `SplitWeights`: one slot for each whole copy, then at u of the fractions.
  residual
};

/// Like `ResampleSystematic`, with a random position for each slot.
template <class T>
struct ResampleAtRandom {
  ParticleRange target;
  const float* source;
  Ladder ladder;
  std::int64_t slots;
  SlotRule rule;
  const NoiseKey* key;
};

/// Replaces x by Δ = x − centre, wrapped for angles; or with a `key`, by offset + A Δ + B z, where
/// z is standard normal.
template <class T>
struct MoveParticles {
  ParticleRange particles;
  /// The centre; then with a `key`, the offset, and A and B by columns.
  const T* numbers;
  const NoiseKey* key;
};

CREDENT_KERNEL_FAMILY(ParticleKernels,
                      List<WeighTiles<float>, ScanTiles<double>, TotalTiles<double>,
                           PlanSlots<double>, ResampleSystematic<float>, SplitWeights<double>,
                           ResampleAtRandom<double>, MoveParticles<float>>);

}  // namespace credent::kernels
