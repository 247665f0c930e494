#include "kernels/body/laser.hpp"
#include "kernels/cuda/dispatch.hpp"

namespace credent::kernels::gpu {

template <class Args>
requires(in_family<PoseKernels>(kernel_id<Args>)) struct Launcher<Args> {
  template <bool Fixed>
  static void run(Stream& stream, const Args& args) {
    if constexpr (Fixed) run_map<float>(stream, args, PoseShape{pose_states});
  }
};

CREDENT_LAUNCH_FAMILY(PoseKernels);

}  // namespace credent::kernels::gpu
