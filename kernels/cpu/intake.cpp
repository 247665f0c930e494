#include "kernels/body/intake.hpp"

#include "kernels/cpu/dispatch.hpp"

namespace credent::kernels::CREDENT_TARGET {

template void launch_in<IntakeKernels>(int, const void*, Workers&);

}  // namespace credent::kernels::CREDENT_TARGET
