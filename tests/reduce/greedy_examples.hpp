#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "credent/reduce/reduce.hpp"
#include "kernels/check/greedy_reference.hpp"

namespace credent::test {

struct NamedMethod {
  std::string name;
  ReduceMethod method;
  bool keeps_moments;
};

[[nodiscard]] const std::vector<NamedMethod>& greedy_methods();

/// Tilted components with weights from 0 to 1 and means from 0 to 4.
[[nodiscard]] GaussianMixture scattered(int dimension, int count, std::uint64_t seed);

/// One dimension, from weights, means and variances.
[[nodiscard]] GaussianMixture on_a_line(const std::vector<double>& weights,
                                        const std::vector<double>& means,
                                        const std::vector<double>& variances);

/// The same components with log weights that fall evenly by `orders` of magnitude in all.
[[nodiscard]] GaussianMixture with_spread_weights(const GaussianMixture& mixture, double orders);

/// `plain_reduction` of a mixture.
[[nodiscard]] GaussianMixture reduced_plainly(const GaussianMixture& mixture,
                                              kernels::GreedyRule rule, int count);

/// The largest difference between log weights, means and factors; infinite if the sizes differ.
[[nodiscard]] double largest_gap(const GaussianMixture& a, const GaussianMixture& b);

/// The largest difference between the means and the covariances of the wholes, in units of `a`'s
/// deviations.
[[nodiscard]] double moment_gap(const GaussianMixture& a, const GaussianMixture& b);

}  // namespace credent::test
