#include "kernels/check/family.hpp"
#include "kernels/check/particle_reference.hpp"

namespace credent::kernels::check {
namespace {

/// For kernels that work in float64 on float32 numbers.
constexpr double float32_rounding = 1 << 29;

template <class T>
T* upload_records(Trial& trial, const std::vector<T>& records) {
  auto* memory = reinterpret_cast<T*>(trial.output<float>(records.size() * sizeof(T) / 4));
  trial.device().copy_in(memory, records.data(), records.size() * sizeof(T));
  return memory;
}

template <class T>
std::vector<T> fetch_records(Trial& trial, const T* memory, std::size_t count) {
  (void)trial.results(reinterpret_cast<const float*>(memory), count * sizeof(T) / 4);
  std::vector<T> records(count);
  trial.device().copy_out(records.data(), memory, count * sizeof(T));
  return records;
}

int states_of(const Size& size) { return std::min(size.dimension, most_checked_states); }
std::uint64_t angles_of(const Size& size) {
  return size.diagonal ? 0 : 0b101 % (1 << states_of(size));
}
std::int64_t tiles_of(const Size& size) { return padded(size.rows, particle_tile) / particle_tile; }

Vector uniform_numbers(Trial& trial, std::int64_t count, double low, double high) {
  Vector numbers(count);
  for (double& number : numbers) number = trial.uniform(low, high);
  return numbers;
}

/// Particles whose states tell their number, and room for their copies.
struct NumberedParticles {
  std::int64_t stride;
  const float* source;
  ParticleRange target;

  NumberedParticles(Trial& trial, int dimension, std::int64_t tiles, std::int64_t slots)
      : stride(std::max(tiles * particle_tile, padded(slots, particle_tile))) {
    Vector numbers(dimension * stride);
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<double>(i);
    source = trial.upload<float>(numbers);
    target = {trial.output<float>(numbers.size()), stride, 0, padded(slots, particle_tile),
              dimension};
  }

  [[nodiscard]] Vector ancestors(Trial& trial, std::int64_t slots) const {
    const Vector copies = trial.results(target.states, target.dimension * stride);
    for (int i = 0; i < target.dimension; ++i) {
      for (std::int64_t slot = 0; slot < slots; ++slot) {
        trial.expect(copies[i * stride + slot],
                     {copies[slot] + static_cast<double>(i * stride), 1});
      }
    }
    return {copies.begin(), copies.begin() + slots};
  }
};

/// Fewer or more than the ladder's particles.
std::int32_t slots_of(const Size& size) { return size.rows + (size.records % 2 == 0 ? -5 : 1500); }

}  // namespace

template <>
struct Check<WeighTiles<float>> {
  static constexpr const char* name = "weigh_tiles";
  /// An exponent of up to 12 carries its own rounding, and a lane adds up to 256 terms in turn.
  static constexpr int roundings = 32;

  static void run(Trial& trial, const Size& size) {
    const int d = states_of(size);
    const std::uint64_t angles = angles_of(size);
    const std::int64_t tiles = tiles_of(size);
    const std::int64_t count = tiles * particle_tile;
    const std::int64_t live = size.rows - 3;
    Vector states = uniform_numbers(trial, d * count, -7, 7);
    const Vector levels = uniform_numbers(trial, 1 + d, -1, 1);
    const Vector old = uniform_numbers(trial, count, -4, 0);
    Vector likelihoods = uniform_numbers(trial, count, -4, 4);
    states[(d - 1) * count + 5] = likelihoods[6] = std::nan("");
    states[7] = likelihoods[8] = weightless;

    const int fields = WeightFields{d}.size(angles != 0);
    float* log_weights = trial.output<float>(count);
    trial.device().copy_within(log_weights, trial.upload<float>(likelihoods),
                               count * sizeof(float));
    const WeighTiles<float> args{{trial.upload<float>(states), count, 0, count, d, angles},
                                 live,
                                 trial.upload<float>(old),
                                 trial.upload<float>(levels),
                                 true,
                                 log_weights,
                                 upload_records(trial, std::vector<std::uint32_t>(count)),
                                 {trial.output<float>(fields * tiles), tiles}};
    trial.device().run(args);
    const Vector logarithms = trial.results(log_weights, count);
    const Vector actual = trial.results(args.fields.values, fields * tiles);
    const auto running = fetch_records(trial, args.running, count);

    for (std::int64_t tile = 0; tile < tiles; ++tile) {
      std::vector<WeightedParticle> particles;
      for (std::int64_t n = tile * particle_tile; n < (tile + 1) * particle_tile; ++n) {
        const bool dead = n >= live || (n >= 5 && n <= 8);
        trial.expect(logarithms[n], {dead ? weightless : likelihoods[n] + old[n] - levels[0], 1});
        Vector x(d);
        for (int i = 0; i < d; ++i) {
          x[i] = states[i * count + n];
          if ((angles >> i & 1) != 0)
            x[i] = within_half_turn(static_cast<float>(x[i] - levels[1 + i]));
        }
        particles.push_back({x, logarithms[n]});
      }
      const std::vector<Expected> expected = weight_fields(particles, angles);
      for (int f = 0; f < fields; ++f) {
        const int direction = f - WeightFields{d}.sine(0);
        if (direction < 0 || (angles >> direction / 2 & 1) != 0) {
          trial.expect(actual[f * tiles + tile], expected[f]);
        }
      }
      for (int i = 0; i < particle_tile; ++i) {
        const std::uint32_t* sum = &running[tile * particle_tile + i];
        const double ratio = std::exp(particles[i].log_weight - expected[WeightFields::peak].value);
        trial.expect(*sum - (i == 0 ? 0 : sum[-1]),
                     {ratio * tile_top_units, ratio > 0 ? tile_top_units / 4.0 : 0});
      }
    }
  }
};

template <>
struct Check<ScanTiles<double>> {
  static constexpr const char* name = "scan_tiles";
  static constexpr int roundings = 32;

  static void run(Trial& trial, const Size& size) {
    const PlainLadder plain(trial, size.records);
    const Vector peaks = uniform_numbers(trial, plain.tiles, -10, 3);
    const ScanTiles<double> args{plain.upload(trial), trial.upload<float>(peaks),
                                 trial.output<double>(plain.tiles),
                                 upload_records<std::int64_t>(trial, {-1})};
    trial.device().run(args);
    const Vector factors = trial.results(args.factors, plain.tiles);
    std::vector<std::uint64_t> starts(plain.tiles + 1);
    trial.device().copy_out(starts.data(), args.ladder.starts, starts.size() * sizeof(starts[0]));

    const auto best = std::max_element(peaks.begin(), peaks.end());
    trial.require(fetch_records(trial, args.best, 1)[0] == best - peaks.begin() && starts[0] == 0);
    for (std::int64_t t = 0; t < plain.tiles; ++t) {
      trial.expect(factors[t], {std::exp(peaks[t] - *best), factors[t]});
      const double mass = plain.running[(t + 1) * particle_tile - 1] * factors[t] * mass_per_unit;
      trial.require(starts[t + 1] - starts[t] == static_cast<std::uint64_t>(mass));
    }
  }
};

template <>
struct Check<TotalTiles<double>> {
  static constexpr const char* name = "total_tiles";
  static constexpr double roundings = 8 * float32_rounding;

  static void run(Trial& trial, const Size& size) {
    const int d = std::min(size.dimension, 6);
    const std::uint64_t angles = angles_of(size);
    const std::int64_t tiles = size.records;
    const int fields = WeightFields{d}.size(angles != 0);
    std::vector<WeightedParticle> all;
    Vector values(fields * tiles);
    for (std::int64_t t = 0; t < tiles; ++t) {
      for (int n = 0; n < 3; ++n)
        all.push_back({uniform_numbers(trial, d, -3, 3), trial.uniform(-5, 0)});
      const std::vector<Expected> own = weight_fields({all.end() - 3, all.end()}, angles);
      for (int f = 0; f < fields; ++f) values[f * tiles + t] = own[f].value;
    }
    const auto best = std::max_element(values.begin(), values.begin() + tiles);
    Vector factors(tiles);
    for (std::int64_t t = 0; t < tiles; ++t) factors[t] = std::exp(values[t] - *best);

    const TotalTiles<double> args{{trial.upload<float>(values), tiles},
                                  tiles,
                                  d,
                                  angles,
                                  trial.upload<double>(factors),
                                  upload_records<std::int64_t>(trial, {best - values.begin()}),
                                  trial.output<double>(fields)};
    trial.device().run(args);
    trial.expect(trial.results(args.out, fields), weight_fields(all, angles));
  }
};

template <>
struct Check<PlanSlots<double>> {
  static constexpr const char* name = "plan_slots";
  static constexpr double roundings = 2 * float32_rounding;

  static void run(Trial& trial, const Size& size) {
    const PlainLadder plain(trial, size.records);
    const double shift = trial.uniform(0, 1);
    const std::vector<TileSlots> expected = plain.plan(slots_of(size), shift);
    const PlanSlots<double> args{plain.upload(trial), slots_of(size), trial.upload<double>({shift}),
                                 upload_records(trial, std::vector<TileSlots>(expected.size()))};
    trial.device().run(args);
    const std::vector<TileSlots> actual = fetch_records(trial, args.out, expected.size());
    for (std::size_t t = 0; t < actual.size(); ++t) {
      trial.require(actual[t].first == expected[t].first);
      trial.expect(actual[t].fraction, {expected[t].fraction, 1});
      trial.expect(actual[t].rate, {expected[t].rate, expected[t].rate});
    }
  }
};

template <>
struct Check<ResampleSystematic<float>> {
  static constexpr const char* name = "resample_systematic";
  static constexpr int roundings = 0;

  static void run(Trial& trial, const Size& size) {
    const PlainLadder plain(trial, tiles_of(size));
    const std::int32_t slots = slots_of(size);
    const double shift = trial.uniform(0.01, 0.99);
    const NumberedParticles particles(trial, states_of(size), plain.tiles, slots);
    trial.device().run(ResampleSystematic<float>{particles.target, particles.source,
                                                 plain.upload(trial),
                                                 upload_records(trial, plain.plan(slots, shift))});
    const Vector ancestors = particles.ancestors(trial, slots);
    // A tile has a few thousand slots, which float32 places to a thousandth.
    const double spacing = plain.total() / slots;
    for (std::int32_t slot = 0; slot < slots; ++slot) {
      trial.require(ancestors[slot] >= 0 &&
                    plain.holds(static_cast<std::int64_t>(ancestors[slot]),
                                (slot + 1 - shift) * spacing, spacing / 1000));
    }
  }
};

template <>
struct Check<SplitWeights<double>> {
  static constexpr const char* name = "split_weights";
  /// Fractions count in units of 2^-21, which is four roundings of float32.
  static constexpr double roundings = 4 * float32_rounding;

  static void run(Trial& trial, const Size& size) {
    const PlainLadder plain(trial, tiles_of(size));
    const std::int64_t count = plain.tiles * particle_tile;
    const SplitWeights<double> args{plain.upload(trial), slots_of(size),
                                    upload_records(trial, std::vector<std::uint32_t>(2 * count))};
    trial.device().run(args);
    const std::vector<std::uint32_t> sums = fetch_records(trial, args.out, 2 * count);
    const auto own = [&](std::int64_t i) {
      return sums[i] - (i % particle_tile == 0 ? 0 : sums[i - 1]);
    };
    for (std::int64_t i = 0; i < count; ++i) {
      const double copies =
          (plain.before[i + 1] - plain.before[i]) / plain.total() * slots_of(size);
      trial.require(own(count + i) < tile_top_units);
      trial.expect(own(i) + own(count + i) / double{tile_top_units}, {copies, 1});
    }
  }
};

template <>
struct Check<ResampleAtRandom<double>> {
  static constexpr const char* name = "resample_at_random";
  static constexpr int roundings = 0;

  static void run(Trial& trial, const Size& size) {
    const auto rule = static_cast<SlotRule>(size.records % 3);
    const std::int64_t tiles = tiles_of(size);
    const std::int64_t plain_tiles = rule == SlotRule::residual ? tiles : 0;
    const PlainLadder plain(trial, tiles + plain_tiles, plain_tiles);
    const std::int32_t slots = slots_of(size);
    const NoiseKey key{trial.word(), trial.word()};
    const NumberedParticles particles(trial, states_of(size), tiles, slots);
    trial.device().run(ResampleAtRandom<double>{particles.target, particles.source,
                                                plain.upload(trial), slots, rule,
                                                upload_records<NoiseKey>(trial, {key})});
    const Vector ancestors = particles.ancestors(trial, slots);
    const double wholes = plain.starts[plain_tiles];
    for (std::int32_t slot = 0; slot < slots; ++slot) {
      double share =
          particle_uniform(key, slot, 0) + std::ldexp(particle_uniform(key, slot, 1), -23);
      if (rule == SlotRule::stratified) share = (slot + share) / slots;
      const double copy = static_cast<double>(slot) * mass_per_unit;
      const bool whole = copy < wholes;
      const double position = whole ? copy : wholes + share * (plain.total() - wholes);
      const std::int64_t first = whole ? 0 : plain_tiles * particle_tile;
      trial.require(
          ancestors[slot] >= 0 &&
          plain.holds(first + static_cast<std::int64_t>(ancestors[slot]), position, whole ? 0 : 1));
    }
  }
};

template <>
struct Check<MoveParticles<float>> {
  static constexpr const char* name = "move_particles";
  static constexpr int roundings = 16;

  static void run(Trial& trial, const Size& size) {
    const int d = states_of(size);
    const std::uint64_t angles = angles_of(size);
    const std::int64_t count = std::min<std::int64_t>(tiles_of(size), 9) * particle_tile;
    const Vector states = uniform_numbers(trial, d * count, -7, 7);
    const Vector numbers = uniform_numbers(trial, 2 * d + 2 * d * d, -1, 1);
    const NoiseKey key{trial.word(), trial.word()};
    const bool jitter = size.records % 3 != 0;
    float* moved = trial.output<float>(states.size());
    trial.device().copy_within(moved, trial.upload<float>(states), states.size() * sizeof(float));
    trial.device().run(
        MoveParticles<float>{{moved, count, 0, count, d, angles},
                             trial.upload<float>(numbers),
                             jitter ? upload_records<NoiseKey>(trial, {key}) : nullptr});
    const Vector actual = trial.results(moved, states.size());
    for (std::int64_t n = 0; n < count; ++n) {
      std::vector<Expected> expected(d, {0, 1});
      for (int j = 0; j < d; ++j) {
        double x = static_cast<float>(states[j * count + n] - numbers[j]);
        if ((angles >> j & 1) != 0) x = within_half_turn(x);
        expected[j].add(jitter ? numbers[d + j] : x);
        if (!jitter) continue;
        const double z = particle_normal(key, n, j);
        for (int i = 0; i < d; ++i) {
          expected[i].add(numbers[(2 + j) * d + i] * x);
          expected[i].add(numbers[(2 + d + j) * d + i] * z);
        }
      }
      for (int i = 0; i < d; ++i) trial.expect(actual[i * count + n], expected[i]);
    }
  }
};

template std::vector<Entry> family_entries<ParticleKernels>();

}  // namespace credent::kernels::check
