#include "kernels/body/gather.hpp"

#include "kernels/cpu/dispatch.hpp"

namespace credent::kernels::CREDENT_TARGET {

template void launch_in<GatherKernels>(int, const void*, Workers&);

}  // namespace credent::kernels::CREDENT_TARGET
