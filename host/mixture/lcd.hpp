#pragma once

// The integrals behind the LCD distance and the ISD.
//
// The LCD distance is π^(d/2) (2 G(f, g) − G(f, f) − G(g, g)), where G averages the gap
// ∫₀ᴮ b (1 − exp(−t)) db of `kernels::Widths` over pairs of components. The gap is B²/2 minus the
// usual kernel; unlike the kernel, it does not cancel when B is large.

#include <Eigen/Core>
#include <vector>

#include "host/mixture/device_rows.hpp"
#include "host/mixture/quadrature.hpp"
#include "kernels/args/density.hpp"

namespace credent {

/// A rule for ∫₀ᴮ b f(b) db that gives gaps to about ten digits when no pair of components is
/// narrower than `narrowest`, a deviation.
[[nodiscard]] Quadrature accurate_widths(double narrowest, double b_max);

/// `count` widths in geometric progression, with weights proportional to b². Any positive rule
/// defines a distance of its own, and this cheap one fits densities as well as the exact integral.
[[nodiscard]] Quadrature geometric_widths(double b_min, double b_max, int count);

/// The gap between each pair of components. Weights play no part.
[[nodiscard]] Eigen::MatrixXd gap_matrix(Context& context, const GaussianMixture& mixture,
                                         const Quadrature& widths);

/// ∫ Nᵢ Nⱼ dx for each pair of components, divided by the largest such integral.
[[nodiscard]] Eigen::MatrixXd overlap_matrix(Context& context, const GaussianMixture& mixture);

/// ∫ ⟨∇²Nᵢ, ∇²Nⱼ⟩ dx for each pair of components, in the units of `overlap_matrix`: the Gram matrix
/// of their Hessians, to about six digits of its largest entry.
[[nodiscard]] Eigen::MatrixXd curvature_matrix(Context& context, const GaussianMixture& mixture);

/// G(f, g).
[[nodiscard]] double mean_gap(Context& context, const GaussianMixture& f, const GaussianMixture& g,
                              const Quadrature& widths);
[[nodiscard]] double mean_gap(Context& context, const GaussianMixture& f, const PointSet& g,
                              const Quadrature& widths);

/// G(f, g) in closed form.
[[nodiscard]] double mean_gap(Context& context, const PointSet& f, const PointSet& g, double b_max);

/// ln of the largest ∫ Nₖ² dx among the components, which bounds every overlap.
[[nodiscard]] double log_peak_overlap(const GaussianMixture& mixture);

/// ∫ f g dx divided by exp(`log_unit`), which is at least both mixtures' `log_peak_overlap`.
[[nodiscard]] double mean_overlap(Context& context, const GaussianMixture& f,
                                  const GaussianMixture& g, double log_unit);

/// The gap between each component and the rows, averaged over the rows.
[[nodiscard]] Eigen::VectorXd data_gaps(const DeviceRows& rows, const GaussianMixture& mixture,
                                        const Quadrature& widths);

/// 2 G(f, rows) − G(f, f), the part of the distance that depends on f, and its derivatives.
struct GapGradient {
  double value = 0;
  Eigen::VectorXd weights;
  /// One row per component.
  Eigen::MatrixXd means;
  /// Symmetric.
  std::vector<Eigen::MatrixXd> covariances;
};

/// With `diagonal`, the mixture is axis-aligned and only the variances' derivatives are computed.
[[nodiscard]] GapGradient gap_gradient(const DeviceRows& rows, const GaussianMixture& mixture,
                                       const Quadrature& widths, bool diagonal);

}  // namespace credent
