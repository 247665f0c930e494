#include <algorithm>

#include "kernels/body/intent/chains.hpp"
#include "kernels/body/intent/messages.hpp"
#include "kernels/cuda/dispatch.hpp"

namespace credent::kernels::gpu {

/// Slots lie in global memory. Programs with many get fewer threads, so that they fit in this.
inline constexpr std::int64_t most_slot_bytes = 256 << 20;

template <class V, class T>
__device__ void send_item(const TreeMessages<T>& args, std::int64_t item, const Slots<V>& slots) {
  send_tree_messages(args, item / trees_per_task, static_cast<int>(item % trees_per_task), slots);
}

template <class V, class T>
__device__ void send_item(const RowMessages<T>& args, std::int64_t item, const Slots<V>& slots) {
  send_row_messages(args, item, slots);
}

template <class T, class Args>
__global__ void __launch_bounds__(threads_per_block, least_blocks)
    message_kernel(Args args, std::int64_t items, std::int64_t threads, T* memory) {
  const std::int64_t thread = thread_number();
  if (thread >= threads) return;
  const Slots<Lanes<T, 1>> slots{memory + thread, threads};
  for (std::int64_t item = thread; item < items; item += threads) send_item(args, item, slots);
}

template <class T, class Args>
void run_messages(Stream& stream, const Args& args, std::int64_t items) {
  const std::int64_t fitting = most_slot_bytes / sizeof(T) / args.program.slots;
  const std::int64_t threads = std::min({items, padded(fitting + 1), most_sum_threads});
  const Scratch<T> memory(stream, threads * args.program.slots);
  stream.launch<threads_per_block>(message_kernel<T, Args>, threads, args, items, threads,
                                   memory.data());
}

template <class T>
struct Launcher<TreeMessages<T>> {
  template <bool Fixed>
  static void run(Stream& stream, const TreeMessages<T>& args) {
    if constexpr (Fixed) run_messages<T>(stream, args, args.count * trees_per_task);
  }
};

template <class T>
struct Launcher<RowMessages<T>> {
  template <bool Fixed>
  static void run(Stream& stream, const RowMessages<T>& args) {
    if constexpr (Fixed) run_messages<T>(stream, args, padded(args.count));
  }
};

template <class T>
struct Launcher<FilterChains<T>> {
  template <bool Fixed>
  static void run(Stream& stream, const FilterChains<T>& args) {
    if constexpr (Fixed) run_map<T>(stream, args, 0);
  }
};

template <class T>
struct Launcher<SmoothChains<T>> {
  template <bool Fixed>
  static void run(Stream& stream, const SmoothChains<T>& args) {
    if constexpr (Fixed) run_map<T>(stream, args, 0);
  }
};

CREDENT_LAUNCH_FAMILY(IntentKernels);

}  // namespace credent::kernels::gpu
