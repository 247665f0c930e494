#include "kernels/body/algebra.hpp"

#include "kernels/cpu/dispatch.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// No kernel here has a diagonal form, which spares the compiler half the shapes.
template <class Args>
requires std::is_base_of_v<OverComponents, Body<Args>>
struct Launcher<Args> {
  static void run(const Args& args, Workers& workers) {
    with_shape<false, 64>(Body<Args>::extent(args).dimension,
                          [&](auto shape) { run_map<double>(args, shape, workers); });
  }
};

template void launch_in<AlgebraKernels>(int, const void*, Workers&);

}  // namespace credent::kernels::CREDENT_TARGET
