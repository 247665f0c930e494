#include "kernels/cuda/stream.hpp"

#include <limits>

#include "credent/core/error.hpp"

namespace credent::kernels::gpu {
namespace {

/// CUDA_VISIBLE_DEVICES decides which card this is.
constexpr int ordinal = 0;

/// Other threads go on using a stream while one records, so capturing needs a stream of its own.
thread_local struct {
  const Stream* from = nullptr;
  cudaStream_t to = nullptr;
} diversion;

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

}  // namespace

void require_driver_and_gpu() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    int driver = 0;
    check(cudaDriverGetVersion(&driver), "starting");
    if (driver == 0) throw DeviceError("no NVIDIA driver was found; install one");
    throw DeviceError("the NVIDIA driver is for CUDA " + version_text(driver) +
                      ", but the plug-in was built with CUDA " + version_text(CUDART_VERSION) +
                      "; update the driver, or rebuild with an older toolkit");
  }
  if (status == cudaErrorNoDevice) {
    throw DeviceError("the NVIDIA driver shows no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
  check(status, "starting");
}

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or Thrust would later take this error for its own
  // A launch reserves local memory for every thread that the card can hold, so it can run out too.
  const bool full = status == cudaErrorMemoryAllocation;
  throw DeviceError(std::string("the GPU failed while ") + doing + ": " +
                    cudaGetErrorString(status) + (full ? "; free some, or use the CPU" : ""));
}

Owner<cudaStream_t> create_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return {stream, cudaStreamDestroy};
}

Selection::Selection() {
  check(cudaGetDevice(&before_), "starting");
  check(cudaSetDevice(ordinal), "starting");
}

Selection::~Selection() {
  if (before_ != ordinal) cudaSetDevice(before_);
}

Stream::Stream() {
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, ordinal), "starting");
  name_ = card.name;
  compute_capability_ = std::to_string(card.major) + "." + std::to_string(card.minor);

  stream_ = create_stream();
  if (card.memoryPoolsSupported == 0) return;

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = ordinal;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "creating a memory pool");
  pool_.reset(pool);
  // By default a pool hands its free memory back to the system at every synchronisation.
  std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep),
        "creating a memory pool");
}

cudaStream_t Stream::handle() const {
  return diversion.from == this ? diversion.to : stream_.get();
}

void Stream::divert(cudaStream_t other) const {
  diversion = {other == nullptr ? nullptr : this, other};
}

void Stream::refuse_while_recording(const char* action) const {
  if (diversion.from == this) throw DeviceError(std::string("recorded work cannot ") + action);
}

void* Stream::allocate(std::size_t bytes) {
  refuse_while_recording("allocate memory");
  void* memory = nullptr;
  const cudaError_t status = pool_ ? cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), handle())
                                   : cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw DeviceError(name_ + " is out of memory: it has no room for another " +
                      std::to_string(bytes / 1'000'000 + 1) + " MB; use fewer rows, or the CPU");
  }
  check(status, "allocating memory");
  return memory;
}

// These calls fail only after an error that every later call reports too.
void Stream::release(void* memory) noexcept {
  if (memory == nullptr) return;
  if (pool_) {
    cudaFreeAsync(memory, handle());
  } else {
    cudaStreamSynchronize(handle());
    cudaFree(memory);
  }
}

void Stream::copy(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind) {
  refuse_while_recording("copy");
  if (bytes > 0) check(cudaMemcpyAsync(target, source, bytes, kind, handle()), "copying");
  synchronise();
}

void Stream::synchronise() {
  refuse_while_recording("wait");
  check(cudaStreamSynchronize(handle()), "running its work");
}

cudaLaunchConfig_t Stream::configure(std::int64_t threads, int block_size) const {
  const std::int64_t blocks = (threads + block_size - 1) / block_size;
  if (blocks > std::numeric_limits<std::int32_t>::max()) {
    throw DeviceError("a kernel needs " + std::to_string(blocks) +
                      " blocks, more than a grid holds; split the work");
  }
  cudaLaunchConfig_t config{};
  config.gridDim.x = static_cast<unsigned>(blocks);
  config.blockDim.x = block_size;
  config.gridDim.y = config.gridDim.z = config.blockDim.y = config.blockDim.z = 1;
  config.stream = handle();
  return config;
}

}  // namespace credent::kernels::gpu
