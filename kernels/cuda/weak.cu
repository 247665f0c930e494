#include "kernels/body/weak.hpp"
#include "kernels/cuda/dispatch.hpp"

namespace credent::kernels::gpu {

CREDENT_LAUNCH_FAMILY(WeakKernels);

}  // namespace credent::kernels::gpu
