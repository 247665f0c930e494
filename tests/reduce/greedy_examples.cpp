#include "tests/reduce/greedy_examples.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

namespace credent::test {

const std::vector<NamedMethod>& greedy_methods() {
  static const std::vector<NamedMethod> methods = {
      {"prune", ReduceMethod::prune, false},       {"west", ReduceMethod::west, true},
      {"salmond", ReduceMethod::salmond, true},    {"runnalls", ReduceMethod::runnalls, true},
      {"williams", ReduceMethod::williams, false}, {"wc", ReduceMethod::wc, false}};
  return methods;
}

GaussianMixture scattered(int dimension, int count, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  const auto uniform = [&](double low, double high) {
    return low + (high - low) * std::ldexp(static_cast<double>(engine() >> 11), -53);
  };
  const double width = std::min(dimension, 4);
  Eigen::VectorXd log_weights(count);
  Eigen::MatrixXd means(count, dimension);
  Eigen::MatrixXd factors(dimension, dimension * count);
  for (int k = 0; k < count; ++k) {
    log_weights[k] = std::log(uniform(0, 1));
    for (int i = 0; i < dimension; ++i) {
      means(k, i) = uniform(0, 4);
      for (int j = 0; j < i; ++j) {
        factors(i, k * dimension + j) = width * uniform(-0.1, 0.1) / std::sqrt(i);
      }
      factors(i, k * dimension + i) = width * uniform(0.05, 0.35);
    }
  }
  return GaussianMixture::from_factors(log_weights, means, factors);
}

GaussianMixture on_a_line(const std::vector<double>& weights, const std::vector<double>& means,
                          const std::vector<double>& variances) {
  std::vector<Eigen::MatrixXd> covariances;
  covariances.reserve(variances.size());
  for (const double variance : variances) {
    covariances.emplace_back(Eigen::MatrixXd::Constant(1, 1, variance));
  }
  return {Eigen::VectorXd::Map(weights.data(), std::ssize(weights)),
          Eigen::VectorXd::Map(means.data(), std::ssize(means)), covariances};
}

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

  Eigen::VectorXd log_weights(count);
  Eigen::MatrixXd means(count, d);
  Eigen::MatrixXd factors(d, d * count);
  for (int k = 0; k < count; ++k) {
    log_weights[k] = std::log(plain[k].scalar);
    const kernels::check::Matrix factor = kernels::check::plain_factor(plain[k].matrix);
    for (int i = 0; i < d; ++i) {
      means(k, i) = plain[k].mean[i];
      for (int j = 0; j <= i; ++j) factors(i, k * d + j) = factor[i][j];
    }
  }
  return GaussianMixture::from_factors(log_weights, means, factors);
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

double moment_gap(const GaussianMixture& a, const GaussianMixture& b) {
  const Eigen::MatrixXd covariance = a.covariance();
  const Eigen::MatrixXd difference = covariance - b.covariance();
  const Eigen::VectorXd shift = a.mean() - b.mean();
  double gap = 0;
  for (int i = 0; i < a.dimension(); ++i) {
    const double deviation = std::sqrt(covariance(i, i));
    gap = std::max(gap, std::abs(shift[i]) / deviation);
    for (int j = 0; j <= i; ++j) {
      gap = std::max(gap, std::abs(difference(i, j)) / deviation / std::sqrt(covariance(j, j)));
    }
  }
  return gap;
}

}  // namespace credent::test
