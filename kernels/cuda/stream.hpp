#pragma once

// A GPU's queue of work, and the memory that is allocated and released in order with it.

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>

namespace credent::kernels::gpu {

/// Throws DeviceError, saying what the GPU was `doing`, unless `status` is success.
void check(cudaError_t status, const char* doing);

template <class Handle, class Status = cudaError_t>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Status (*)(Handle)>;

/// One that does not wait for the default stream.
[[nodiscard]] Owner<cudaStream_t> create_stream();

/// Makes device 0 the calling thread's GPU while in scope, which the members of a `Stream` need.
/// The thread shares its choice with other libraries, such as PyTorch, so it gets its own back.
class Selection {
 public:
  Selection();
  Selection(const Selection&) = delete;
  Selection& operator=(const Selection&) = delete;
  ~Selection();

 private:
  int before_ = 0;
};

/// Throws DeviceError, with advice, where there is no usable driver or GPU.
void require_driver_and_gpu();

class Stream {
 public:
  Stream();

  /// The name of the card.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// As in "9.0".
  [[nodiscard]] const std::string& compute_capability() const { return compute_capability_; }
  /// Where the calling thread's work goes: into the graph that it is recording, if any.
  [[nodiscard]] cudaStream_t handle() const;
  /// Sends the calling thread's work to the capturing stream `other`; null ends that.
  void divert(cudaStream_t other) const;

  [[nodiscard]] void* allocate(std::size_t bytes);
  /// Work that is already enqueued may still use `memory`.
  void release(void* memory) noexcept;
  /// Waits for the copy: how long an asynchronous one needs the host's memory is unspecified.
  void copy(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind);
  void synchronise();

  /// Enqueues enough blocks of `BlockSize` for `threads`. The kernel ignores the surplus.
  template <int BlockSize, class... Parameters>
  void launch(void (*kernel)(Parameters...), std::int64_t threads,
              const std::type_identity_t<Parameters>&... arguments) {
    const cudaLaunchConfig_t config = configure(threads, BlockSize);
    check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
  }

 private:
  void refuse_while_recording(const char* action) const;
  [[nodiscard]] cudaLaunchConfig_t configure(std::int64_t threads, int block_size) const;

  std::string name_;
  std::string compute_capability_;
  /// Null on a card without memory pools.
  Owner<cudaMemPool_t> pool_{nullptr, cudaMemPoolDestroy};
  Owner<cudaStream_t> stream_{nullptr, cudaStreamDestroy};
};

/// Device memory for the work that is enqueued while this is in scope.
template <class T>
class Scratch {
 public:
  Scratch(Stream& stream, std::size_t count)
      : stream_(stream),
        data_(count == 0 ? nullptr : static_cast<T*>(stream.allocate(count * sizeof(T)))) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { stream_.release(data_); }

  [[nodiscard]] T* data() const { return data_; }

 private:
  Stream& stream_;
  T* data_;
};

}  // namespace credent::kernels::gpu
