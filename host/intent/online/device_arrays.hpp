#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "kernels/device.hpp"

namespace credent::online {

/// A copy on the device; a buffer cannot be empty.
template <class T>
[[nodiscard]] kernels::Buffer<T> to_device(kernels::Device& device, const std::vector<T>& values) {
  if (values.empty()) return {device, 1};
  return {device, std::span(values)};
}

/// Numbers that pass between the host and kernels. On the CPU nothing is copied.
class Passage {
 public:
  Passage(kernels::Device& device, std::size_t size)
      : buffer_(device, std::max<std::size_t>(size, 1)),
        host_(device.kind() == "cpu" ? 0 : buffer_.size()) {}

  /// For a kernel to write to.
  [[nodiscard]] double* data() const { return buffer_.data(); }

  /// Where a kernel finds `values`, for as long as they last.
  [[nodiscard]] const double* send(std::span<const double> values) {
    if (host_.empty()) return values.data();
    buffer_.upload(values);
    return data();
  }

  /// The first numbers of `data`, on the host.
  [[nodiscard]] const double* fetch(std::size_t count) {
    if (host_.empty()) return data();
    buffer_.download(std::span(host_).first(count));
    return host_.data();
  }

 private:
  kernels::Buffer<double> buffer_;
  std::vector<double> host_;
};

}  // namespace credent::online
