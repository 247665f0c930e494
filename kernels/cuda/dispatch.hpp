#pragma once

// The definition of `launch_if`: from a kernel's number and dimension to its compiled form.

#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/patterns.hpp"

namespace credent::kernels::gpu {

/// Every resident thread gets local memory for a whole capacity, so moderate dimensions have their
/// own.
template <bool Fixed, class Action>
void with_gpu_shape(int dimension, bool diagonal, const Action& action) {
  const auto if_here = [&](auto shape) {
    if constexpr (decltype(shape)::fixed == Fixed) action(shape);
  };
  diagonal ? with_shape<true, 16, 64>(dimension, if_here)
           : with_shape<false, 16, 64>(dimension, if_here);
}

/// Specialised for kernels that are neither a map nor a sum. `run` is called with either value of
/// `Fixed`, and acts for one of them.
template <class Args>
struct Launcher {
  template <bool Fixed, template <class> class Kernel, class T>
  static void run(Stream& stream, const Kernel<T>& args) {
    const Extent extent = Body<Args>::extent(args);
    with_gpu_shape<Fixed>(extent.dimension, extent.diagonal, [&](auto shape) {
      if constexpr (Body<Args>::pattern == Pattern::map) {
        run_map<T>(stream, args, shape);
      } else {
        run_sum<T>(stream, args, shape);
      }
    });
  }
};

template <class Wanted, bool Fixed, template <class> class Kernel, class T>
void run_if(Stream& stream, int kernel, const Kernel<T>* args) {
  if constexpr (std::is_same_v<T, Wanted>) {
    if (kernel == kernel_id<Kernel<T>>) Launcher<Kernel<T>>::template run<Fixed>(stream, *args);
  }
}

template <class T, bool Fixed, class... Args>
void select(List<Args...> /*unused*/, Stream& stream, int kernel, const void* args) {
  (run_if<T, Fixed>(stream, kernel, static_cast<const Args*>(args)), ...);
}

template <class Family, class T, bool Fixed>
void launch_if(Stream& stream, int kernel, const void* args) {
  select<T, Fixed>(typename Family::Kernels{}, stream, kernel, args);
}

#define CREDENT_LAUNCH_CASE(Family, T, fixed) \
  template void launch_if<Family, T, fixed>(Stream&, int, const void*)

/// Ends a family's file. nvcc compiles that once per case, and the emulator once for all.
#if defined(CREDENT_NUMBER)
#define CREDENT_LAUNCH_FAMILY(Family) CREDENT_LAUNCH_CASE(Family, CREDENT_NUMBER, CREDENT_FIXED)
#else
#define CREDENT_LAUNCH_FAMILY(Family)        \
  CREDENT_LAUNCH_CASE(Family, float, true);  \
  CREDENT_LAUNCH_CASE(Family, float, false); \
  CREDENT_LAUNCH_CASE(Family, double, true); \
  CREDENT_LAUNCH_CASE(Family, double, false)
#endif

}  // namespace credent::kernels::gpu
