#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <optional>
#include <variant>

#include "credent/mixture/components.hpp"

namespace credent {

inline constexpr int max_probes = 1 << 20;

/// ψₗ = exp(log_weightsₗ) · N(x; meansₗ, covarianceₗ). The weights are not normalised.
struct GaussianProbes {
  Components bells;
};

/// ψₗ = 1 where lowerₗ ≤ x < upperₗ in every coordinate, else 0. One row per probe; a bound may be
/// infinite.
///
/// The mass of a tilted Gaussian in a box has no closed form. It is integrated to about 1e-9 where
/// 16,384 nodes suffice, as for moderate correlations in up to four dimensions, else to about 1e-3.
struct BoxProbes {
  Eigen::MatrixXd lower;
  Eigen::MatrixXd upper;
};

/// ψₗ = Πᵢ ((xᵢ − centreᵢ) / scaleᵢ)^powersₗᵢ, of degree six at most.
struct PolynomialProbes {
  Eigen::MatrixXi powers;
  Eigen::VectorXd centre;
  Eigen::VectorXd scale;
};

using Probes = std::variant<GaussianProbes, BoxProbes, PolynomialProbes>;

enum class ProbeFamily {
  /// The blur around scattered positions, weighted so that their sum tends to the closed form.
  gaussian,
  /// A histogram over three deviations either side of the mean, whose outer cells are open.
  cells,
  /// The standardised moments up to degree four.
  moments,
  /// The cumulative distribution at scattered positions.
  segments,
  /// Boxes with the blur's variances around scattered positions.
  windows
};

struct ProbeOptions {
  ProbeFamily family = ProbeFamily::gaussian;
  /// More see finer differences and take longer. 0 takes 256 d², but at most 4,096. `cells` rounds
  /// to a whole grid, and `moments` has its own count.
  int count = 0;
  std::uint64_t seed = 0;
  /// Probes of your own, in place of the above.
  std::optional<Probes> given;
};

}  // namespace credent
