// cuBLAS and cuSOLVER by Eigen. Like the originals, they work in stream order on device memory.

#include <cusolverDn.h>

#include <Eigen/Cholesky>
#include <cstdlib>
#include <string_view>

struct EmulatedHandle {
  cudaStream_t stream = nullptr;
};

namespace {

using credent::emulator::enqueue;
using credent::emulator::on_device;
bool unloaded = false;

using Input = Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>>;
using Output = Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>>;

template <class Matrix>
bool valid(const Matrix& m) {
  const auto span = (m.cols() - 1) * m.outerStride() + m.rows();
  return m.outerStride() >= m.rows() && on_device(m.data(), span * sizeof(double));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  const char* fault = std::getenv("CREDENT_EMULATOR_FAULT");
  if (fault != nullptr && std::string_view(fault) == "library-memory") {
    return CUBLAS_STATUS_ALLOC_FAILED;
  }
  // As the real libraries do, these start on first use and end at exit.
  [[maybe_unused]] static const int once = std::atexit([] { unloaded = true; });
  *handle = new EmulatedHandle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  if (unloaded) std::abort();
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

/// Only C = op(A) · B.
cublasStatus_t cublasDgemm_v2_64(cublasHandle_t handle, cublasOperation_t op_a,
                                 cublasOperation_t op_b, std::int64_t m, std::int64_t n,
                                 std::int64_t k, const double* alpha, const double* a,
                                 std::int64_t lda, const double* b, std::int64_t ldb,
                                 const double* beta, double* c, std::int64_t ldc) {
  const bool transpose = op_a == CUBLAS_OP_T;
  const Input left(a, transpose ? k : m, transpose ? m : k, lda);
  const Input right(b, k, n, ldb);
  Output result(c, m, n, ldc);
  if (op_b != CUBLAS_OP_N || *alpha != 1 || *beta != 0 || !valid(left) || !valid(right) ||
      !valid(result)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  const cudaError_t status = enqueue(handle->stream, [=]() mutable {
    if (transpose) {
      result.noalias() = left.transpose().lazyProduct(right);
    } else {
      result.noalias() = left.lazyProduct(right);
    }
    return cudaSuccess;
  });
  return status == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  return static_cast<cusolverStatus_t>(cublasCreate_v2(handle));
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  return static_cast<cusolverStatus_t>(cublasDestroy_v2(handle));
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  return static_cast<cusolverStatus_t>(cublasSetStream_v2(handle, stream));
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* params) {
  return cusolverDnCreate(params);
}

cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t params) {
  return cusolverDnDestroy(params);
}

cusolverStatus_t cusolverDnXpotrf_bufferSize(cusolverDnHandle_t, cusolverDnParams_t,
                                             cublasFillMode_t, std::int64_t n, cudaDataType,
                                             const void*, std::int64_t, cudaDataType,
                                             std::size_t* device_bytes, std::size_t* host_bytes) {
  *device_bytes = n * sizeof(double);
  *host_bytes = 0;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t handle, cusolverDnParams_t, cublasFillMode_t,
                                  std::int64_t n, cudaDataType, void* a, std::int64_t lda,
                                  cudaDataType, void* device_work, std::size_t device_bytes, void*,
                                  std::size_t, int* info) {
  Output matrix(static_cast<double*>(a), n, n, lda);
  if (!valid(matrix) || !on_device(device_work, device_bytes) || !on_device(info, sizeof(int))) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  const cudaError_t status = enqueue(handle->stream, [=]() mutable {
    // The index of the first pivot that is not positive, or -1.
    *info =
        static_cast<int>(Eigen::internal::llt_inplace<double, Eigen::Lower>::unblocked(matrix)) + 1;
    return cudaSuccess;
  });
  return status == cudaSuccess ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_INVALID_VALUE;
}
// NOLINTEND(readability-identifier-naming)
