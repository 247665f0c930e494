#pragma once

#include "kernels/cuda/stream.hpp"

namespace credent::kernels::gpu {

/// Enqueues the kernel of `Family` with that `kernel_id` if its number type is T and its shape is
/// `Fixed`, and otherwise does nothing. The cases are compiled apart, because the compiler's checks
/// for local memory and for float64 apply to a whole file.
template <class Family, class T, bool Fixed>
void launch_if(Stream& stream, int kernel, const void* args);

}  // namespace credent::kernels::gpu
