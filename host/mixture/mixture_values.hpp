#pragma once

// Ways into and out of a `GaussianMixture` that spare a large one its copies.

#include <Eigen/Core>
#include <span>

#include "credent/mixture/gaussian_mixture.hpp"

namespace credent {

/// Room for `count` matrices of d × d side by side, in huge pages if it is large.
[[nodiscard]] Eigen::MatrixXd room_for_matrices(Eigen::Index d, Eigen::Index count);

/// As the constructor, from covariances that follow each other row by row.
[[nodiscard]] GaussianMixture mixture_from_rows(const Eigen::VectorXd& weights,
                                                Eigen::MatrixXd means,
                                                std::span<const double> covariances);

/// Side by side.
[[nodiscard]] Eigen::MatrixXd covariances_of(const GaussianMixture& mixture);

/// As `blend`.
[[nodiscard]] GaussianMixture blend_parts(std::span<const GaussianMixture* const> parts,
                                          const Eigen::VectorXd& shares);

/// Whether both have the same numbers in the same order.
[[nodiscard]] bool are_identical(const GaussianMixture& f, const GaussianMixture& g);

}  // namespace credent
