#include "kernels/body/laser.hpp"
#include "kernels/cpu/dispatch.hpp"

namespace credent::kernels::CREDENT_TARGET {

template <class Args>
requires(in_family<PoseKernels>(kernel_id<Args>)) struct Launcher<Args> {
  static void run(const Args& args, Workers& workers) {
    run_map<float>(args, PoseShape{pose_states}, workers);
  }
};

template void launch_in<PoseKernels>(int, const void*, Workers&);

}  // namespace credent::kernels::CREDENT_TARGET
