#pragma once

// Plain float64 counterparts of the particle kernels, and inputs for them.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <vector>

#include "kernels/args/particles.hpp"
#include "kernels/check/trial.hpp"

namespace credent::kernels::check {

/// Beyond this, nothing changes in the particle kernels but the time they take.
inline constexpr int most_checked_states = 17;
inline constexpr double weightless = -std::numeric_limits<double>::infinity();

struct WeightedParticle {
  Vector x;
  double log_weight;
};

inline double within_half_turn(double angle) { return std::remainder(angle, 2 * std::numbers::pi); }

/// The `WeightFields` of particles whose angles are already wrapped about their centres.
inline std::vector<Expected> weight_fields(const std::vector<WeightedParticle>& particles,
                                           std::uint64_t angles) {
  const WeightedParticle* heaviest = particles.data();
  for (const WeightedParticle& p : particles) {
    if (p.log_weight >= heaviest->log_weight) heaviest = &p;
  }
  const WeightFields at{static_cast<int>(heaviest->x.size())};
  std::vector<Expected> fields(at.size(angles != 0), {0, 1});
  fields[at.peak].value = heaviest->log_weight;
  for (int i = 0; i < at.dimension; ++i) fields[at.pivot(i)].value = heaviest->x[i];
  for (const WeightedParticle& p : particles) {
    if (p.log_weight == weightless) continue;
    const double w = std::exp(p.log_weight - heaviest->log_weight);
    fields[at.weight].add(w);
    fields[at.square].add(w * w);
    for (int i = 0; i < at.dimension; ++i) {
      const double weighted = w * (p.x[i] - heaviest->x[i]);
      fields[at.first(i)].add(weighted);
      for (int j = 0; j <= i; ++j)
        fields[at.second(i, j)].add(weighted * (p.x[j] - heaviest->x[j]));
      if ((angles >> i & 1) == 0) continue;
      fields[at.sine(i)].add(w * std::sin(p.x[i]));
      fields[at.cosine(i)].add(w * std::cos(p.x[i]));
    }
  }
  return fields;
}

/// The four uniform numbers of the Philox call that serves `particle`, which takes one of them.
inline Vector particle_uniforms(const NoiseKey& key, std::uint64_t particle, std::uint64_t draw) {
  Vector uniforms;
  const std::uint64_t group = particle / 64 * 16 + particle % 16;
  for (const std::uint64_t word :
       philox(key.seed, {group, draw, key.step & 0xffffffff, key.step >> 32})) {
    uniforms.push_back(std::ldexp(static_cast<double>(word >> 9), -23));
  }
  return uniforms;
}

inline double particle_uniform(const NoiseKey& key, std::uint64_t particle, std::uint64_t draw) {
  return particle_uniforms(key, particle, draw)[particle / 16 % 4];
}

inline double particle_normal(const NoiseKey& key, std::uint64_t particle, std::uint64_t draw) {
  const Vector u = particle_uniforms(key, particle, draw);
  const std::uint64_t pair = particle / 32 % 2 * 2;
  const double angle = 2 * std::numbers::pi * u[pair + 1];
  return std::sqrt(-2 * std::log(1 - u[pair])) *
         (particle / 16 % 2 == 0 ? std::cos(angle) : std::sin(angle));
}

/// Integer weights with runs of zeros, a few heavy particles, and tiles of very different mass.
struct PlainLadder {
  std::int64_t tiles;
  Vector running;
  Vector starts{0};
  /// The mass before each particle, and lastly that of all.
  Vector before{0};

  /// The first `plain_tiles` count single copies, as `SplitWeights` writes them.
  PlainLadder(Trial& trial, std::int64_t tile_count, std::int64_t plain_tiles = 0)
      : tiles(tile_count) {
    for (std::int64_t tile = 0; tile < tiles; ++tile) {
      const bool empty = tile % 5 == 3;
      const double unit = tile < plain_tiles ? mass_per_unit : 1 + trial.word() % mass_per_unit;
      double sum = 0;
      for (int i = 0; i < particle_tile; ++i) {
        const double top = i % 301 == 7 ? tile_top_units : 5000;
        const double units = tile < plain_tiles ? trial.uniform(0, 1.3) : trial.uniform(0, top);
        if (!empty && i % 200 < 140 && i < particle_tile - 3) sum += std::floor(units);
        running.push_back(sum);
        before.push_back(starts.back() + sum * unit);
      }
      starts.push_back(before.back());
    }
  }

  [[nodiscard]] double total() const { return starts.back(); }
  [[nodiscard]] Ladder upload(Trial& trial) const {
    return {trial.upload<std::uint32_t>(running), trial.upload<std::uint64_t>(starts), tiles};
  }

  /// The particle has weight, and `position` lies within `slack` of its stretch of the mass.
  [[nodiscard]] bool holds(std::int64_t particle, double position, double slack) const {
    return before.at(particle + 1) > before[particle] && position >= before[particle] - slack &&
           position < before[particle + 1] + slack;
  }

  /// The entries of `PlanSlots`.
  [[nodiscard]] std::vector<TileSlots> plan(std::int32_t slots, double shift) const {
    std::vector<TileSlots> entries;
    for (std::int64_t tile = 0; tile <= tiles; ++tile) {
      const double position =
          starts[tile] < total() ? starts[tile] / total() * slots + shift : slots;
      const double mass = tile < tiles ? starts[tile + 1] - starts[tile] : 0;
      const double rate =
          mass > 0 ? mass / total() * slots / running[(tile + 1) * particle_tile - 1] : 0;
      entries.push_back({static_cast<std::int32_t>(position),
                         static_cast<float>(position - std::floor(position)),
                         static_cast<float>(rate)});
    }
    return entries;
  }
};

}  // namespace credent::kernels::check
