#include "kernels/body/limits.hpp"
#include "kernels/cuda/dispatch.hpp"

namespace credent::kernels::gpu {

CREDENT_LAUNCH_FAMILY(LimitKernels);

}  // namespace credent::kernels::gpu
