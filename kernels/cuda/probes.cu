#include "kernels/body/probes.hpp"
#include "kernels/cuda/dispatch.hpp"

namespace credent::kernels::gpu {

// Neither kernel has a form for diagonal covariances.

template <class T>
struct Launcher<ProbeResponses<T>> {
  template <bool Fixed>
  static void run(Stream& stream, const ProbeResponses<T>& args) {
    with_shape<false, 16, 64>(args.gaussians.dimension, [&](auto shape) {
      if constexpr (decltype(shape)::fixed == Fixed) run_map<T>(stream, args, shape);
    });
  }
};

template <class T>
struct Launcher<ProbeSlopes<T>> {
  template <bool Fixed>
  static void run(Stream& stream, const ProbeSlopes<T>& args) {
    with_shape<false, 16, 64>(args.gaussians.dimension, [&](auto shape) {
      if constexpr (decltype(shape)::fixed == Fixed) run_sum<T>(stream, args, shape);
    });
  }
};

CREDENT_LAUNCH_FAMILY(ProbeKernels);

}  // namespace credent::kernels::gpu
