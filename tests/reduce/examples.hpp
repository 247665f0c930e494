#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "credent/reduce/reduce.hpp"
#include "kernels/args/greedy.hpp"
#include "tests/mixture/examples.hpp"

namespace credent::test {

struct NamedMethod {
  std::string name;
  ReduceMethod method;
  bool keeps_moments;
};

[[nodiscard]] std::vector<NamedMethod> greedy_methods();
[[nodiscard]] std::vector<NamedMethod> every_method();

/// Components in [0, 4]ᵈ with weights from 0 to 1 and deviations of min(d, 4) · U[0.05, 0.35],
/// along axes that a random reflection has turned.
[[nodiscard]] GaussianMixture scattered(int d, int count, std::uint64_t seed);
/// The blur and window that go with them.
[[nodiscard]] WeakOptions scattered_options(int d);

/// The same components with log weights that fall evenly by `orders` of magnitude in all.
[[nodiscard]] GaussianMixture with_spread_weights(const GaussianMixture& mixture, double orders);

/// `plain_reduction` of a mixture.
[[nodiscard]] GaussianMixture reduced_plainly(const GaussianMixture& mixture,
                                              kernels::GreedyRule rule, int count);

/// The largest difference between log weights, means and factors; infinite if the sizes differ.
[[nodiscard]] double largest_gap(const GaussianMixture& a, const GaussianMixture& b);

/// Each entry of the mean and the covariance agrees to `tolerance` times the deviations of
/// `expected`, and the weights sum to one.
void expect_same_moments(const Distribution& actual, const Distribution& expected,
                         double tolerance);

}  // namespace credent::test
