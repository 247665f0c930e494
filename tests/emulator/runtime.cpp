// The CUDA runtime of an imaginary card with 4 GiB of memory.
//
// CREDENT_EMULATOR_FAULT makes the machine lack something: "driver", "recent-driver", "gpu",
// "kernel-image", "memory-pools" or "library-memory".

#include <cuda_runtime.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/emulator/fibres.hpp"

struct EmulatedGraph {
  std::vector<std::function<cudaError_t()>> nodes;
};

struct EmulatedGraphExec : EmulatedGraph {};

struct EmulatedStream {
  std::vector<std::function<cudaError_t()>> waiting;
  /// As on a GPU, a failure while running is permanent.
  cudaError_t failure = cudaSuccess;
  /// While there is one, work goes here instead.
  std::unique_ptr<EmulatedGraph> capture;
};

struct EmulatedPool {};

namespace {

constexpr std::size_t card_bytes = std::size_t{4} << 30;
constexpr std::align_val_t alignment{256};

/// Guards everything here. It is held while work runs, since there is one set of fibres.
std::recursive_mutex mutex;
std::map<std::uintptr_t, std::size_t> allocations;
std::size_t allocated_bytes = 0;
bool next_grid_reversed = false;
thread_local int current_device = 0;
thread_local cudaError_t last_error = cudaSuccess;

bool lacks(std::string_view part) {
  const char* fault = std::getenv("CREDENT_EMULATOR_FAULT");
  return fault != nullptr && part == fault;
}

cudaError_t noted(cudaError_t status) {
  if (status != cudaSuccess) last_error = status;
  return status;
}

cudaError_t valid_if(bool fact) { return noted(fact ? cudaSuccess : cudaErrorInvalidValue); }

}  // namespace

namespace credent::emulator {

cudaError_t enqueue(cudaStream_t stream, std::function<cudaError_t()> work) {
  constexpr std::size_t most_waiting = 64;
  if (stream == nullptr) return valid_if(false);  // the back end never uses the default stream
  if (current_device != 0) return valid_if(false);
  const std::lock_guard lock(mutex);
  if (stream->capture) {
    stream->capture->nodes.push_back(std::move(work));
    return cudaSuccess;
  }
  if (stream->waiting.size() == most_waiting) cudaStreamSynchronize(stream);
  stream->waiting.push_back(std::move(work));
  return noted(stream->failure);
}

cudaError_t enqueue_grid(const cudaLaunchConfig_t& config, const std::vector<const void*>& pointers,
                         std::function<void()> thread) {
  const dim3 blocks = config.gridDim;
  const dim3 threads = config.blockDim;
  if (blocks.x == 0 || blocks.x > std::numeric_limits<std::int32_t>::max() || threads.x == 0 ||
      threads.x > most_threads_per_block || blocks.y * blocks.z * threads.y * threads.z != 1) {
    return noted(cudaErrorInvalidConfiguration);
  }
  return enqueue(config.stream, [=, thread = std::move(thread)] {
    for (const void* pointer : pointers) {
      if (pointer != nullptr && !on_device(pointer, 1)) return cudaErrorIllegalAddress;
    }
    // Launches alternate their direction, so that no kernel can depend on either.
    const Grid grid{blocks.x, threads.x, std::exchange(next_grid_reversed, !next_grid_reversed),
                    [](const void* f) { (*static_cast<const std::function<void()>*>(f))(); },
                    &thread};
    return run_grid(grid) ? cudaSuccess : cudaErrorLaunchFailure;
  });
}

bool on_device(const void* memory, std::size_t bytes) {
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  const std::lock_guard lock(mutex);
  auto next = allocations.upper_bound(address);
  if (next == allocations.begin()) return false;
  const auto [start, size] = *--next;
  return address + bytes <= start + size;
}

cudaError_t find_kernel_image() {
  return noted(lacks("kernel-image") ? cudaErrorNoKernelImageForDevice : cudaSuccess);
}

}  // namespace credent::emulator

using credent::emulator::enqueue;
using credent::emulator::on_device;

// NOLINTBEGIN(readability-identifier-naming)
const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaErrorInvalidValue:
      return "invalid argument";
    case cudaErrorInvalidConfiguration:
      return "invalid configuration argument";
    case cudaErrorNoKernelImageForDevice:
      return "no kernel image is available for execution on the device";
    case cudaErrorIllegalAddress:
      return "a kernel was given a pointer to the host's memory, or to memory that was released";
    case cudaErrorLaunchFailure:
      return "some threads of a block ended while others waited at a barrier";
    default:
      return "unknown error";
  }
}

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = lacks("recent-driver") ? 11040 : CUDART_VERSION;
  if (lacks("driver")) *version = 0;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (lacks("driver") || lacks("recent-driver")) return noted(cudaErrorInsufficientDriver);
  if (lacks("gpu")) return noted(cudaErrorNoDevice);
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = current_device;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  current_device = device;
  return cudaSuccess;
}

/// The calling thread's card, for tests that play another library which uses a second one.
extern "C" [[gnu::visibility("default")]] int* credent_current_device() { return &current_device; }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {"emulated GPU", 9, 0, lacks("memory-pools") ? 0 : 1};
  return valid_if(device == 0);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = new EmulatedStream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const std::lock_guard lock(mutex);
  if (stream->capture) return noted(cudaErrorStreamCaptureUnsupported);
  for (const auto& work : std::exchange(stream->waiting, {})) {
    const cudaError_t status = work();
    if (stream->failure == cudaSuccess) stream->failure = status;
  }
  return noted(stream->failure);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const cudaError_t status = cudaStreamSynchronize(stream);
  delete stream;
  return status;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  const std::lock_guard lock(mutex);
  if (stream == nullptr || stream->capture) return valid_if(false);
  stream->capture = std::make_unique<EmulatedGraph>();
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  const std::lock_guard lock(mutex);
  *graph = stream->capture.release();
  return valid_if(*graph != nullptr);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* exec, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  *exec = new EmulatedGraphExec{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream) {
  const std::lock_guard lock(mutex);
  for (const auto& node : exec->nodes) enqueue(stream, node);
  return noted(stream->failure);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec) {
  delete exec;
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  *memory = std::memset(operator new(bytes), 0xff, bytes);
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* memory) {
  operator delete(memory);
  return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  *pool = new EmulatedPool;
  return valid_if(!lacks("memory-pools") && properties->allocType == cudaMemAllocationTypePinned &&
                  properties->location.type == cudaMemLocationTypeDevice);
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr /*attribute*/,
                                    void* value) {
  return valid_if(pool != nullptr && value != nullptr);
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  delete pool;
  return cudaSuccess;
}

/// Each allocation is separate, for AddressSanitizer, and starts as NaNs.
cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  const std::lock_guard lock(mutex);
  if (bytes > card_bytes - allocated_bytes) return noted(cudaErrorMemoryAllocation);
  *memory = std::memset(operator new(bytes, alignment), 0xff, bytes);
  allocations[reinterpret_cast<std::uintptr_t>(*memory)] = bytes;
  allocated_bytes += bytes;
  return cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
  const std::lock_guard lock(mutex);
  const auto allocation = allocations.extract(reinterpret_cast<std::uintptr_t>(memory));
  if (allocation.empty()) return valid_if(false);
  allocated_bytes -= allocation.mapped();
  operator delete(memory, alignment);
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  if (pool == nullptr) return valid_if(false);
  const std::lock_guard lock(mutex);
  if (bytes > card_bytes - allocated_bytes) cudaStreamSynchronize(stream);  // may release some
  return cudaMalloc(memory, bytes);
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  return enqueue(stream, [=] { return cudaFree(memory); });
}

static std::atomic<std::size_t> downloaded_bytes = 0;

/// All that was ever copied to the host, for tests of what stays on the device.
extern "C" [[gnu::visibility("default")]] std::size_t credent_downloaded_bytes() {
  return downloaded_bytes;
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t stream) {
  const auto lies = [&](const void* memory, bool on_host) {
    return on_host ? !on_device(memory, 1) : on_device(memory, bytes);
  };
  if (!lies(target, kind == cudaMemcpyDeviceToHost) ||
      !lies(source, kind == cudaMemcpyHostToDevice)) {
    return valid_if(false);
  }
  if (kind == cudaMemcpyDeviceToHost) downloaded_bytes += bytes;
  return enqueue(stream, [=] {
    std::memcpy(target, source, bytes);
    return cudaSuccess;
  });
}
// NOLINTEND(readability-identifier-naming)
