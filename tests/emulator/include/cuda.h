#pragma once

// As much of the driver's interface as kernels/cuda uses. The back end finds it with dlsym.

#include <cuda_runtime.h>

// NOLINTBEGIN(readability-identifier-naming)
#define CUDA_VERSION CUDART_VERSION

enum CUresult : int {
  CUDA_SUCCESS = 0,
  CUDA_ERROR_OUT_OF_MEMORY = 2,
  CUDA_ERROR_INVALID_IMAGE = 200,
  CUDA_ERROR_NOT_FOUND = 500
};
using CUmodule = struct EmulatedModule*;
using CUfunction = struct EmulatedFunction*;
using CUstream = cudaStream_t;

#pragma GCC visibility push(default)
extern "C" {
CUresult cuModuleLoadData(CUmodule* module, const void* image);
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name);
CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra);
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
