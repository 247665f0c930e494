#pragma once

#include <string>

#include "credent/mixture/gaussian_mixture.hpp"

namespace credent {

struct Widened {
  GaussianMixture mixture;
  /// What the user should know; empty if nothing changed.
  std::string note;
};

/// Whether the covariance with this factor is far from singular and from the ends of float64, by a
/// test that is quick and often says no in many dimensions.
[[nodiscard]] bool is_plainly_writable(const Eigen::Ref<const Eigen::MatrixXd>& factor);

/// A model file holds covariances and not their factors. This widens those that are so thin that
/// writing them out could round them flat, by a few roundings of their variances.
[[nodiscard]] Widened widen_to_write(const GaussianMixture& mixture);

}  // namespace credent
