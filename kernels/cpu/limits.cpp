#include "kernels/body/limits.hpp"

#include "kernels/cpu/dispatch.hpp"

namespace credent::kernels::CREDENT_TARGET {

template void launch_in<LimitKernels>(int, const void*, Workers&);

}  // namespace credent::kernels::CREDENT_TARGET
