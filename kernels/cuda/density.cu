#include "kernels/body/density.hpp"
#include "kernels/cuda/dispatch.hpp"
#include "kernels/cuda/moments.hpp"

namespace credent::kernels::gpu {

template <class T>
struct Launcher<Moments<T>> {
  template <bool Fixed>
  static void run(Stream& stream, const Moments<T>& args) {
    with_gpu_shape<Fixed>(args.rows.dimension, args.terms.diagonal,
                          [&](auto shape) { run_moments(stream, args, shape); });
  }
};

CREDENT_LAUNCH_FAMILY(DensityKernels);

}  // namespace credent::kernels::gpu
