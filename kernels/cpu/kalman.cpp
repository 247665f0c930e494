#include "kernels/body/kalman.hpp"

#include "kernels/cpu/dispatch.hpp"

namespace credent::kernels::CREDENT_TARGET {

template <class T>
struct Launcher<KalmanSteps<T>> {
  static void run(const KalmanSteps<T>& args, Workers& workers) {
    square_root::with_sizes<AnyBatchSizes>(args.fields.states, args.fields.measured,
                                           [&](auto sizes) { run_map<T>(args, sizes, workers); });
  }
};

template void launch_in<KalmanKernels>(int, const void*, Workers&);

}  // namespace credent::kernels::CREDENT_TARGET
