#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "credent/mixture/gaussian_mixture.hpp"
#include "credent/mixture/weak_options.hpp"

namespace credent::test {

/// Components in [0, 4]ᵈ with deviations of d · U[0.05, 0.35], along axes that a random reflection
/// has turned.
inline GaussianMixture scattered(int d, int count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto uniform = [&](Eigen::Index size, double low, double high) {
    Eigen::VectorXd values(size);
    for (double& value : values) value = low + (high - low) * std::ldexp(random() >> 11, -53);
    return values;
  };
  std::vector<Eigen::MatrixXd> covariances;
  for (int k = 0; k < count; ++k) {
    const Eigen::VectorXd normal = uniform(d, -1, 1).normalized();
    const Eigen::MatrixXd turn = Eigen::MatrixXd::Identity(d, d) - 2 * normal * normal.transpose();
    const Eigen::MatrixXd axes = turn * uniform(d, 0.05 * d, 0.35 * d).asDiagonal();
    covariances.emplace_back(axes.lazyProduct(axes.transpose()));
  }
  const Eigen::VectorXd weights = uniform(count, 0, 1);
  return {weights, uniform(count * d, 0, 4).reshaped(count, d), covariances};
}

/// The blur and window that go with them.
inline WeakOptions scattered_options(int d) { return WeakOptions::isotropic(0.02 * d * d, 1, 4); }

/// Each entry agrees to `tolerance` times the deviations of `expected`.
template <class Actual, class Expected>
void expect_same_moments(const Actual& actual, const Expected& expected, double tolerance) {
  const Eigen::VectorXd deviations = expected.covariance().diagonal().cwiseSqrt();
  const Eigen::MatrixXd products = deviations * deviations.transpose();
  EXPECT_LE(((actual.mean() - expected.mean()).cwiseAbs() - tolerance * deviations).maxCoeff(), 0);
  EXPECT_LE(
      ((actual.covariance() - expected.covariance()).cwiseAbs() - tolerance * products).maxCoeff(),
      0);
  EXPECT_NEAR(actual.weights().sum(), 1, 1e-13);
}

}  // namespace credent::test
