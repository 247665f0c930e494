#pragma once

// The definition of `launch_in`. A family's file instantiates it, once per instruction set: keep
// the standard library's containers and Eigen out.

#include "kernels/cpu/launch.hpp"
#include "kernels/cpu/patterns.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// Specialised for kernels that are neither a map nor a sum.
template <class Args>
struct Launcher {
  template <template <class> class Kernel, class T>
  static void run(const Kernel<T>& args, Workers& workers) {
    const Extent extent = Body<Args>::extent(args);
    with_cpu_shape<most_fixed<Args>>(extent.dimension, extent.diagonal, [&](auto shape) {
      if constexpr (Body<Args>::pattern == Pattern::map) {
        run_map<T>(args, shape, workers);
      } else {
        run_sum<T>(args, shape, workers);
      }
    });
  }
};

template <class... Args>
void select(List<Args...> /*unused*/, int kernel, const void* args, Workers& workers) {
  ((kernel == kernel_id<Args> ? Launcher<Args>::run(*static_cast<const Args*>(args), workers)
                              : void()),
   ...);
}

template <class Family>
void launch_in(int kernel, const void* args, Workers& workers) {
  select(typename Family::Kernels{}, kernel, args, workers);
}

}  // namespace credent::kernels::CREDENT_TARGET
