#include "kernels/body/particle_resampling.hpp"
#include "kernels/cuda/dispatch.hpp"
#include "kernels/cuda/team.hpp"

namespace credent::kernels::gpu {
namespace {

/// For one tile, of which each thread holds eight particles in registers.
using TileTeam = Team<threads_per_block, 16>;

/// Calls `action` with a team for going through all `tiles`.
template <class Action>
void with_team_for(std::int64_t tiles, const Action& action) {
  tiles <= 64 ? action(Team<32, 4>{}) : action(Team<512, 32>{});
}

template <bool Fixed, class Action>
void with_state_shape(int dimension, const Action& action) {
  with_shape<false, 16, 64>(dimension, [&](auto shape) {
    if constexpr (decltype(shape)::fixed == Fixed) action(shape);
  });
}

template <class S>
__global__ void __launch_bounds__(TileTeam::size, least_blocks)
    weigh_kernel(WeighTiles<float> args, S shape) {
  const std::int64_t tile = args.particles.first / particle_tile + blockIdx.x;
  TileWeigher<Lanes<float, particle_tile / TileTeam::size>, S, TileTeam>(args, shape, tile).run();
}

template <class Members>
__global__ void __launch_bounds__(Members::size) scan_kernel(ScanTiles<double> args) {
  scan_tiles<Members>(args);
}

template <class Members>
__global__ void __launch_bounds__(Members::size) total_kernel(TotalTiles<double> args) {
  total_tiles<Members>(args, static_cast<int>(blockIdx.x));
}

// These four are templates so that each is compiled only in the case that launches it.

template <class T>
__global__ void plan_kernel(PlanSlots<T> args) {
  if (thread_number() <= args.ladder.tiles) plan_slots(args, thread_number());
}

/// Neighbouring slots search along the same path, and copy neighbouring particles.
template <class T>
__global__ void systematic_kernel(ResampleSystematic<T> args) {
  const std::int64_t slot = args.target.first + thread_number();
  if (slot >= args.plan[args.ladder.tiles].first) return;
  const std::int64_t tile = tile_of_slot(args, slot);
  copy_particle(args.target, slot, args.source,
                tile * particle_tile + ancestor_of_slot(args, tile, slot));
}

template <class T>
__global__ void __launch_bounds__(TileTeam::size) split_kernel(SplitWeights<T> args) {
  split_weights<TileTeam>(args, blockIdx.x);
}

template <class T>
__global__ void __launch_bounds__(threads_per_block, least_blocks)
    at_random_kernel(ResampleAtRandom<T> args) {
  resample_at_random<Pack<>>(args, args.target.first + pack_item<Pack<>>(thread_number()));
}

template <class S>
__global__ void __launch_bounds__(threads_per_block, least_blocks)
    move_kernel(MoveParticles<float> args, S shape) {
  move_particles<Pack<>>(args, shape, args.particles.first + pack_item<Pack<>>(thread_number()));
}

}  // namespace

template <class T>
struct Launcher<WeighTiles<T>> {
  template <bool Fixed>
  static void run(Stream& stream, const WeighTiles<T>& args) {
    const std::int64_t threads = args.particles.count / particle_tile * TileTeam::size;
    with_state_shape<Fixed>(args.particles.dimension, [&](auto shape) {
      stream.launch<TileTeam::size>(weigh_kernel<decltype(shape)>, threads, args, shape);
    });
  }
};

template <class T>
struct Launcher<ScanTiles<T>> {
  template <bool Fixed>
  static void run(Stream& stream, const ScanTiles<T>& args) {
    if constexpr (Fixed) {
      with_team_for(args.ladder.tiles, [&](auto team) {
        using Members = decltype(team);
        stream.launch<Members::size>(scan_kernel<Members>, Members::size, args);
      });
    }
  }
};

template <class T>
struct Launcher<TotalTiles<T>> {
  template <bool Fixed>
  static void run(Stream& stream, const TotalTiles<T>& args) {
    if constexpr (Fixed) {
      const std::int64_t fields = WeightFields{args.dimension}.size(args.angles != 0);
      with_team_for(args.tiles, [&](auto team) {
        using Members = decltype(team);
        stream.launch<Members::size>(total_kernel<Members>, fields * Members::size, args);
      });
    }
  }
};

template <class T>
struct Launcher<PlanSlots<T>> {
  template <bool Fixed>
  static void run(Stream& stream, const PlanSlots<T>& args) {
    if constexpr (Fixed) {
      stream.launch<threads_per_block>(plan_kernel<T>, args.ladder.tiles + 1, args);
    }
  }
};

template <class T>
struct Launcher<ResampleSystematic<T>> {
  template <bool Fixed>
  static void run(Stream& stream, const ResampleSystematic<T>& args) {
    if constexpr (Fixed) stream.launch<256>(systematic_kernel<T>, args.target.count, args);
  }
};

template <class T>
struct Launcher<SplitWeights<T>> {
  template <bool Fixed>
  static void run(Stream& stream, const SplitWeights<T>& args) {
    if constexpr (Fixed) {
      stream.launch<TileTeam::size>(split_kernel<T>, args.ladder.tiles * TileTeam::size, args);
    }
  }
};

template <class T>
struct Launcher<ResampleAtRandom<T>> {
  template <bool Fixed>
  static void run(Stream& stream, const ResampleAtRandom<T>& args) {
    if constexpr (Fixed) {
      stream.launch<threads_per_block>(at_random_kernel<T>, args.target.count / Pack<>::size, args);
    }
  }
};

template <class T>
struct Launcher<MoveParticles<T>> {
  template <bool Fixed>
  static void run(Stream& stream, const MoveParticles<T>& args) {
    with_state_shape<Fixed>(args.particles.dimension, [&](auto shape) {
      stream.launch<threads_per_block>(move_kernel<decltype(shape)>,
                                       args.particles.count / Pack<>::size, args, shape);
    });
  }
};

CREDENT_LAUNCH_FAMILY(ParticleKernels);

}  // namespace credent::kernels::gpu
