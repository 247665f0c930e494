#include "kernels/body/density.hpp"

#include "kernels/cpu/dispatch.hpp"
#include "kernels/cpu/moments.hpp"

#ifndef CREDENT_MOST_FIXED
#define CREDENT_MOST_FIXED 8
#endif

namespace credent::kernels::CREDENT_TARGET {

// Fits and scores spend their time in these two, which a fixed dimension makes half again as fast.
template <class T>
inline constexpr int most_fixed<LogDensity<T>> = CREDENT_MOST_FIXED;

/// For bodies that have no use for a shape.
template <class T>
struct ShapelessLauncher {
  template <class Args>
  static void run(const Args& args, Workers& workers) {
    run_map<T>(args, Shape<1, true, true>{1}, workers);
  }
};

template <class T>
struct Launcher<RoundPairs<T>> : ShapelessLauncher<T> {};
template <class T>
struct Launcher<SliceValues<T>> : ShapelessLauncher<T> {};

template <class T>
struct Launcher<Moments<T>> {
  static void run(const Moments<T>& args, Workers& workers) {
    with_cpu_shape<CREDENT_MOST_FIXED>(args.rows.dimension, args.terms.diagonal,
                                       [&](auto shape) { run_moments(args, shape, workers); });
  }
};

template void launch_in<DensityKernels>(int, const void*, Workers&);

}  // namespace credent::kernels::CREDENT_TARGET
