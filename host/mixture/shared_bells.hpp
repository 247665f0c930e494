#pragma once

#include <Eigen/Core>

#include "credent/mixture/components.hpp"
#include "host/mixture/device_rows.hpp"

namespace credent {

/// Probes exp(−½ (x − μₗ)ᵀ E⁻¹ (x − μₗ)) of one covariance E. Their responses are a density at the
/// positions, so it takes one factorisation per component, and not one per pair.
class SharedBells {
 public:
  /// One position per row. `covariance` is positive definite.
  SharedBells(Context& context, Eigen::MatrixXd positions, Eigen::MatrixXd covariance);

  [[nodiscard]] Eigen::VectorXd responses(const Components& f) const;
  /// Adds the gradient of `shares` · responses.
  void add_gradient(const Components& f, const Eigen::Ref<const Eigen::VectorXd>& shares,
                    Components& gradient) const;

 private:
  /// Rows in the coordinates in which E is I.
  [[nodiscard]] Eigen::MatrixXd whitened(const Eigen::MatrixXd& rows) const;
  /// The lower factor of a component's covariance plus E.
  [[nodiscard]] Eigen::MatrixXd blurred_factor(const Components& f, Eigen::Index k) const;
  /// Calls `visit(first, terms, positions, responses)` for runs of components. Points are whitened,
  /// which makes their terms diagonal.
  template <class Visit>
  void for_each_run(const Components& f, const Visit& visit) const;

  Context* context_;
  Eigen::MatrixXd positions_;
  Eigen::MatrixXd covariance_;
  Eigen::MatrixXd whitening_;
};

}  // namespace credent
