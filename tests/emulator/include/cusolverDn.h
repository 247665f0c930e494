#pragma once

// As much of cuSOLVER as kernels/cuda uses. The back end finds these functions with dlsym.

#include <cublas_v2.h>

// NOLINTBEGIN(readability-identifier-naming)
#define CUSOLVER_VER_MAJOR 12

enum cusolverStatus_t {
  CUSOLVER_STATUS_SUCCESS = 0,
  CUSOLVER_STATUS_ALLOC_FAILED = 2,
  CUSOLVER_STATUS_INVALID_VALUE = 3
};
enum cudaDataType { CUDA_R_64F = 1 };
using cusolverDnHandle_t = struct EmulatedHandle*;
using cusolverDnParams_t = struct EmulatedHandle*;

#pragma GCC visibility push(default)
extern "C" {
cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle);
cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle);
cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream);
cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* params);
cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t params);
cusolverStatus_t cusolverDnXpotrf_bufferSize(cusolverDnHandle_t, cusolverDnParams_t,
                                             cublasFillMode_t, std::int64_t n, cudaDataType,
                                             const void*, std::int64_t, cudaDataType,
                                             std::size_t* device_bytes, std::size_t* host_bytes);
cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t handle, cusolverDnParams_t, cublasFillMode_t,
                                  std::int64_t n, cudaDataType, void* a, std::int64_t lda,
                                  cudaDataType, void* device_work, std::size_t device_bytes, void*,
                                  std::size_t, int* info);
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
