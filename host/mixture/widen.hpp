#pragma once

#include <string>

#include "credent/mixture/gaussian_mixture.hpp"

namespace credent {

struct Widened {
  GaussianMixture mixture;
  /// What the user should know; empty if nothing changed.
  std::string note;
};

/// A model file holds covariances and not their factors. This widens those that are so thin that
/// writing them out could round them flat, by a few roundings of their variances.
[[nodiscard]] Widened widen_to_write(const GaussianMixture& mixture);

}  // namespace credent
