#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <span>
#include <vector>

#include "credent/mixture/gaussian_mixture.hpp"
#include "kernels/args/mixtures.hpp"
#include "kernels/device.hpp"

namespace credent {

/// Throws InvalidArgument for more components than `max_batch_bytes` hold.
void check_batch_size(int dimension, std::int64_t components);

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

  /// A view that the host may read: of the fields themselves on the CPU, or else of a `copy`.
  [[nodiscard]] kernels::MixturesIn on_host(std::vector<double>& copy) const;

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

/// `count` components from `first` on, as a batch of one whose weights stay as they are.
[[nodiscard]] BatchStorage upload_components(kernels::Device& device,
                                             const GaussianMixture& mixture, int first, int count);

/// The arrays of a `GaussianMixture` while they are filled.
struct MixtureArrays {
  MixtureArrays(Eigen::Index dimension, Eigen::Index size);

  /// Copies `count` components of a view of host memory, from `first` on, to those from `place` on.
  void unpack(const kernels::MixturesIn& host, int first, int count, Eigen::Index place = 0);
  /// Checked and normalised.
  [[nodiscard]] GaussianMixture mixture() &&;

  Eigen::VectorXd log_weights;
  Eigen::MatrixXd means;
  Eigen::MatrixXd factors;
};

}  // namespace credent
