#include "credent/mixture/components.hpp"

#include <cmath>

#include "host/mixture/mixture_values.hpp"

namespace credent {

Components components_of(const GaussianMixture& mixture) {
  return {mixture.log_weights(), mixture.means(), covariances_of(mixture)};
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
