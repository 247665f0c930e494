#include <algorithm>

#include "kernels/body/greedy.hpp"
#include "kernels/cuda/dispatch.hpp"

namespace credent::kernels::gpu {
namespace greedy {

/// Threads for a mixture of up to twice as many components, and for any other.
inline constexpr int small_team = 64;
inline constexpr int large_team = 256;
/// Working memory up to this many numbers is shared memory: Runnalls on 64 components in 4-D fits,
/// and leaves room for ten blocks on a multiprocessor of an H100.
inline constexpr int shared_numbers = 1960;
/// Several times what an H100 holds at once. Each block goes on to further mixtures.
inline constexpr int most_teams = 1 << 14;
inline constexpr std::int64_t most_scratch_bytes = 1 << 30;

/// The threads of one block. In a loop that nothing else follows, they may be those of a grid.
struct BlockTeam {
  static constexpr int group = 8;

  int first;
  int stride;
  /// Shared memory, for each thread and then for each of `group` groups.
  Least* exchange;

  CREDENT_FN int rank() const { return first; }
  CREDENT_FN int size() const { return stride; }

  CREDENT_FN static void wait() {
#if defined(__CUDA_ARCH__) || !defined(__CUDACC__)
    __syncthreads();
#endif
  }

  template <class F>
  CREDENT_FN void once(const F& work) const {
    wait();
    if (first == 0) work();
    wait();
  }

  template <class F>
  CREDENT_FN void each(int count, std::int64_t /*effort*/, const F& work) const {
    wait();
    CREDENT_KEEP_ROLLED
    for (int i = first; i < count; i += stride) work(i);
    wait();
  }

  CREDENT_FN Least join(Least own) const {
    exchange[first] = own;
    wait();
    if (first < group) {
      CREDENT_KEEP_ROLLED
      for (int i = first + group; i < stride; i += group) own = own.with(exchange[i]);
      exchange[stride + first] = own;
    }
    wait();
    own = exchange[stride];
    for (int i = 1; i < group; ++i) own = own.with(exchange[stride + i]);
    return own;
  }
};

/// Block b takes the mixtures b, b + `teams` and so on. With `spread`, all blocks share one.
template <template <class> class Rule, class S>
__global__ void __launch_bounds__(large_team, least_blocks)
    greedy_kernel(GreedyJob job, S shape, int teams, bool spread, double* scratch,
                  std::int64_t scratch_stride) {
  __shared__ Least exchange[large_team + BlockTeam::group];
  __shared__ double shared_work[shared_numbers];

  const int threads = static_cast<int>(blockDim.x);
  const int own_block = static_cast<int>(blockIdx.x);
  BlockTeam team{static_cast<int>(threadIdx.x) + (spread ? own_block * threads : 0),
                 spread ? teams * threads : threads, exchange};
  const bool whole = job.stage == GreedyStage::whole;
  double* work = !whole               ? job.work
                 : scratch != nullptr ? scratch + own_block * scratch_stride
                                      : shared_work;
  for (int m = spread ? 0 : own_block; m < job.in.mixtures; m += teams) {
    run_stage<Rule>(team, job, shape, m, work);
  }
}

template <template <class> class Rule, class S>
void run_teams(Stream& stream, const GreedyJob& job, S shape) {
  const std::int64_t numbers = GreedyLayout::of(job.rule, shape.dimension(), job.largest).size();
  const bool whole = job.stage == GreedyStage::whole;
  const bool spread = job.stage == GreedyStage::pair_up && job.rule != GreedyRule::williams;
  const bool small = spread || job.largest <= 2 * small_team;
  const bool needs_scratch = whole && numbers > shared_numbers;

  std::int64_t teams = 1;
  if (spread) teams = padded(job.end - job.begin, small_team) / small_team;
  if (whole) {
    teams = std::clamp<std::int64_t>(most_scratch_bytes / 8 / numbers, 1,
                                     std::min(job.in.mixtures, most_teams));
  }
  const Scratch<double> scratch(stream, needs_scratch ? teams * numbers : 0);
  const auto count = static_cast<int>(teams);
  if (small) {
    stream.launch<small_team>(greedy_kernel<Rule, S>, teams * small_team, job, shape, count, spread,
                              scratch.data(), numbers);
  } else {
    stream.launch<large_team>(greedy_kernel<Rule, S>, teams * large_team, job, shape, count, spread,
                              scratch.data(), numbers);
  }
}

template <template <class> class Rule>
struct TeamLauncher {
  template <bool Fixed, class Args>
  static void run(Stream& stream, const Args& args) {
    with_shape<false, 16, 64>(args.job.in.dimension, [&](auto shape) {
      if constexpr (decltype(shape)::fixed == Fixed) run_teams<Rule>(stream, args.job, shape);
    });
  }
};

}  // namespace greedy

template <>
struct Launcher<MergeNearest<double>> : greedy::TeamLauncher<greedy::Nearest> {};
template <>
struct Launcher<MergeOrPrune<double>> : greedy::TeamLauncher<greedy::Williams> {};

CREDENT_LAUNCH_FAMILY(GreedyKernels);

}  // namespace credent::kernels::gpu
