#pragma once

// From integer weights to new particles. A particle without weight is never chosen.

#include <cstdint>

#include "kernels/body/particle_pack.hpp"
#include "kernels/body/particle_weights.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// For each lane, the first of `count` positions at which `is_past(lane, position)` holds. That is
/// so from some position on, and assumed of the last. The lanes' loads overlap.
template <int Size, class IsPast>
CREDENT_FN void search(int count, int (&found)[Size], const IsPast& is_past) {
  CREDENT_UNROLL_ON_GPU
  for (int lane = 0; lane < Size; ++lane) found[lane] = 0;
  for (int left = count; left > 1; left -= left / 2) {
    CREDENT_UNROLL_ON_GPU
    for (int lane = 0; lane < Size; ++lane) {
      found[lane] += (left / 2) & -static_cast<int>(!is_past(lane, found[lane] + left / 2 - 1));
    }
  }
}

CREDENT_FN double mass_between(const Ladder& ladder, std::int64_t first, std::int64_t end) {
  return static_cast<double>(static_cast<std::int64_t>(ladder.starts[end] - ladder.starts[first]));
}

/// Slots for each unit of a tile's running sums.
CREDENT_FN double slots_per_unit(const Ladder& ladder, std::int64_t tile, std::int64_t slots) {
  const double mass = mass_between(ladder, tile, tile + 1);
  if (mass == 0) return 0;
  return mass * static_cast<double>(slots) /
         (mass_between(ladder, 0, ladder.tiles) * tile_units(ladder, tile));
}

/// One entry of `PlanSlots`.
CREDENT_FN void plan_slots(const PlanSlots<double>& args, std::int64_t tile) {
  const Ladder& ladder = args.ladder;
  const auto slots = static_cast<std::int32_t>(args.slots);
  if (ladder.starts[tile] == ladder.starts[ladder.tiles]) {
    args.out[tile] = {slots, 0, 0};
    return;
  }
  const double share = mass_between(ladder, 0, tile) / mass_between(ladder, 0, ladder.tiles);
  const double position = share * slots + *args.shift;
  const auto first = static_cast<std::int32_t>(position);
  const auto fraction = static_cast<float>(position - first);
  args.out[tile] = {first < slots ? first : slots, fraction < 1 ? fraction : 0x1.fffffep-1F,
                    static_cast<float>(slots_per_unit(ladder, tile, slots))};
}

/// Where the copies of the particles in one tile end.
struct SlotEnds {
  TileSlots own;
  std::int32_t end;
  std::int32_t units;

  CREDENT_FN static SlotEnds of(const ResampleSystematic<float>& args, std::int64_t tile) {
    return {args.plan[tile], args.plan[tile + 1].first,
            static_cast<std::int32_t>(tile_units(args.ladder, tile))};
  }

  /// Rounding cannot take a slot from the tile, or give one to trailing particles without weight.
  CREDENT_FN std::int32_t at(std::int32_t running) const {
    const auto position = fma(Lanes<float, 1>(static_cast<float>(running)), own.rate, own.fraction);
    const std::int32_t slot = own.first + static_cast<std::int32_t>(first_lane(position));
    return running == units || slot > end ? end : slot;
  }
};

CREDENT_FN void copy_particle(const ParticleRange& target, std::int64_t slot, const float* source,
                              std::int64_t ancestor) {
  for (int i = 0; i < target.dimension; ++i) {
    target.states[i * target.stride + slot] = source[i * target.stride + ancestor];
  }
}

CREDENT_FN int tile_of_slot(const ResampleSystematic<float>& args, std::int64_t slot) {
  int tile[1];
  search(static_cast<int>(args.ladder.tiles), tile,
         [&](int, int t) { return args.plan[t + 1].first > slot; });
  return tile[0];
}

/// Within `tile`.
CREDENT_FN int ancestor_of_slot(const ResampleSystematic<float>& args, std::int64_t tile,
                                std::int64_t slot) {
  const SlotEnds ends = SlotEnds::of(args, tile);
  const std::uint32_t* running = args.ladder.running + tile * particle_tile;
  int ancestor[1];
  search(particle_tile, ancestor,
         [&](int, int i) { return ends.at(static_cast<std::int32_t>(running[i])) > slot; });
  return ancestor[0];
}

/// One tile of `SplitWeights`.
template <class Team>
CREDENT_FN void split_weights(const SplitWeights<double>& args, std::int64_t tile) {
  constexpr int share = particle_tile / Team::size;
  const std::int64_t first = tile * particle_tile + Team::rank() * share;
  const std::uint32_t* running = args.ladder.running + first;
  std::uint32_t* wholes = args.out + first;
  std::uint32_t* fractions = wholes + args.ladder.tiles * particle_tile;
  const double rate = slots_per_unit(args.ladder, tile, args.slots);

  std::uint32_t previous = Team::rank() == 0 ? 0 : running[-1];
  std::uint32_t whole_sum = 0;
  std::uint32_t fraction_sum = 0;
  for (int i = 0; i < share; ++i) {
    // Rounded to the fractions' unit first, or equal weights could each fall just short of a copy.
    const auto copies = static_cast<std::int64_t>(
        __builtin_fma((running[i] - previous) * rate, tile_top_units, 0.5));
    previous = running[i];
    wholes[i] = whole_sum += static_cast<std::uint32_t>(copies / tile_top_units);
    fractions[i] = fraction_sum += static_cast<std::uint32_t>(copies % tile_top_units);
  }
  if constexpr (Team::size > 1) {
    whole_sum = Team::sum_before(whole_sum);
    fraction_sum = Team::sum_before(fraction_sum);
    for (int i = 0; i < share; ++i) {
      wholes[i] += whole_sum;
      fractions[i] += fraction_sum;
    }
  }
}

/// The mass before the point of a slot, given its uniform number.
CREDENT_FN std::uint64_t slot_position(const ResampleAtRandom<double>& args, std::int64_t slot,
                                       double uniform) {
  const Ladder& ladder = args.ladder;
  const std::int64_t first = args.rule == SlotRule::residual ? ladder.tiles / 2 : 0;
  const auto whole_copy = static_cast<std::uint64_t>(slot) * mass_per_unit;
  if (whole_copy < ladder.starts[first]) return whole_copy;
  const double share = args.rule == SlotRule::stratified
                           ? (static_cast<double>(slot) + uniform) / static_cast<double>(args.slots)
                           : uniform;
  const std::uint64_t position =
      ladder.starts[first] +
      static_cast<std::int64_t>(share * mass_between(ladder, first, ladder.tiles));
  return position < ladder.starts[ladder.tiles] ? position : ladder.starts[ladder.tiles] - 1;
}

/// One pack of `ResampleAtRandom`.
template <class V>
CREDENT_FN void resample_at_random(const ResampleAtRandom<double>& args, std::int64_t item) {
  const Ladder& ladder = args.ladder;
  const auto slot = [=](int lane) {
    return item + lane / V::Part::size * 16 + lane % V::Part::size;
  };
  const PackNoise<V> noise(*args.key, item);
  alignas(16) float coarse[V::size];
  alignas(16) float fine[V::size];
  noise.uniform(0).store(coarse);
  noise.uniform(1).store(fine);

  std::uint64_t position[V::size];
  CREDENT_UNROLL_ON_GPU
  for (int lane = 0; lane < V::size; ++lane) {
    position[lane] = slot_position(args, slot(lane), coarse[lane] + fine[lane] * 0x1p-23);
  }
  int tile[V::size];
  search(static_cast<int>(ladder.tiles), tile,
         [&](int lane, int t) { return ladder.starts[t + 1] > position[lane]; });

  const std::uint32_t* running[V::size];
  std::uint32_t unit[V::size];
  CREDENT_UNROLL_ON_GPU
  for (int lane = 0; lane < V::size; ++lane) {
    const std::int64_t t = tile[lane];
    const std::uint32_t units = tile_units(ladder, t);
    const auto beyond = static_cast<std::int64_t>(position[lane] - ladder.starts[t]);
    const auto wanted = static_cast<std::uint32_t>(static_cast<double>(beyond) /
                                                   (mass_between(ladder, t, t + 1) / units));
    unit[lane] = wanted < units ? wanted : units - 1;
    running[lane] = ladder.running + t * particle_tile;
  }
  int ancestor[V::size];
  search(particle_tile, ancestor, [&](int lane, int i) { return running[lane][i] > unit[lane]; });

  const std::int64_t tiles = args.rule == SlotRule::residual ? ladder.tiles / 2 : ladder.tiles;
  CREDENT_UNROLL_ON_GPU
  for (int lane = 0; lane < V::size; ++lane) {
    const std::int64_t t = tile[lane] < tiles ? tile[lane] : tile[lane] - tiles;
    copy_particle(args.target, slot(lane), args.source, t * particle_tile + ancestor[lane]);
  }
}

/// One pack of `MoveParticles`.
template <class V, class S>
CREDENT_FN void move_particles(const MoveParticles<float>& args, S shape, std::int64_t item) {
  const int d = shape.dimension();
  const auto state = [&](int i) {
    return args.particles.states + i * args.particles.stride + item;
  };
  const auto distance = [&](int i) {
    const V x = load_pack<V>(state(i)) - args.numbers[i];
    return (args.particles.angles >> i & 1) != 0 ? wrap(x) : x;
  };
  if (args.key == nullptr) {
    for (int i = 0; i < d; ++i) store_pack(distance(i), state(i));
    return;
  }
  const PackNoise<V> noise(*args.key, item);
  V moved[S::capacity];
  CREDENT_UNROLL_ON_GPU
  for (int i = 0; i < d; ++i) moved[i] = args.numbers[d + i];
  for (int j = 0; j < d; ++j) {
    const V x = distance(j);
    const V z = noise.normal(j);
    const float* column = args.numbers + (2 + j) * d;
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < d; ++i) moved[i] = fma(z, column[d * d + i], fma(x, column[i], moved[i]));
  }
  CREDENT_UNROLL_ON_GPU
  for (int i = 0; i < d; ++i) store_pack(moved[i], state(i));
}

}  // namespace credent::kernels::CREDENT_TARGET
