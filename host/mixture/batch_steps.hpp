#pragma once

// The steps that the operations on batches are made of.

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "credent/mixture/algebra.hpp"
#include "host/mixture/batch_storage.hpp"
#include "kernels/args/algebra.hpp"

namespace credent {

/// The size of each mixture, times `factor`.
[[nodiscard]] std::vector<std::int64_t> sizes_of(const BatchStorage& batch, int factor = 1);

/// Scales the weights of each mixture to a sum of one.
[[nodiscard]] ScaledBatch normalised(BatchStorage&& batch);

/// Throws InvalidArgument unless the logarithm of a result's size is finite.
void check_not_zero(double log_size);

/// Throws InvalidArgument unless `values` is finite, with one row per mixture and these `columns`.
[[nodiscard]] kernels::Buffer<double> upload_values(const BatchStorage& batch,
                                                    const Eigen::MatrixXd& values, int columns);

/// y = mean + slope · (x − origin) + noise_factor · e, with e standard normal.
struct Regression {
  double log_weight = 0;
  Eigen::VectorXd origin;
  Eigen::VectorXd mean;
  Eigen::MatrixXd slope;
  /// Lower triangular.
  Eigen::MatrixXd noise_factor;
};

/// Models of one shape, on a device.
class DeviceModels {
 public:
  DeviceModels(kernels::Device& device, const std::vector<Regression>& models);

  [[nodiscard]] const kernels::LinearModels<const double>& view() const { return view_; }
  /// See `kernels::MixtureMap`.
  [[nodiscard]] BatchStorage map(const BatchStorage& batch, const int* chosen = nullptr) const;

 private:
  kernels::LinearModels<const double> view_;
  kernels::Buffer<double> fields_;
};

/// The form in which `kernels::MixtureObservation` takes a model, whose noise is not singular.
[[nodiscard]] Regression decorrelated(Regression model);

/// Throws as `check_not_zero` does.
[[nodiscard]] ScaledMixture normalised_on_host(MixtureArrays&& arrays);

/// The components to compute at a time for the host. On a CPU they stay in the cache until they are
/// unpacked.
[[nodiscard]] int tile_size(Context& context, int dimension);

/// Throws InvalidArgument unless `values` has a finite row of `columns` for each mixture.
void check_values(const Eigen::MatrixXd& values, int mixtures, int columns);

}  // namespace credent
