#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/args/mixtures.hpp"
#include "kernels/device.hpp"

namespace credent {

/// The device memory behind a `MixtureBatch`.
class BatchStorage {
 public:
  /// Room for mixtures of these sizes, each at least one, for a kernel to fill. Throws
  /// InvalidArgument beyond `max_batch_bytes`.
  BatchStorage(kernels::Device& device, int dimension, std::span<const std::int64_t> sizes);

  [[nodiscard]] kernels::Device& device() const { return *device_; }
  [[nodiscard]] int dimension() const { return dimension_; }
  [[nodiscard]] int mixtures() const { return static_cast<int>(offsets_.size()) - 1; }
  /// Of all mixtures together.
  [[nodiscard]] int components() const { return offsets_.back(); }
  [[nodiscard]] int components(int mixture) const {
    return offsets_[mixture + 1] - offsets_[mixture];
  }
  /// The host's copy of the view's offsets.
  [[nodiscard]] const std::vector<int>& offsets() const { return offsets_; }

  [[nodiscard]] kernels::MixturesIn in() const { return view<const double>(); }
  [[nodiscard]] kernels::MixturesOut out() { return view<double>(); }
  [[nodiscard]] const kernels::Buffer<double>& fields() const { return fields_; }
  [[nodiscard]] kernels::Buffer<double>& fields() { return fields_; }

 private:
  template <class Value>
  [[nodiscard]] kernels::MixtureFields<Value> view() const {
    return {fields_.data(), device_offsets_.data(), mixtures(), components(), dimension_};
  }

  kernels::Device* device_;
  int dimension_;
  std::vector<int> offsets_;
  kernels::Buffer<int> device_offsets_;
  kernels::Buffer<double> fields_;
};

}  // namespace credent
