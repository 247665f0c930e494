#pragma once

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

}  // namespace credent
