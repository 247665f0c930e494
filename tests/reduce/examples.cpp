#include "tests/reduce/examples.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>

#include "host/mixture/distributions.hpp"
#include "kernels/check/greedy_reference.hpp"

namespace credent::test {

std::vector<NamedMethod> greedy_methods() {
  return {{"prune", ReduceMethod::prune, false},       {"west", ReduceMethod::west, true},
          {"salmond", ReduceMethod::salmond, true},    {"runnalls", ReduceMethod::runnalls, true},
          {"williams", ReduceMethod::williams, false}, {"wc", ReduceMethod::wc, false}};
}

std::vector<NamedMethod> every_method() {
  std::vector<NamedMethod> methods = greedy_methods();
  methods.push_back({"wd", ReduceMethod::wd, true});
  methods.push_back({"auto", ReduceMethod::automatic, true});
  return methods;
}

GaussianMixture scattered(int d, int count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto uniform = [&](Eigen::Index size, double low, double high) {
    Eigen::VectorXd values(size);
    for (double& value : values) value = low + (high - low) * std::ldexp(random() >> 11, -53);
    return values;
  };
  const int width = std::min(d, 4);
  std::vector<Eigen::MatrixXd> covariances;
  for (int k = 0; k < count; ++k) {
    const Eigen::VectorXd normal = uniform(d, -1, 1).normalized();
    const Eigen::MatrixXd turn = Eigen::MatrixXd::Identity(d, d) - 2 * normal * normal.transpose();
    const Eigen::MatrixXd axes = turn * uniform(d, 0.05 * width, 0.35 * width).asDiagonal();
    covariances.emplace_back(axes.lazyProduct(axes.transpose()));
  }
  const Eigen::VectorXd weights = uniform(count, 0, 1);
  return {weights, uniform(count * d, 0, 4).reshaped(count, d), covariances};
}

WeakOptions scattered_options(int d) { return WeakOptions::isotropic(0.02 * d * d, 1, 4); }

GaussianMixture with_spread_weights(const GaussianMixture& mixture, double orders) {
  return GaussianMixture::from_factors(
      Eigen::VectorXd::LinSpaced(mixture.size(), -orders * std::log(10.0), 0), mixture.means(),
      mixture.covariance_factors());
}

GaussianMixture reduced_plainly(const GaussianMixture& mixture, kernels::GreedyRule rule,
                                int count) {
  const int d = mixture.dimension();
  kernels::check::PlainMixture plain(mixture.size());
  for (int k = 0; k < mixture.size(); ++k) {
    plain[k].scalar = std::exp(mixture.log_weights()[k]);
    const Eigen::MatrixXd covariance = mixture.covariance(k);
    for (int i = 0; i < d; ++i) {
      plain[k].mean.push_back(mixture.means()(k, i));
      plain[k].matrix.emplace_back(covariance.col(i).data(), covariance.col(i).data() + d);
    }
  }
  plain = kernels::check::plain_reduction(plain, rule, count);

  Eigen::VectorXd weights(count);
  Eigen::MatrixXd means(count, d);
  std::vector<Eigen::MatrixXd> covariances(count, Eigen::MatrixXd(d, d));
  for (int k = 0; k < count; ++k) {
    weights[k] = plain[k].scalar;
    for (int i = 0; i < d; ++i) {
      means(k, i) = plain[k].mean[i];
      for (int j = 0; j <= i; ++j)
        covariances[k](i, j) = covariances[k](j, i) = plain[k].matrix[i][j];
    }
  }
  return {weights, means, covariances};
}

double largest_gap(const GaussianMixture& a, const GaussianMixture& b) {
  if (a.size() != b.size()) return std::numeric_limits<double>::infinity();
  double gap = std::max((a.means() - b.means()).cwiseAbs().maxCoeff(),
                        (a.covariance_factors() - b.covariance_factors()).cwiseAbs().maxCoeff());
  for (int k = 0; k < a.size(); ++k) {
    const double own = a.log_weights()[k];
    if (own != b.log_weights()[k]) gap = std::max(gap, std::abs(own - b.log_weights()[k]));
  }
  return gap;
}

void expect_same_moments(const Distribution& actual, const Distribution& expected,
                         double tolerance) {
  const BlendMoments own = blend_moments(std::array{&actual});
  const BlendMoments wanted = blend_moments(std::array{&expected});
  const Eigen::VectorXd deviations = wanted.covariance.diagonal().cwiseSqrt();
  const Eigen::MatrixXd products = deviations * deviations.transpose();
  EXPECT_LE(((own.mean - wanted.mean).cwiseAbs() - tolerance * deviations).maxCoeff(), 0);
  EXPECT_LE(((own.covariance - wanted.covariance).cwiseAbs() - tolerance * products).maxCoeff(), 0);
  EXPECT_NEAR(std::visit([](const auto& value) { return value.weights().sum(); }, actual), 1,
              1e-13);
}

}  // namespace credent::test
