#include "kernels/body/algebra.hpp"
#include "kernels/cuda/dispatch.hpp"

namespace credent::kernels::gpu {

/// No kernel here has a diagonal form, which spares the compiler half the shapes.
template <class Args>
requires std::is_base_of_v<OverComponents, Body<Args>>
struct Launcher<Args> {
  template <bool Fixed>
  static void run(Stream& stream, const Args& args) {
    with_shape<false, 16, 64>(Body<Args>::extent(args).dimension, [&](auto shape) {
      if constexpr (decltype(shape)::fixed == Fixed) run_map<double>(stream, args, shape);
    });
  }
};

CREDENT_LAUNCH_FAMILY(AlgebraKernels);

}  // namespace credent::kernels::gpu
