#include "kernels/body/kalman.hpp"
#include "kernels/cuda/dispatch.hpp"

namespace credent::kernels::gpu {

template <class T>
struct Launcher<KalmanSteps<T>> {
  template <bool Fixed>
  static void run(Stream& stream, const KalmanSteps<T>& args) {
    const auto if_here = [&](auto sizes) {
      if constexpr (decltype(sizes)::fixed == Fixed) run_map<T>(stream, args, sizes);
    };
    // Every resident thread gets local memory for a whole capacity, so moderate sizes have their
    // own.
    const int n = args.fields.states;
    const int m = args.fields.measured;
    n <= 8 && m <= 8 ? square_root::with_sizes<square_root::Sizes<8, 8, false>>(n, m, if_here)
                     : if_here(AnyBatchSizes{n, m});
  }
};

CREDENT_LAUNCH_FAMILY(KalmanKernels);

}  // namespace credent::kernels::gpu
