#pragma once

#include "kernels/args/program.hpp"
#include "kernels/cuda/stream.hpp"

namespace credent::kernels::gpu {

/// Compiles and loads the code unless this process already has, then enqueues it.
void launch_program(Stream& stream, const RunProgram<float>& program);

}  // namespace credent::kernels::gpu
