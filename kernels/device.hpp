#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "kernels/args/common.hpp"

namespace credent::kernels {

/// C = op(A) · B on column-major float64 matrices, where C is rows × columns.
struct Product {
  const double* a;
  std::int64_t a_stride;
  bool transpose_a;
  const double* b;
  std::int64_t b_stride;
  double* c;
  std::int64_t c_stride;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t inner;
};

/// The device memory that recorded work reads its parameters from, and leaves its results in.
struct Exchange {
  void* input;
  std::size_t input_bytes;
  const void* output;
  std::size_t output_bytes;
};

/// Launches that can be repeated at the cost of one: a CUDA graph. It serves one thread at a time.
class Recording {
 public:
  virtual ~Recording() = default;

  /// Copies `input` in, runs the launches, and waits for `output`. Allocates nothing.
  virtual void replay(const void* input, void* output) = 0;
};

/// A back end: its memory, the kernels of args/, and library sorts, scans and dense algebra.
/// The calls of one thread take effect in order, and `copy_out` waits for them. All members are
/// thread-safe and throw DeviceError on failure. Sizes are at least one.
class Device {
 public:
  virtual ~Device() = default;

  /// "cpu" or "cuda".
  [[nodiscard]] virtual std::string kind() const = 0;
  [[nodiscard]] virtual std::string name() const = 0;

  /// Uninitialised and aligned to 64 bytes.
  [[nodiscard]] virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  /// `host` may be reused as soon as this returns.
  virtual void copy_in(void* device, const void* host, std::size_t bytes) = 0;
  virtual void copy_out(void* host, const void* device, std::size_t bytes) = 0;
  virtual void copy_within(void* target, const void* source, std::size_t bytes) = 0;
  /// Waits for all earlier calls.
  virtual void synchronise() = 0;

  template <class Args>
  void run(const Args& args) {
    ++launches_;
    launch(kernel_id<Args>, &args);
  }
  [[nodiscard]] std::int64_t launches() const { return launches_; }

  /// Records, without running them, the launches that `work` makes on the calling thread. It may
  /// not allocate, copy or wait. Null on the CPU, where a launch is only a call.
  [[nodiscard]] virtual std::unique_ptr<Recording> record(const Exchange& /*exchange*/,
                                                          const std::function<void()>& /*work*/) {
    return nullptr;
  }

  /// Stable sort of `keys`, moving `values` along.
  virtual void sort_by_key(std::uint64_t* keys, std::int64_t* values, std::int64_t count) = 0;
  /// Running sums in place. Integers, so the order of additions does not matter.
  virtual void inclusive_scan(std::uint64_t* values, std::int64_t count) = 0;
  virtual void multiply(const Product& product) = 0;
  /// Replaces the lower triangle of a column-major matrix by its Cholesky factor. False when the
  /// matrix is not positive definite.
  [[nodiscard]] virtual bool cholesky(double* matrix, std::int64_t size) = 0;

 private:
  virtual void launch(int kernel, const void* args) = 0;

  std::atomic<std::int64_t> launches_ = 0;
};

/// An array in device memory. The host reaches it only through `upload` and `download`.
template <class T>
class Buffer {
 public:
  Buffer(Device& device, std::size_t size)
      : device_(&device), size_(size), data_(static_cast<T*>(device.allocate(size * sizeof(T)))) {}
  Buffer(Device& device, std::span<const T> values) : Buffer(device, values.size()) {
    upload(values);
  }
  Buffer(Buffer&& other) noexcept
      : device_(other.device_), size_(other.size_), data_(std::exchange(other.data_, nullptr)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(size_, other.size_);
    std::swap(data_, other.data_);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) device_->release(data_);
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  /// A device pointer, for kernel arguments.
  [[nodiscard]] T* data() const { return data_; }

  void upload(std::span<const T> values, std::size_t offset = 0) {
    device_->copy_in(data_ + offset, values.data(), values.size_bytes());
  }
  void download(std::span<T> values, std::size_t offset = 0) const {
    device_->copy_out(values.data(), data_ + offset, values.size_bytes());
  }
  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> values(size_);
    download(values);
    return values;
  }

 private:
  Device* device_;
  std::size_t size_;
  T* data_;
};

}  // namespace credent::kernels
