#pragma once

// Weights and moments of particles. Each function is the work of a team of threads: one on the CPU
// (`cpu/solo.hpp`), a block on a GPU (`cuda/team.hpp`).

#include <cstdint>

#include "kernels/args/particles.hpp"
#include "kernels/body/across_lanes.hpp"
#include "kernels/body/lane_maths.hpp"
#include "kernels/body/particle_pack.hpp"
#include "kernels/body/shape.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// One tile of `WeighTiles`. Each thread takes `rounds` packs of neighbouring particles. With
/// `Prefetches`, a whole chunk must follow the tile, and `log_weights` be there if `running` is.
template <class V, class S, class Team, bool Prefetches = false>
class TileWeigher {
 public:
  CREDENT_FN TileWeigher(const WeighTiles<float>& args, S shape, std::int64_t tile)
      : args_(args),
        shape_(shape),
        tile_(tile),
        first_(tile * particle_tile + Team::rank() * rounds * V::size) {}

  CREDENT_FN void run() {
    V weights[rounds];
    if (args_.with_likelihoods || args_.old_log_weights != nullptr ||
        args_.log_weights != nullptr || args_.running != nullptr) {
      const float peak = find_heaviest(weights);
      if (Team::rank() == 0) field(WeightFields::peak) = peak;
      exponentiate(weights, peak);
    } else {
      weigh_equally(weights);
    }
    if constexpr (S::capacity == 1) {
      add_moments_of_one(weights);
    } else if constexpr (S::fixed) {
      args_.particles.angles == 0 ? add_moments<false>(weights) : add_moments<true>(weights);
    } else {
      for (int i = 0; i < shape_.dimension(); ++i) {
        for (int j = 0; j <= i; j += columns) add_moments_of_row(weights, i, j);
      }
    }
    for (int i = 0; i < shape_.dimension(); ++i) {
      if (is_angle(i)) add_directions(weights, i);
    }
  }

 private:
  using Part = typename V::Part;
  using Bits = typename V::Bits;
  static constexpr int rounds = particle_tile / (Team::size * V::size);
  static_assert(Team::size == 1 || rounds == 1);
  /// Of the covariance, in one pass over a tile whose dimension is not fixed.
  static constexpr int columns = 4;
  /// Lighter particles than 2 to this power count as weightless, which keeps products normal.
  static constexpr float lightest = -40;

  /// One state of this thread's particles.
  struct Axis {
    const float* values;
    bool angle;
    float centre;
    float pivot;

    /// From the pivot; 0 for a particle without weight, whose state may be NaN.
    template <bool MayBeAngle>
    CREDENT_FN V distance(int round, const V& weight) const {
      V x = V::load(values + round * V::size);
      if (MayBeAngle && angle) x = wrap(x - centre);
      return if_less(0.0F, weight, x - pivot, 0.0F);
    }
  };

  CREDENT_FN bool is_angle(int i) const { return (args_.particles.angles >> i & 1) != 0; }
  CREDENT_FN const float* state(int i) const {
    return args_.particles.states + i * args_.particles.stride;
  }
  CREDENT_FN float& field(int f) const {
    return args_.fields.values[f * args_.fields.stride + tile_];
  }

  CREDENT_FN Axis axis(int i) const {
    Axis result{state(i) + first_, is_angle(i), args_.levels[1 + i], 0};
    if (heaviest_ < 0) return result;
    result.pivot = state(i)[tile_ * particle_tile + heaviest_];
    if (result.angle) result.pivot = first_lane(wrap(Part(result.pivot - result.centre)));
    return result;
  }

  /// Within the tile.
  CREDENT_FN float live_count() const {
    const std::int64_t left = args_.live - tile_ * particle_tile;
    return static_cast<float>(left < particle_tile ? left : particle_tile);
  }
  CREDENT_FN static V first_numbers() {
    return counted_lanes<V>(Part::size) + static_cast<float>(Team::rank() * rounds * V::size);
  }

  /// NaN where a state is not finite, as anything infinite times zero is.
  CREDENT_FN V if_finite(V value, std::int64_t item) const {
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < shape_.dimension(); ++i) value = fma(V::load(state(i) + item), 0.0F, value);
    return value;
  }

  /// What the next two do, where all weights are 1 or 0 and none is stored.
  CREDENT_FN void weigh_equally(V (&weights)[rounds]) {
    const V live = live_count();
    V number = first_numbers();
    V last = -1.0F;
    V sum = 0.0F;
    for (int round = 0; round < rounds; ++round, number = number + float{V::size}) {
      const V own = if_finite(number, first_ + round * V::size);
      weights[round] = if_less(own, live, 1.0F, 0.0F);
      last = if_less(own, live, number, last);
      sum = sum + weights[round];
    }
    heaviest_ = static_cast<int>(Team::largest(largest_lane(last)));
    if (Team::rank() == 0) field(WeightFields::peak) = heaviest_ < 0 ? Format<float>::lowest : 0;
    const V sums[2] = {sum, sum};
    write_pair(sums, WeightFields::weight);
  }

  /// Fills in the logarithms, and returns the largest.
  CREDENT_FN float find_heaviest(V (&logarithms)[rounds]) {
    const V none = -__builtin_huge_valf();
    const V live = live_count();
    const V level = args_.levels[0];
    V number = first_numbers();
    V top = Format<float>::lowest;
    V top_number = -1.0F;
    for (int round = 0; round < rounds; ++round, number = number + float{V::size}) {
      const std::int64_t item = first_ + round * V::size;
      V value = args_.with_likelihoods ? V::load(args_.log_weights + item) : V(0.0F);
      if (args_.old_log_weights != nullptr) {
        value = value + (V::load(args_.old_log_weights + item) - level);
      }
      value = if_finite(fma(value, 0.0F, value), item);
      value = if_less(number, live, max(value, none), none);
      if (args_.log_weights != nullptr) value.store(args_.log_weights + item);
      logarithms[round] = value;
      top_number = if_less(value, top, top_number, number);
      top = max(value, top);
    }
    const float peak = Team::largest(largest_lane(top));
    heaviest_ =
        static_cast<int>(Team::largest(largest_lane(if_less(top, peak, -1.0F, top_number))));
    return peak;
  }

  /// The CPU would wait for the memory that the next chunk writes, which arithmetic can hide here.
  CREDENT_FN void prefetch_next_chunk(int round) const {
    if constexpr (Prefetches) {
      const std::int64_t item = first_ + round * V::size + particle_chunk;
      Team::template prefetch<V::size>(args_.running + item);
      Team::template prefetch<V::size>(args_.log_weights + item);
      for (int i = 0; i < shape_.dimension(); ++i)
        Team::template prefetch<V::size>(state(i) + item);
    }
  }

  CREDENT_FN void exponentiate(V (&weights)[rounds], float peak) const {
    constexpr float whole_in_low_bits = 1 << 23;
    V sums[2] = {0.0F, 0.0F};
    typename Bits::Part carry = 0U;
    for (int round = 0; round < rounds; ++round) {
      // Not the hardware's exp2, so that every back end resamples alike.
      const V exponent = (weights[round] - peak) * Format<float>::log2e;
      const PowerOfTwo<V> power(exponent);
      const V weight =
          if_less(lightest, exponent, power.scale(fma(power.f, power.slope, 1.0F)), 0.0F);
      weights[round] = weight;
      sums[0] = sums[0] + weight;
      sums[1] = fma(weight, weight, sums[1]);
      if (args_.running == nullptr) continue;
      const Bits units = bit_cast<Bits>(fma(weight, float{tile_top_units}, whole_in_low_bits)) -
                         bit_cast<Bits>(V(whole_in_low_bits));
      Bits running = running_sums(units, carry);
      if constexpr (Team::size > 1) running = running + Team::sum_before(first_lane(carry));
      running.store(args_.running + first_ + round * V::size);
      prefetch_next_chunk(round);
    }
    write_pair(sums, WeightFields::weight);
  }

  template <bool MayBeAngle>
  CREDENT_FN void add_moments(const V (&weights)[rounds]) const {
    constexpr int d = S::capacity;
    Axis axes[d];
    CREDENT_UNROLL
    for (int i = 0; i < d; ++i) {
      axes[i] = axis(i);
      if (Team::rank() == 0) field(WeightFields::pivot(i)) = axes[i].pivot;
    }
    constexpr int count = d + triangle(d);
    Part sums[count];
    CREDENT_UNROLL
    for (int n = 0; n < count; ++n) sums[n] = 0.0F;
    for (int round = 0; round < rounds; ++round) {
      V distance[d];
      CREDENT_UNROLL
      for (int i = 0; i < d; ++i) {
        distance[i] = axes[i].template distance<MayBeAngle>(round, weights[round]);
        const V weighted = weights[round] * distance[i];
        add_parts(sums[i], weighted);
        CREDENT_UNROLL
        for (int j = 0; j <= i; ++j) add_products(sums[d + triangle(i) + j], weighted, distance[j]);
      }
    }
    write_totals(sums, [](int n) { return WeightFields{d}.first(n); });
  }

  /// With only two sums, each needs a register for every part, or it would wait for its last term.
  CREDENT_FN void add_moments_of_one(const V (&weights)[rounds]) const {
    const Axis only = axis(0);
    if (Team::rank() == 0) field(WeightFields::pivot(0)) = only.pivot;
    V sums[2] = {0.0F, 0.0F};
    for (int round = 0; round < rounds; ++round) {
      const V distance = only.template distance<true>(round, weights[round]);
      const V weighted = weights[round] * distance;
      sums[0] = sums[0] + weighted;
      sums[1] = fma(weighted, distance, sums[1]);
    }
    write_pair(sums, WeightFields{1}.first(0));
  }

  CREDENT_FN void add_moments_of_row(const V (&weights)[rounds], int i, int first_column) const {
    const Axis row = axis(i);
    if (Team::rank() == 0) field(WeightFields::pivot(i)) = row.pivot;
    Axis axes[columns];
    Part sums[columns + 1];
    sums[columns] = 0.0F;
    CREDENT_UNROLL
    for (int n = 0; n < columns; ++n) {
      axes[n] = axis(first_column + n < i ? first_column + n : i);
      sums[n] = 0.0F;
    }
    for (int round = 0; round < rounds; ++round) {
      const V weighted = weights[round] * row.template distance<true>(round, weights[round]);
      add_parts(sums[columns], weighted);
      CREDENT_UNROLL
      for (int n = 0; n < columns; ++n) {
        add_products(sums[n], weighted, axes[n].template distance<true>(round, weights[round]));
      }
    }
    const WeightFields fields{shape_.dimension()};
    write_totals(sums, [=](int n) {
      if (n == columns) return fields.first(i);
      return first_column + n <= i ? fields.second(i, first_column + n) : -1;
    });
  }

  CREDENT_FN void add_directions(const V (&weights)[rounds], int i) const {
    const Axis angle{state(i) + first_, true, args_.levels[1 + i], 0};
    Part sums[2] = {0.0F, 0.0F};
    for (int round = 0; round < rounds; ++round) {
      V sine;
      V cosine;
      sincos(angle.template distance<true>(round, weights[round]), sine, cosine);
      add_products(sums[0], weights[round], sine);
      add_products(sums[1], weights[round], cosine);
    }
    const int first = WeightFields{shape_.dimension()}.sine(i);
    write_totals(sums, [=](int n) { return first + n; });
  }

  CREDENT_FN void write_pair(const V (&sums)[2], int first_field) const {
    Part parts[2] = {0.0F, 0.0F};
    add_parts(parts[0], sums[0]);
    add_parts(parts[1], sums[1]);
    write_totals(parts, [=](int n) { return first_field + n; });
  }

  /// Total n goes to the field `field_of(n)`, unless that is negative.
  template <int Count, class FieldOf>
  CREDENT_FN void write_totals(const Part (&sums)[Count], const FieldOf& field_of) const {
    float own[Count];
    CREDENT_UNROLL
    for (int n = 0; n < Count; ++n) own[n] = native::total<float>(sums[n].part[0]);
    Team::sums(own, [&](int n, float total) {
      if (field_of(n) >= 0) field(field_of(n)) = total;
    });
  }

  /// A copy cannot alias the stores.
  const WeighTiles<float> args_;
  S shape_;
  std::int64_t tile_;
  std::int64_t first_;
  /// Within the tile, or -1 if no particle has weight.
  int heaviest_ = -1;
};

CREDENT_FN std::uint32_t tile_units(const Ladder& ladder, std::int64_t tile) {
  return ladder.running[(tile + 1) * particle_tile - 1];
}

/// All of `ScanTiles`.
template <class Team>
CREDENT_FN void scan_tiles(const ScanTiles<double>& args) {
  const std::int64_t tiles = args.ladder.tiles;
  const std::int64_t share = (tiles + Team::size - 1) / Team::size;
  const std::int64_t begin = Team::rank() * share;
  const std::int64_t end = begin + share < tiles ? begin + share : tiles;
  if (args.peaks != nullptr) {
    float own = Format<float>::lowest;
    for (std::int64_t t = begin; t < end; ++t) own = own < args.peaks[t] ? args.peaks[t] : own;
    const float peak = Team::largest(own);
    std::int64_t best = 0;
    for (std::int64_t t = begin; t < end; ++t) {
      const double exponent = (double{args.peaks[t]} - peak) * Format<double>::log2e;
      args.factors[t] = exponent == 0 ? 1 : first_lane(exp2(Lanes<double, 1>(exponent)));
      best = exponent == 0 ? t : best;
    }
    best = Team::largest(best);
    if (Team::rank() == 0) *args.best = best;
  }
  if (args.ladder.starts == nullptr) return;

  std::uint64_t mass = 0;
  for (std::int64_t t = begin; t < end; ++t) {
    const double factor = args.peaks == nullptr ? 1 : args.factors[t];
    mass += static_cast<std::int64_t>(tile_units(args.ladder, t) * factor * mass_per_unit);
    args.ladder.starts[t + 1] = mass;
  }
  if constexpr (Team::size > 1) {
    const std::uint64_t before = Team::sum_before(mass);
    for (std::int64_t t = begin; t < end; ++t) args.ladder.starts[t + 1] += before;
  }
  if (Team::rank() == 0) args.ladder.starts[0] = 0;
}

/// One field of `TotalTiles`.
template <class Team>
CREDENT_FN void total_tiles(const TotalTiles<double>& args, int field) {
  const WeightFields fields{args.dimension};
  const auto of = [&](int f) { return args.fields.values + f * args.fields.stride; };
  const auto add_up = [&](const auto& term) {
    double own[1] = {0};
    for (std::int64_t t = Team::rank(); t < args.tiles; t += Team::size) {
      own[0] += args.factors[t] * term(t);
    }
    Team::sums(own, [&](int, double total) { args.out[field] = total; });
  };
  const std::int64_t best = *args.best;
  const float* values = of(field);
  const float* weights = of(WeightFields::weight);
  // From the best tile's pivot to another's.
  const auto gap = [&](int i, std::int64_t t) {
    return double{of(WeightFields::pivot(i))[t]} - of(WeightFields::pivot(i))[best];
  };

  const bool directed = field >= fields.sine(0);
  if (directed && (args.angles >> (field - fields.sine(0)) / 2 & 1) == 0) {
    if (Team::rank() == 0) args.out[field] = 0;
  } else if (directed || field == WeightFields::weight) {
    add_up([&](std::int64_t t) { return double{values[t]}; });
  } else if (field == WeightFields::square) {
    add_up([&](std::int64_t t) { return args.factors[t] * values[t]; });
  } else if (field < fields.first(0)) {
    if (Team::rank() == 0) args.out[field] = values[best];
  } else if (field < fields.second(0, 0)) {
    add_up(
        [&](std::int64_t t) { return values[t] + weights[t] * gap(field - fields.first(0), t); });
  } else {
    int i = 0;
    while (fields.second(i + 1, 0) <= field) ++i;
    const int j = field - fields.second(i, 0);
    add_up([&](std::int64_t t) {
      return values[t] + gap(j, t) * of(fields.first(i))[t] +
             gap(i, t) * (of(fields.first(j))[t] + gap(j, t) * weights[t]);
    });
  }
}

}  // namespace credent::kernels::CREDENT_TARGET
