#include "kernels/body/probes.hpp"

#include "kernels/cpu/dispatch.hpp"

namespace credent::kernels::CREDENT_TARGET {

// Neither kernel has a form for diagonal covariances.

template <class T>
struct Launcher<ProbeResponses<T>> {
  static void run(const ProbeResponses<T>& args, Workers& workers) {
    with_shape<false, 64>(args.gaussians.dimension,
                          [&](auto shape) { run_map<T>(args, shape, workers); });
  }
};

template <class T>
struct Launcher<ProbeSlopes<T>> {
  static void run(const ProbeSlopes<T>& args, Workers& workers) {
    with_shape<false, 64>(args.gaussians.dimension,
                          [&](auto shape) { run_sum<T>(args, shape, workers); });
  }
};

template void launch_in<ProbeKernels>(int, const void*, Workers&);

}  // namespace credent::kernels::CREDENT_TARGET
