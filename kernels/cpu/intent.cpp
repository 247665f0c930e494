#include "kernels/body/intent/chains.hpp"
#include "kernels/body/intent/messages.hpp"
#include "kernels/cpu/dispatch.hpp"

namespace credent::kernels::CREDENT_TARGET {

template <class V, class T>
Slots<V> scratch_slots(const MessageProgram<T>& program, Workers& workers) {
  return {static_cast<T*>(workers.scratch(program.slots * sizeof(V))), V::size};
}

/// Starts to fetch the cells of the task that follows, since the processor does not foresee the
/// reads of scattered trees. GCC drops a call that only prefetches, unless it is inlined.
template <class T>
CREDENT_FN void prefetch_next_cells(const TreeMessages<T>& args, std::int64_t task) {
  if (task + 2 >= args.count) return;
  const int* columns = args.program.columns;
  const std::int64_t end = args.tasks[task + 2].columns;
  for (std::int64_t first = args.tasks[task + 1].columns; first < end; first += trees_per_task) {
    CREDENT_UNROLL
    for (int lane = 0; lane < trees_per_task; ++lane) {
      __builtin_prefetch(args.row + columns[first + lane]);
    }
  }
}

template <class T>
struct Launcher<TreeMessages<T>> {
  static void run(const TreeMessages<T>& shared_args, Workers& workers) {
    using V = Lanes<T, 2>;
    const auto work = [&](std::int64_t begin, std::int64_t end, double*) {
      const TreeMessages<T> args = shared_args;
      const Slots<V> slots = scratch_slots<V>(args.program, workers);
      for (std::int64_t task = begin; task < end; ++task) {
        prefetch_next_cells(args, task);
        for (int lane = 0; lane < trees_per_task; lane += V::size) {
          send_tree_messages(args, task, lane, slots);
        }
      }
    };
    workers.for_each(shared_args.count, 4 * groups_per_task(shared_args.effort), task_of(work));
  }
};

template <class T>
struct Launcher<RowMessages<T>> {
  static void run(const RowMessages<T>& shared_args, Workers& workers) {
    using V = Lanes<T, 2>;
    const auto work = [&](std::int64_t begin, std::int64_t end, double*) {
      const RowMessages<T> args = shared_args;
      const Slots<V> slots = scratch_slots<V>(args.program, workers);
      for (std::int64_t row = begin * row_padding; row < end * row_padding; row += V::size) {
        send_row_messages(args, row, slots);
      }
    };
    workers.for_each(padded(shared_args.count) / row_padding, groups_per_task(shared_args.effort),
                     task_of(work));
  }
};

template <class T>
struct Launcher<FilterChains<T>> {
  static void run(const FilterChains<T>& args, Workers& workers) { run_map<T>(args, 0, workers); }
};

template <class T>
struct Launcher<SmoothChains<T>> {
  static void run(const SmoothChains<T>& args, Workers& workers) { run_map<T>(args, 0, workers); }
};

template void launch_in<IntentKernels>(int, const void*, Workers&);

}  // namespace credent::kernels::CREDENT_TARGET
