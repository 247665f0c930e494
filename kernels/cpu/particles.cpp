#include "kernels/body/particle_resampling.hpp"
#include "kernels/cpu/dispatch.hpp"
#include "kernels/cpu/solo.hpp"
#include "kernels/cpu/systematic.hpp"

namespace credent::kernels::CREDENT_TARGET {
namespace {

/// Calls `work(begin, end)` on ranges of whole tiles that cover the particles.
template <class Work>
void for_ranges(Workers& workers, std::int64_t first, std::int64_t count, const Work& work) {
  const auto task = [&](std::int64_t begin, std::int64_t end, double*) {
    work(first + begin * particle_tile, first + end * particle_tile);
  };
  workers.for_each(count / particle_tile, particle_chunk / particle_tile, task_of(task));
}

/// Calls `work(item)` for each `Pack<>`.
template <class Work>
void for_packs(Workers& workers, const ParticleRange& range, const Work& work) {
  for_ranges(workers, range.first, range.count, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t n = begin / Pack<>::size; n < end / Pack<>::size; ++n) {
      work(pack_item<Pack<>>(n));
    }
  });
}

}  // namespace

template <>
struct Launcher<WeighTiles<float>> {
  static void run(const WeighTiles<float>& args, Workers& workers) {
    const ParticleRange& range = args.particles;
    with_shape<false, 64>(range.dimension, [&](auto shape) {
      for_ranges(workers, range.first, range.count, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t tile = begin / particle_tile; tile < end / particle_tile; ++tile) {
          using S = decltype(shape);
          using V = Lanes<float, 2>;
          if (args.live > Solo::cached_particles && args.log_weights != nullptr &&
              (tile + 1) * particle_tile + particle_chunk <= args.live) {
            TileWeigher<V, S, Solo, true>(args, shape, tile).run();
          } else {
            TileWeigher<V, S, Solo>(args, shape, tile).run();
          }
        }
      });
    });
  }
};

template <>
struct Launcher<ScanTiles<double>> {
  static void run(const ScanTiles<double>& args, Workers& /*workers*/) { scan_tiles<Solo>(args); }
};

template <>
struct Launcher<TotalTiles<double>> {
  static void run(const TotalTiles<double>& args, Workers& /*workers*/) {
    const int fields = WeightFields{args.dimension}.size(args.angles != 0);
    for (int field = 0; field < fields; ++field) total_tiles<Solo>(args, field);
  }
};

template <>
struct Launcher<PlanSlots<double>> {
  static void run(const PlanSlots<double>& args, Workers& /*workers*/) {
    for (std::int64_t tile = 0; tile <= args.ladder.tiles; ++tile) plan_slots(args, tile);
  }
};

template <>
struct Launcher<ResampleSystematic<float>> {
  static void run(const ResampleSystematic<float>& args, Workers& workers) {
    const ParticleRange& range = args.target;
    with_shape<false, 64>(range.dimension, [&](auto shape) {
      for_ranges(workers, range.first, range.count, [&](std::int64_t begin, std::int64_t end) {
        const SystematicCopier copier(args, shape, static_cast<std::int32_t>(end));
        if (args.ladder.tiles * particle_tile > Solo::cached_particles) {
          copier.template fill_from<true>(static_cast<std::int32_t>(begin));
        } else {
          copier.template fill_from<false>(static_cast<std::int32_t>(begin));
        }
      });
    });
  }
};

template <>
struct Launcher<SplitWeights<double>> {
  static void run(const SplitWeights<double>& args, Workers& workers) {
    const std::int64_t count = args.ladder.tiles * particle_tile;
    for_ranges(workers, 0, count, [&](std::int64_t begin, std::int64_t end) {
      for (; begin < end; begin += particle_tile) split_weights<Solo>(args, begin / particle_tile);
    });
  }
};

template <>
struct Launcher<ResampleAtRandom<double>> {
  static void run(const ResampleAtRandom<double>& args, Workers& workers) {
    for_packs(workers, args.target,
              [&](std::int64_t item) { resample_at_random<Pack<>>(args, item); });
  }
};

template <>
struct Launcher<MoveParticles<float>> {
  static void run(const MoveParticles<float>& args, Workers& workers) {
    const Shape<64, false, false> shape{args.particles.dimension};
    for_packs(workers, args.particles,
              [&](std::int64_t item) { move_particles<Pack<>>(args, shape, item); });
  }
};

template void launch_in<ParticleKernels>(int, const void*, Workers&);

}  // namespace credent::kernels::CREDENT_TARGET
