#pragma once

#include "kernels/cpu/workers.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// Runs the kernel of `Family` with that `kernel_id`.
template <class Family>
void launch_in(int kernel, const void* args, Workers& workers);

}  // namespace credent::kernels::CREDENT_TARGET
