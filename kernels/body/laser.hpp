#pragma once

// The two laser models (Thrun, Burgard and Fox, Probabilistic Robotics, sections 6.3 and 6.4).
//
// Lanes work out where to look, and plain loads fetch the bytes. That is faster than x86's gather
// instructions, and ARM has none.

#include <cstdint>

#include "kernels/body/across_lanes.hpp"
#include "kernels/body/poses.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// NaN becomes 0.
CREDENT_FN Pack<> clamped(const Pack<>& value, float highest) {
  return min(max(value, 0.0F), Pack<>(highest));
}

/// The nearest whole number to a `value` from 0 to 2^22, plus `whole_bias`.
CREDENT_FN Pack<>::Bits biased_whole(const Pack<>& value) {
  return bit_cast<Pack<>::Bits>(value + Format<float>::rounder);
}
inline constexpr std::uint32_t whole_bias = 0x4b400000;

class GridPlaces {
 public:
  using V = Pack<>;

  CREDENT_FN explicit GridPlaces(const ByteGrid& grid)
      : width_(grid.width),
        last_column_(static_cast<float>(grid.width - 1)),
        last_row_(static_cast<float>(grid.height - 1)) {}

  CREDENT_FN V column(const V& x) const { return clamped(x, last_column_); }
  CREDENT_FN V row(const V& y) const { return clamped(y, last_row_); }

  /// The position among the bytes of the cell at `column` and `row`, which need not be whole.
  CREDENT_FN V::Bits place(const V& column, const V& row, std::uint32_t layer) const {
    return biased_whole(row) * width_ + biased_whole(column) + (layer - whole_bias * (width_ + 1));
  }

 private:
  std::uint32_t width_;
  float last_column_;
  float last_row_;
};

template <>
struct Body<WeighByField<float>> : PoseBody<Body<WeighByField<float>>> {
  using V = Pack<>;
  /// Beams whose places wait together: in a GPU's registers, or in the first-level cache.
  static constexpr int block = V::Part::size == 1 ? beam_group : 36;
  /// Particles whose sums are in registers together.
  static constexpr int run = V::size < 8 ? V::size : 8;

  CREDENT_FN static void on_pack(const WeighByField<float>& args, std::int64_t item) {
    const auto* scan = static_cast<const ScanConstants*>(args.pass.constants);
    const auto* beams = reinterpret_cast<const Beam*>(scan + 1);
    const PosePack poses(args.pass, item);
    const GridPlaces grid(args.grid);
    alignas(64) std::uint32_t sums[V::size];
    V::Bits(whole_bias).store(sums);
    for (int left = scan->beams; left > 0; left -= block, beams += block) {
      const int count = block == beam_group || block < left ? block : left;
      alignas(64) std::uint32_t places[block * V::size];
      CREDENT_UNROLL_ON_GPU
      for (int b = 0; b < count; ++b) {
        const Beam beam = beams[b];
        const V column = grid.column(poses.x_of(beam.x, beam.y));
        grid.place(column, grid.row(poses.y_of(beam.x, beam.y)), beam.table)
            .store(places + b * V::size);
      }
      for (int first = 0; first < V::size; first += run) {
        add_bytes(args.grid.bytes, places + first, count, sums + first);
      }
    }
    const V total = bit_cast<V>(V::Bits::load(sums)) - Format<float>::rounder;
    store_pack(total * scan->scale, args.pass.log_likelihoods + item);
  }

  /// For one run of particles. Loads set the pace, so each fetches two places.
  CREDENT_FN static void add_bytes(const std::uint8_t* bytes, const std::uint32_t* places,
                                   int beams, std::uint32_t* sums) {
    std::uint32_t own[run];
    CREDENT_UNROLL
    for (int i = 0; i < run; ++i) own[i] = sums[i];
    CREDENT_UNROLL_ON_GPU
    for (int b = 0; b < beams; ++b, places += V::size) {
      CREDENT_UNROLL
      for (int i = 0; i < run; i += 2) {
        std::uint64_t pair;
        __builtin_memcpy(&pair, places + i, sizeof(pair));
        own[i] += bytes[static_cast<std::uint32_t>(pair)];
        own[i + 1] += bytes[pair >> 32];
      }
    }
    CREDENT_UNROLL
    for (int i = 0; i < run; ++i) sums[i] = own[i];
  }
};

template <>
struct Body<WeighByRays<float>> : PoseBody<Body<WeighByRays<float>>> {
  using V = Pack<>;

  CREDENT_FN static void on_pack(const WeighByRays<float>& args, std::int64_t item) {
    const auto* scan = static_cast<const ScanConstants*>(args.pass.constants);
    const auto* beams = reinterpret_cast<const Beam*>(scan + 1);
    const PosePack poses(args.pass, item);
    const V x = poses.x_of(scan->laser_x, scan->laser_y);
    const V y = poses.y_of(scan->laser_x, scan->laser_y);
    constexpr float middle = (error_bins - 1) / 2.0F;
    V total = 0.0F;
    for (int b = 0; b < scan->beams; ++b) {
      const Beam beam = beams[b];
      const V distance =
          cast(args.grid, x, y, fma(poses.cosine, beam.x, poses.sine * -beam.y),
               fma(poses.sine, beam.x, poses.cosine * beam.y), beam.range + args.window);
      const V bin = fma(V(beam.range) - distance, middle / args.window, middle);
      const V::Bits place = biased_whole(clamped(bin, error_bins - 1)) + (beam.table - whole_bias);
      total = total + bytes_at(args.grid, place);
    }
    store_pack(total * scan->scale, args.pass.log_likelihoods + item);
  }

  CREDENT_FN static V bytes_at(const ByteGrid& grid, const V::Bits& places) {
    alignas(64) std::uint32_t values[V::size];
    places.store(values);
    CREDENT_UNROLL
    for (int lane = 0; lane < V::size; ++lane) values[lane] = grid.bytes[values[lane]];
    return bit_cast<V>(V::Bits::load(values) + whole_bias) - Format<float>::rounder;
  }

  /// How far a ray is from the edge ahead of it, along one axis.
  CREDENT_FN static V to_edge(const V& position, const V& direction) {
    const V off_centre = position - ((position + Format<float>::rounder) - Format<float>::rounder);
    return if_less(direction, 0.0F, off_centre, -off_centre) + 0.5F;
  }

  /// Where rays enter an obstacle, or at least `limit`. They leap through open space by its
  /// clearance, and go from cell to cell near a wall, so that none slips through a diagonal one.
  CREDENT_FN static V cast(const ByteGrid& bytes, const V& x, const V& y, const V& along_x,
                           const V& along_y, float limit) {
    constexpr float cell_diagonal = 1.42F;
    constexpr float past_edge = 1.0F / 64;
    const GridPlaces grid(bytes);
    const V slowness_x = V(1.0F) / max(abs(along_x), 1e-6F);
    const V slowness_y = V(1.0F) / max(abs(along_y), 1e-6F);
    V distance = 0.0F;
    V step;
    do {
      const V column = grid.column(fma(along_x, distance, x));
      const V row = grid.row(fma(along_y, distance, y));
      const V clearance = bytes_at(bytes, grid.place(column, row, 0));
      const V next_cell =
          min(to_edge(column, along_x) * slowness_x, to_edge(row, along_y) * slowness_y);
      step = max(next_cell + past_edge, clearance - cell_diagonal);
      step = if_less(distance, limit, if_less(0.0F, clearance, step, 0.0F), 0.0F);
      distance = distance + step;
    } while (largest_lane(step) > 0);
    return distance;
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
