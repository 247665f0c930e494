#include "kernels/body/gating.hpp"

#include "kernels/cpu/dispatch.hpp"

namespace credent::kernels::CREDENT_TARGET {

template <class T>
struct Launcher<GatePairs<T>> {
  static void run(const GatePairs<T>& args, Workers& workers) {
    with_shape<false, most_gated_entries>(args.dimension,
                                          [&](auto shape) { run_map<T>(args, shape, workers); });
  }
};

template void launch_in<GatingKernels>(int, const void*, Workers&);

}  // namespace credent::kernels::CREDENT_TARGET
