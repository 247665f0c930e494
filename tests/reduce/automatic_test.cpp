#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

#include "credent/mixture/weak_distance.hpp"
#include "credent/reduce/reduce.hpp"
#include "tests/mixture/examples.hpp"
#include "tests/reduce/examples.hpp"

namespace credent::test {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

class Automatic : public testing::Test {
 protected:
  /// The normalised WSD and ISD of the default over those of Runnalls.
  std::pair<double, double> ratios(const GaussianMixture& mixture, const ReduceOptions& options) {
    const ReduceResult result = reduce(context, mixture, options);
    const GaussianMixture start =
        reduce(context, mixture, {ReduceMethod::runnalls, options.components}).mixture;
    const auto weak = [&](const GaussianMixture& other) {
      return weak_distance(context, mixture, other, options.weak).normalised;
    };
    const auto plain = [&](const GaussianMixture& other) {
      return distance(context, mixture, other, {.metric = Metric::isd}).normalised;
    };
    // Rounding, over the root of a small distance.
    EXPECT_NEAR(result.summary.error.value_or(1), weak(result.mixture), 1e-9);
    expect_same_moments(result.mixture, mixture, 1e-12);
    return {weak(result.mixture) / weak(start), plain(result.mixture) / plain(start)};
  }

  /// The result has the moments, and is what a model file can hold.
  void expect_valid(const GaussianMixture& mixture, int count, double tolerance) {
    const GaussianMixture result = reduce(context, mixture, {.components = count}).mixture;
    EXPECT_LE(result.size(), count);
    expect_same_moments(result, mixture, tolerance);
    const Components arrays = components_of(result);
    std::vector<MatrixXd> covariances(result.size());
    for (int k = 0; k < result.size(); ++k) covariances[k] = arrays.covariance(k);
    EXPECT_NO_THROW(GaussianMixture(result.weights(), result.means(), covariances));
  }

  Context context{{.device = DeviceChoice::cpu, .threads = 1}};
};

TEST_F(Automatic, LosesFarLessThanRunnallsAndNeverMore) {
  for (const auto& [d, most_weak, most_plain] :
       {std::tuple(1, 0.25, 0.5), std::tuple(2, 0.55, 0.8), std::tuple(4, 0.55, 0.85)}) {
    std::vector<double> weak(15);
    std::vector<double> plain(15);
    for (int seed = 0; seed < 15; ++seed) {
      std::tie(weak[seed], plain[seed]) =
          ratios(scattered(d, 40, seed), {.components = 8, .weak = scattered_options(d)});
    }
    std::ranges::sort(weak);
    std::ranges::sort(plain);
    EXPECT_LE(weak[7], most_weak) << d;
    EXPECT_LE(plain[7], most_plain) << d;
    EXPECT_LE(std::max(weak.back(), plain.back()), 1) << d;
  }
}

TEST_F(Automatic, IsNeverWorseAtAnyBlurOrBudget) {
  for (int seed = 0; seed < 60; ++seed) {
    const int d = 1 + seed % 6;
    ReduceOptions options{.components = 2 + seed % 5, .iterations = 1 + seed};
    if (seed % 4 > 0) options.weak.blur = column({seed % 4 == 1 ? 0 : std::pow(9, seed % 4 - 2)});
    const auto [weak, plain] = ratios(scattered(d, 14, seed), options);
    // The optimiser's ISD has a blur of 1e-10 E.
    EXPECT_LE(std::max(weak, plain), 1 + 1e-6) << seed;
  }
}

TEST_F(Automatic, StopsAtABudgetOrABound) {
  const GaussianMixture mixture = scattered(2, 30, 1);
  const ReduceResult few = reduce(context, mixture, {.components = 6, .iterations = 3});
  EXPECT_EQ(few.mixture.size(), 6);
  EXPECT_EQ(few.summary.iterations, 3);
  EXPECT_EQ(few.summary.stop_reason, StopReason::out_of_budget);
  EXPECT_EQ(reduce(context, mixture, {.components = 6, .iterations = 0}).mixture.means(),
            reduce(context, mixture, {ReduceMethod::runnalls, 6}).mixture.means());

  const GaussianMixture bounded = reduce(context, mixture, {.max_error = 0.05}).mixture;
  EXPECT_LE(weak_distance(context, mixture, bounded).normalised, 0.05);
  EXPECT_GT(reduce(context, mixture, {.components = bounded.size() - 1}).summary.error, 0.05);
  EXPECT_LT(bounded.size(),
            reduce(context, mixture, {.method = ReduceMethod::runnalls, .max_error = 0.05})
                .mixture.size());
}

TEST_F(Automatic, IgnoresOriginAndUnits) {
  const GaussianMixture mixture = scattered(2, 20, 1);
  const MatrixXd units = column({1e-7, 10}).asDiagonal();
  const VectorXd shift = column({0, 5e6});
  const ReduceOptions options{.components = 5, .iterations = 15};
  const GaussianMixture far = reduce(context, mixture.transformed(units, shift), options).mixture;
  const GaussianMixture near = reduce(context, mixture, options).mixture.transformed(units, shift);
  // Fifteen iterations amplify the rounding of 1e-10 near 5e6.
  EXPECT_LT(weak_distance(context, far, near).normalised, 1e-6);
}

TEST_F(Automatic, GivesAValidResultForAwkwardMixtures) {
  const GaussianMixture plain = scattered(3, 12, 1);
  VectorXd weights = VectorXd::LinSpaced(12, 0, -690).array().exp();
  expect_valid(plain.reweighted(weights), 4, 1e-12);
  weights.setOnes();
  weights.head(5).setZero();
  for (const int count : {1, 4, 7, 9, 50}) expect_valid(plain.reweighted(weights), count, 1e-12);
  expect_valid(plain.subset({0, 0, 0, 0, 0, 0}), 3, 1e-12);
  expect_valid(plain.subset({0, 1, 0, 1, 0, 1}), 3, 1e-12);
  expect_valid(moved(plain, 1, 5e6), 4, 1e-8);  // such means are rounded by 1e-9
  expect_valid(random_mixture(24, 6, 1), 3, 1e-11);

  // Needles with a condition of 1e14, and then a whole mixture as thin.
  MatrixXd thin(3, 3);
  thin << 1, 0, 0, 1, 1e-7, 0, 0, 0, 1;
  expect_valid(
      GaussianMixture::from_factors(plain.log_weights(), plain.means(), thin.replicate(1, 12)), 7,
      1e-12);
  thin(1, 1) = 1e-6;
  expect_valid(plain.transformed(thin, VectorXd::Zero(3)), 4, 1e-12);
  expect_valid(line_mixture({1, 1, 1, 1}, {0, 1, 2, 1e6}, {1e-40, 1, 1e-20, 1}), 3, 1e-12);
}

}  // namespace
}  // namespace credent::test
