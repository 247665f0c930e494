#include "kernels/cuda/dense.hpp"

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <atomic>
#include <cstdlib>
#include <vector>

#include "kernels/cuda/library.hpp"

namespace credent::kernels::gpu {
namespace {

std::atomic<bool> libraries_are_unloading = false;

/// A library that starts after a static Context is torn down before it. Exit handlers run in
/// reverse order, so this one comes before any that `Started` has registered by now.
template <class Started>
void watch_for_exit() {
  [[maybe_unused]] static const int once = std::atexit([] { libraries_are_unloading = true; });
}

}  // namespace

struct Dense::Blas {
  Library library{"cublas", CUBLAS_VER_MAJOR, CUBLAS_STATUS_ALLOC_FAILED};
  Owner<cublasHandle_t, cublasStatus_t> handle{nullptr, CREDENT_FIND(library, cublasDestroy_v2)};

  explicit Blas(const Stream& stream) {
    cublasHandle_t created = nullptr;
    CREDENT_CALL(library, cublasCreate_v2, &created);
    handle.reset(created);
    CREDENT_CALL(library, cublasSetStream_v2, created, stream.handle());
    watch_for_exit<Blas>();
  }
};

struct Dense::Solver {
  Library library{"cusolver", CUSOLVER_VER_MAJOR, CUSOLVER_STATUS_ALLOC_FAILED};
  Owner<cusolverDnHandle_t, cusolverStatus_t> handle{nullptr,
                                                     CREDENT_FIND(library, cusolverDnDestroy)};
  Owner<cusolverDnParams_t, cusolverStatus_t> defaults{
      nullptr, CREDENT_FIND(library, cusolverDnDestroyParams)};

  explicit Solver(const Stream& stream) {
    cusolverDnHandle_t created = nullptr;
    CREDENT_CALL(library, cusolverDnCreate, &created);
    handle.reset(created);
    CREDENT_CALL(library, cusolverDnSetStream, created, stream.handle());
    cusolverDnParams_t parameters = nullptr;
    CREDENT_CALL(library, cusolverDnCreateParams, &parameters);
    defaults.reset(parameters);
    watch_for_exit<Solver>();
  }
};

Dense::Dense(Stream& stream) : stream_(stream) {}

Dense::~Dense() {
  if (!libraries_are_unloading) return;
  if (blas_) static_cast<void>(blas_->handle.release());
  if (solver_) static_cast<void>(solver_->handle.release());
  if (solver_) static_cast<void>(solver_->defaults.release());
}

void Dense::multiply(const Product& p) {
  const std::lock_guard lock(mutex_);
  if (!blas_) blas_ = std::make_unique<Blas>(stream_);
  // In the default pointer mode these are read before the call returns. C is not read.
  const double one = 1;
  const double zero = 0;
  CREDENT_CALL(blas_->library, cublasDgemm_v2_64, blas_->handle.get(),
               p.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, p.rows, p.columns, p.inner,
               &one, p.a, p.a_stride, p.b, p.b_stride, &zero, p.c, p.c_stride);
}

bool Dense::cholesky(double* matrix, std::int64_t size) {
  const std::lock_guard lock(mutex_);
  if (!solver_) solver_ = std::make_unique<Solver>(stream_);
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  CREDENT_CALL(solver_->library, cusolverDnXpotrf_bufferSize, solver_->handle.get(),
               solver_->defaults.get(), CUBLAS_FILL_MODE_LOWER, size, CUDA_R_64F, matrix, size,
               CUDA_R_64F, &device_bytes, &host_bytes);
  const Scratch<std::byte> device_work(stream_, device_bytes);
  std::vector<std::byte> host_work(host_bytes);
  const Scratch<int> device_info(stream_, 1);
  CREDENT_CALL(solver_->library, cusolverDnXpotrf, solver_->handle.get(), solver_->defaults.get(),
               CUBLAS_FILL_MODE_LOWER, size, CUDA_R_64F, matrix, size, CUDA_R_64F,
               device_work.data(), device_bytes, host_work.data(), host_bytes, device_info.data());
  // The order of the first minor that is not positive definite, or 0.
  int info = 0;
  stream_.copy(&info, device_info.data(), sizeof(info), cudaMemcpyDeviceToHost);
  return info == 0;
}

}  // namespace credent::kernels::gpu
