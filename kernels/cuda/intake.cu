#include "kernels/body/intake.hpp"
#include "kernels/cuda/dispatch.hpp"

namespace credent::kernels::gpu {

CREDENT_LAUNCH_FAMILY(IntakeKernels);

}  // namespace credent::kernels::gpu
