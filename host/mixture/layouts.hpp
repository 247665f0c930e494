#pragma once

// Mixtures and quadrature rules as the arrays that the kernels read.

#include <Eigen/Core>

#include "credent/mixture/gaussian_mixture.hpp"
#include "host/mixture/quadrature.hpp"
#include "kernels/args/density.hpp"

namespace credent {

/// `kernels::Gaussians::fields`, one column per field.
[[nodiscard]] Eigen::MatrixXd gaussian_fields(const GaussianMixture& mixture, bool diagonal);

/// `kernels::Widths::nodes`, one column per node.
[[nodiscard]] Eigen::MatrixXd width_nodes(const Quadrature& widths);

/// `kernels::Sample::records`, one column per component that has weight.
[[nodiscard]] Eigen::MatrixXd sample_records(const GaussianMixture& mixture);

}  // namespace credent
