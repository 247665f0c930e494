#include "kernels/body/density.hpp"
#include "kernels/cuda/dispatch.hpp"
#include "kernels/cuda/moments.hpp"

namespace credent::kernels::gpu {

/// For bodies that have no use for a shape.
template <class T>
struct ShapelessLauncher {
  template <bool Fixed, class Args>
  static void run(Stream& stream, const Args& args) {
    if constexpr (Fixed) run_map<T>(stream, args, Shape<1, true, true>{1});
  }
};

template <class T>
struct Launcher<RoundPairs<T>> : ShapelessLauncher<T> {};
template <class T>
struct Launcher<SliceValues<T>> : ShapelessLauncher<T> {};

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
