#include "kernels/body/greedy.hpp"

#include "kernels/cpu/dispatch.hpp"

namespace credent::kernels::CREDENT_TARGET {
namespace greedy {

/// One thread, which hands long loops to `helpers` if there are any.
struct CpuTeam {
  /// Multiply-adds that make a task worth handing over.
  static constexpr std::int64_t task_effort = 1 << 18;

  Workers* helpers;

  static int rank() { return 0; }
  static int size() { return 1; }
  static Least join(const Least& own) { return own; }

  template <class F>
  static void once(const F& work) {
    work();
  }

  template <class F>
  void each(int count, std::int64_t effort, const F& work) const {
    const auto range = [&](std::int64_t begin, std::int64_t end, double* /*totals*/)
        __attribute__((flatten)) {
      const F own = work;  // a local copy cannot alias the stores
      for (auto i = static_cast<int>(begin); i < end; ++i) own(i);
    };
    run(count, effort, task_of(range));
  }

  [[gnu::noinline]] void run(int count, std::int64_t effort, Task task) const {
    if (helpers == nullptr || count * effort < 4 * task_effort) {
      return task.run(task.closure, 0, count, nullptr);
    }
    helpers->for_each(count, 1 + task_effort / effort, task);
  }
};

template <template <class> class Rule, class S>
void run_teams(const GreedyJob& job, S shape, Workers& workers) {
  const GreedyLayout layout = GreedyLayout::of(job.rule, shape.dimension(), job.largest);
  const bool whole = job.stage == GreedyStage::whole;
  const auto range = [&](std::int64_t begin, std::int64_t end, double* /*totals*/) {
    // A thread that waits for helpers may take up another mixture, and with it the same scratch.
    CpuTeam team{whole ? nullptr : &workers};
    void* work = whole ? workers.scratch(layout.size() * sizeof(double)) : job.work;
    for (auto m = static_cast<int>(begin); m < end; ++m) {
      run_stage<Rule>(team, job, shape, m, static_cast<double*>(work));
    }
  };
  const std::int64_t effort = layout.step_effort(job.largest) * job.largest;
  workers.for_each(job.in.mixtures, 1 + CpuTeam::task_effort / effort, task_of(range));
}

template <template <class> class Rule>
struct TeamLauncher {
  template <class Args>
  static void run(const Args& args, Workers& workers) {
    with_shape<false, 64>(args.job.in.dimension,
                          [&](auto shape) { run_teams<Rule>(args.job, shape, workers); });
  }
};

}  // namespace greedy

template <>
struct Launcher<MergeNearest<double>> : greedy::TeamLauncher<greedy::Nearest> {};
template <>
struct Launcher<MergeOrPrune<double>> : greedy::TeamLauncher<greedy::Williams> {};

template void launch_in<GreedyKernels>(int, const void*, Workers&);

}  // namespace credent::kernels::CREDENT_TARGET
