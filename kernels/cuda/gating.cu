#include "kernels/body/gating.hpp"
#include "kernels/cuda/dispatch.hpp"

namespace credent::kernels::gpu {

template <class T>
struct Launcher<GatePairs<T>> {
  template <bool Fixed>
  static void run(Stream& stream, const GatePairs<T>& args) {
    with_shape<false, most_gated_entries>(args.dimension, [&](auto shape) {
      if constexpr (decltype(shape)::fixed == Fixed) run_map<T>(stream, args, shape);
    });
  }
};

CREDENT_LAUNCH_FAMILY(GatingKernels);

}  // namespace credent::kernels::gpu
