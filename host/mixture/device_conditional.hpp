#pragma once

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "host/mixture/batch_steps.hpp"

namespace credent {

/// A rule for the standard normal with exact moments up to the third. Each column is a weight and
/// then a point.
[[nodiscard]] Eigen::MatrixXd normal_points(int dimension);

/// A conditional model on a device, ready for mixtures to be pushed through it. It describes
/// y = direct · x + e, where the model gives e at the leading dimensions of x.
class DeviceConditional {
 public:
  struct Pushed {
    ScaledBatch result;
    /// For each component of the prior, roughly the total variation that its mixture's result would
    /// be rid of if that component were narrow beside the gates.
    Eigen::VectorXd misfits;
  };

  /// x has `dimension` entries, and an empty `direct` is zero. `propagate` gives the last `carried`
  /// of them too, in front of y. Throws InvalidArgument for too many inputs. `context` must outlive
  /// this.
  DeviceConditional(Context& context, const ConditionalMixture& model, int dimension,
                    const Eigen::MatrixXd& direct = {}, int carried = 0);

  /// Whether y is independent of x within each component, so that `propagate` gives just those.
  [[nodiscard]] bool constant_size() const { return outputs_.has_value(); }

  /// See algebra.hpp.
  [[nodiscard]] Pushed propagate(const MixtureBatch& prior) const;
  [[nodiscard]] Pushed observe(const MixtureBatch& prior, const Eigen::MatrixXd& outputs) const;

 private:
  /// Products of a prior's components with the model's.
  struct Products {
    BatchStorage storage;
    /// The number of each one's pair, and on the device too if some were left out.
    std::vector<int> pairs;
    std::optional<kernels::Buffer<int>> device_pairs;
    Eigen::VectorXd misfits;
  };

  DeviceConditional(Context& context, const ConditionalMixture& model,
                    const std::vector<Regression>& regressions, int carried);

  /// Without `outputs`, no likelihood enters.
  [[nodiscard]] Products products(const BatchStorage& prior, const double* outputs) const;
  [[nodiscard]] Products gated(const BatchStorage& bases) const;
  [[nodiscard]] ScaledBatch summed_by_gate(const Products& products,
                                           const GaussianMixture& outputs) const;

  Context* context_;
  int inputs_;
  int size_;
  DeviceModels maps_;
  DeviceModels likelihoods_;
  /// Both are absent if the shares of the gates are the same everywhere.
  std::optional<kernels::Buffer<double>> gates_;
  std::optional<kernels::Buffer<double>> points_;
  /// The components of y, if they do not depend on x.
  std::optional<GaussianMixture> outputs_;
};

}  // namespace credent
