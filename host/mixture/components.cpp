#include "credent/mixture/components.hpp"

#include <cmath>

namespace credent {

Components components_of(const GaussianMixture& mixture) {
  Components result{mixture.log_weights(), mixture.means(), mixture.covariance_factors()};
  for (int k = 0; k < mixture.size(); ++k) result.covariance(k) = mixture.covariance(k);
  return result;
}

Components components_of(const PointSet& points) {
  return {points.weights().unaryExpr([](double weight) { return std::log(weight); }),
          points.points()};
}

Components zeros_like(const Components& components) {
  Components result = components;
  result.log_weights.setZero();
  result.means.setZero();
  result.covariances.setZero();
  return result;
}

}  // namespace credent
