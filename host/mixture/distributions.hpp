#pragma once

// What mixtures and point sets have in common.

#include <Eigen/Core>
#include <span>

#include "credent/mixture/components.hpp"
#include "credent/mixture/distance.hpp"

namespace credent {

[[nodiscard]] int dimension_of(const Distribution& distribution);
[[nodiscard]] Components parameters_of(const Distribution& distribution);

/// Throws InvalidArgument unless the lists are equally long, and all of one dimension.
void check_pairs(std::span<const Distribution> f, std::span<const Distribution> g);

struct BlendMoments {
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
};

/// Of the even blend of one or more distributions. Throws InvalidArgument if dimensions differ.
[[nodiscard]] BlendMoments blend_moments(std::span<const Distribution* const> parts);

}  // namespace credent
