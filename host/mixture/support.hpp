#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "credent/mixture/gaussian_mixture.hpp"

namespace credent {

/// Without the components of weight zero, whose sizes must not set any scale.
[[nodiscard]] inline GaussianMixture support(const GaussianMixture& mixture) {
  if (std::isfinite(mixture.log_weights().minCoeff())) return mixture;
  std::vector<int> kept;
  for (int k = 0; k < mixture.size(); ++k) {
    if (std::isfinite(mixture.log_weights()[k])) kept.push_back(k);
  }
  return mixture.subset(kept);
}

/// Whether all components have the same covariance, to the bit.
[[nodiscard]] inline bool shares_covariance(const GaussianMixture& mixture) {
  const double* first = mixture.covariance_factors().data();
  return std::equal(first + mixture.covariance_factor(0).size(),
                    first + mixture.covariance_factors().size(), first);
}

}  // namespace credent
