#include "kernels/body/weak.hpp"

#include "kernels/cpu/dispatch.hpp"

namespace credent::kernels::CREDENT_TARGET {

template void launch_in<WeakKernels>(int, const void*, Workers&);

}  // namespace credent::kernels::CREDENT_TARGET
