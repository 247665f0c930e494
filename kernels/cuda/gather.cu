#include "kernels/body/gather.hpp"
#include "kernels/cuda/dispatch.hpp"

namespace credent::kernels::gpu {

CREDENT_LAUNCH_FAMILY(GatherKernels);

}  // namespace credent::kernels::gpu
