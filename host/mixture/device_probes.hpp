#pragma once

#include <Eigen/Core>

#include "credent/mixture/probes.hpp"
#include "kernels/args/probes.hpp"
#include "kernels/device.hpp"

namespace credent {

/// A checked set of probes on a device. Responses are in units of exp(`log_unit`), so that narrow
/// probes in many dimensions do not overflow.
class DeviceProbes {
 public:
  DeviceProbes(Context& context, const Probes& probes, int dimension);

  [[nodiscard]] double log_unit() const { return log_unit_; }
  [[nodiscard]] Eigen::VectorXd responses(const Components& f) const;
  /// Adds the gradient of Σ `shares` · responses to `gradient`.
  void add_gradient(const Components& f, const Eigen::VectorXd& shares, Components& gradient) const;

 private:
  /// Calls `visit(gaussians, owners, weights)` for pieces of bounded size, where `owners` has the
  /// component of `f` that each Gaussian is part of.
  template <class Visit>
  void for_each_piece(const Components& f, const Visit& visit) const;

  Context& context_;
  /// Subtracted from all means.
  Eigen::VectorXd origin_;
  /// Of each probe, beside the kernel's own function.
  Eigen::VectorXd heights_;
  double log_unit_ = 0;
  kernels::Buffer<double> fields_;
  kernels::ProbeFields<double> view_{};
};

}  // namespace credent
