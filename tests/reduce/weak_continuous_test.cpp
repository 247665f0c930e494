#include "host/reduce/weak_continuous.hpp"

#include <gtest/gtest.h>

#include <Eigen/LU>
#include <cmath>
#include <numbers>
#include <vector>

#include "credent/mixture/weak_distance.hpp"
#include "tests/reduce/examples.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

/// Blurs and windows a mixture, or with a `sign` of −1 undoes that, by the dissertation's formulas.
GaussianMixture plainly_transformed(const GaussianMixture& mixture, const WeakOptions& options,
                                    double sign) {
  const Eigen::MatrixXd window_precision = options.window_variance.inverse();
  Eigen::VectorXd weights = mixture.weights();
  Eigen::MatrixXd means = mixture.means();
  std::vector<Eigen::MatrixXd> covariances;
  for (int k = 0; k < mixture.size(); ++k) {
    const Eigen::MatrixXd before = mixture.covariance(k) + (sign > 0 ? 1 : 0) * options.blur;
    const Eigen::MatrixXd precision = before.inverse();
    const Eigen::MatrixXd after = Eigen::MatrixXd(precision + sign * window_precision).inverse();
    const Eigen::VectorXd mean = means.row(k).transpose();
    const Eigen::VectorXd moved = after.lazyProduct(
        precision.lazyProduct(mean) + sign * window_precision.lazyProduct(options.window_mean));
    const Eigen::MatrixXd spread = options.window_variance + (sign > 0 ? before : after);
    const Eigen::VectorXd gap = (sign > 0 ? mean : moved) - options.window_mean;
    const double square = gap.dot(Eigen::MatrixXd(spread.inverse()).lazyProduct(gap));
    weights[k] *= std::pow(std::exp(-square / 2) / std::sqrt(spread.determinant()), sign);
    means.row(k) = moved;
    covariances.emplace_back(after - (sign > 0 ? 0 : 1) * options.blur);
  }
  return {weights, means, covariances};
}

TEST(WeakContinuousWindow, MatchesTheWorkedExampleAndUndoesIt) {
  const GaussianMixture one = line_mixture({1}, {2}, {0.04});
  const Window window(scattered_options(1).resolved(one.mean(), one.covariance()));
  double log_mass = 0;
  const GaussianMixture product = window.apply(one, &log_mass);
  const double shrink = 4 / 4.02;
  const double weight = std::exp(log_mass);
  const double mean = 1 + shrink * (product.means()(0, 0) - 1);
  const double variance =
      shrink * shrink * (product.covariance(0)(0, 0) + window.blur().value().covariance(0)(0, 0));
  EXPECT_NEAR(weight, std::exp(-0.5 / 4.06) / std::sqrt(2 * std::numbers::pi * 4.06), 1e-14);
  EXPECT_NEAR(mean, (0.06 + 2 * 4) / 4.06, 1e-14);
  EXPECT_NEAR(variance, 0.06 * 4 / 4.06, 1e-14);
  // The same, to as many digits as they were worked out to.
  EXPECT_NEAR(weight, 0.17505016, 5e-9);
  EXPECT_NEAR(mean, 1.98522167, 5e-9);
  EXPECT_NEAR(variance, 0.0591133, 1e-9);
  // The dissertation's sign would give a mean of 2.03.
  EXPECT_LT(largest_gap(window.remove(product).value(), one), 1e-14);
}

class WeakContinuousMethod : public OnDevice {};
CREDENT_ON_EVERY_BACK_END(WeakContinuousMethod);

TEST_P(WeakContinuousMethod, IsWilliamsBetweenTheTransformAndItsInverse) {
  for (const int d : {1, 3}) {
    const GaussianMixture mixture = scattered(d, 11, d);
    // Tilted, and not aligned with each other.
    const GaussianMixture shapes = scattered(d, 2, 9);
    const WeakOptions options{0.3 * shapes.covariance(0), Eigen::VectorXd::Ones(d),
                              300.0 / d * shapes.covariance(1)};
    const GaussianMixture expected = plainly_transformed(
        reduced_plainly(plainly_transformed(mixture, options, 1), kernels::GreedyRule::williams, 4),
        options, -1);
    const ReduceOptions wc{.method = ReduceMethod::wc, .components = 4, .weak = options};
    EXPECT_LT(largest_gap(reduce(context(), mixture, wc).mixture, expected), 1e-9);
  }
}

TEST_P(WeakContinuousMethod, RefusesAMergeThatIsWiderThanTheWindow) {
  // Transformed back, their merge would have the variance −7.357.
  const GaussianMixture pair = line_mixture({1, 1}, {-2, 4}, {0.04, 0.04});
  ReduceOptions options{.method = ReduceMethod::wc, .components = 1, .weak = scattered_options(1)};
  EXPECT_REJECTED(reduce(context(), pair, options), "wider than the window");

  options.max_error = 1;
  EXPECT_EQ(reduce(context(), pair, options).mixture.size(), 2);
}

TEST_P(WeakContinuousMethod, WidensAWindowThatWasLeftOpen) {
  // The window looks at a light pair that is further apart than the whole mixture is wide.
  const GaussianMixture mixture = line_mixture({1, 1e-5, 1e-5}, {0, 37, 43}, {1, 0.04, 0.04});
  ReduceOptions options{.method = ReduceMethod::wc, .components = 1};
  options.weak.window_mean = Eigen::VectorXd::Constant(1, 40);
  EXPECT_NEAR(reduce(context(), mixture, options).mixture.means()(0, 0), 40, 1e-6);

  options.weak = options.weak.resolved(mixture.mean(), mixture.covariance());
  EXPECT_REJECTED(reduce(context(), mixture, options), "wider than the window");
}

TEST(WeakContinuousQuality, BeatsRunnallsInTheWeakDistance) {
  Context context({.device = DeviceChoice::cpu});
  int wins = 0;
  for (int seed = 0; seed < 12; ++seed) {
    const auto error = [&](ReduceMethod method) {
      const ReduceOptions options{
          .method = method, .components = 8, .weak = scattered_options(1), .measure_error = true};
      return reduce(context, scattered(1, 40, seed), options).summary.error;
    };
    wins += error(ReduceMethod::wc) < error(ReduceMethod::runnalls) ? 1 : 0;
  }
  EXPECT_GE(wins, 9);
}

}  // namespace
}  // namespace credent::test
