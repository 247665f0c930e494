#include "credent/reduce/reduce.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "credent/mixture/weak_distance.hpp"
#include "host/mixture/batch_storage.hpp"
#include "host/reduce/reducer.hpp"
#include "tests/reduce/examples.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

/// Some hundreds of roundings.
constexpr double rounding = 1e-12;

class EveryMethod : public testing::TestWithParam<NamedMethod> {
 protected:
  [[nodiscard]] ReduceResult run(const GaussianMixture& mixture, ReduceOptions options) {
    return reduce(context_, mixture, with_method(std::move(options)));
  }

  /// The optimisers take few steps, which is quick and amplifies rounding little.
  [[nodiscard]] static ReduceOptions with_method(ReduceOptions options) {
    options.method = GetParam().method;
    if (!is_greedy(options.method)) options.iterations = 8;
    return options;
  }

  /// That a result is a mixture at all means finite numbers and factors with a positive diagonal.
  void expect_valid(const GaussianMixture& mixture, int count, double tolerance = rounding) {
    const GaussianMixture result = run(mixture, {.components = count}).mixture;
    EXPECT_EQ(result.size(), count);
    if (GetParam().keeps_moments) expect_same_moments(result, mixture, tolerance);
  }

  Context context_{{.device = DeviceChoice::cpu}};
};
INSTANTIATE_TEST_SUITE_P(, EveryMethod, testing::ValuesIn(every_method()),
                         [](const auto& method) { return method.param.name; });

class EveryGreedyMethod : public EveryMethod {};
INSTANTIATE_TEST_SUITE_P(, EveryGreedyMethod, testing::ValuesIn(greedy_methods()),
                         [](const auto& method) { return method.param.name; });

TEST_P(EveryMethod, GivesAValidMixtureInAnyDimension) {
  for (int seed = 0; seed < 24; ++seed) {
    expect_valid(scattered(1 + seed % 7, 12 + 3 * seed, seed), 1 + seed % 11);
  }
  expect_valid(scattered(64, 10, 1), 3);
}

TEST_P(EveryMethod, LeavesAMixtureThatIsSmallEnough) {
  const GaussianMixture mixture = scattered(3, 7, 1);
  for (const int count : {7, 8, std::numeric_limits<int>::max()}) {
    const ReduceResult result = run(mixture, {.components = count, .measure_error = true});
    // The weights are normalised once more.
    EXPECT_LT(largest_gap(result.mixture, mixture), 1e-15);
    EXPECT_EQ(result.summary.iterations, 0);
    EXPECT_EQ(result.summary.error, 0);
  }
}

TEST_P(EveryMethod, DropsWeightlessComponentsFirst) {
  const GaussianMixture mixture = scattered(2, 12, 1);
  Eigen::VectorXd weights = mixture.weights();
  Eigen::MatrixXd means = mixture.means();
  for (int k = 0; k < 12; k += 2) {
    weights[k] = 0;
    means(k, 0) = 1e100;
  }
  const GaussianMixture holed =
      GaussianMixture::from_factors(mixture.log_weights(), means, mixture.covariance_factors())
          .reweighted(weights);
  const GaussianMixture solid = holed.subset({1, 3, 5, 7, 9, 11});
  EXPECT_LT(
      largest_gap(run(holed, {.components = 3}).mixture, run(solid, {.components = 3}).mixture),
      rounding);
  for (const int count : {6, 9}) {
    const GaussianMixture result = run(holed, {.components = count}).mixture;
    EXPECT_EQ((result.weights().array() > 0).count(), 6);
    expect_same_moments(result, solid, rounding);
  }
}

TEST_P(EveryMethod, TakesWeightsOverHundredsOfOrders) {
  for (const double orders : {300.0, 5000.0}) {
    const GaussianMixture mixture = with_spread_weights(scattered(3, 60, 2), orders);
    // What goes is at most 1e-40 of the whole, so even pruning keeps the moments.
    expect_same_moments(run(mixture, {.components = 8}).mixture, mixture, 1e-7);
    expect_valid(mixture, 1);
  }
}

TEST_P(EveryMethod, TakesIdenticalComponents) {
  const GaussianMixture one = scattered(3, 1, 1);
  const GaussianMixture result = run(one.subset(std::vector(40, 0)), {.components = 4}).mixture;
  for (int k = 0; k < 4; ++k) EXPECT_LT(largest_gap(result.subset({k}), one), rounding);
}

TEST_P(EveryMethod, TakesNearlySingularComponents) {
  const GaussianMixture mixture = scattered(3, 30, 4);
  Eigen::MatrixXd flatten(3, 3);
  flatten << 1, 0, 0, 1, 1e-9, 0, -2, 1, 1e-7;
  expect_valid(mixture.transformed(flatten, Eigen::VectorXd::Zero(3)), 5);

  Eigen::MatrixXd thin = mixture.covariance_factors();
  for (int k = 0; k < 30; ++k) thin(1 + k % 2, 3 * k + 1 + k % 2) = 1e-12;
  expect_valid(GaussianMixture::from_factors(mixture.log_weights(), mixture.means(), thin), 5);
  expect_valid(GaussianMixture::from_factors(mixture.log_weights(), mixture.means(),
                                             1e-100 * mixture.covariance_factors()),
               20);
}

TEST_P(EveryMethod, DoesNotDependOnOriginOrUnits) {
  for (int seed = 0; seed < 6; ++seed) {
    const GaussianMixture mixture = scattered(3, 40, seed);
    const GaussianMixture expected = run(mixture, {.components = 6}).mixture;
    const auto gap_after = [&](const Eigen::Vector3d& units, double shift) {
      const Eigen::VectorXd origin = Eigen::VectorXd::Constant(3, shift);
      const GaussianMixture moved = mixture.transformed(units.asDiagonal(), origin);
      return largest_gap(expected,
                         run(moved, {.components = 6})
                             .mixture.transformed(units.cwiseInverse().asDiagonal(), -origin));
    };
    // Near 5e6, float64 has steps of 1e-9.
    EXPECT_LT(gap_after({1, 1, 1}, 5e6), 1e-7);
    // An optimiser amplifies rounding with each step.
    EXPECT_LT(gap_after({1e-120, 0.3, 1e130}, 0), is_greedy(GetParam().method) ? rounding : 1e-10);
  }
}

TEST_P(EveryGreedyMethod, StopsWhenTheBudgetIsSpent) {
  const GaussianMixture mixture = scattered(2, 30, 1);
  const ReduceResult spent = run(mixture, {.components = 4, .iterations = 10});
  EXPECT_EQ(spent.summary.stop_reason, StopReason::out_of_budget);
  EXPECT_EQ(spent.summary.iterations, 10);
  EXPECT_EQ(largest_gap(spent.mixture, run(mixture, {.components = 20}).mixture), 0);
  EXPECT_EQ(run(mixture, {.components = 4, .iterations = 26}).summary.stop_reason,
            StopReason::as_asked);
}

TEST_P(EveryMethod, StopsAtTheErrorBound) {
  const GaussianMixture mixture = scattered(2, 60, 3);
  const auto error_of = [&](const ReduceResult& result) {
    return weak_distance(context_, mixture, result.mixture).normalised;
  };
  const ReduceResult result = run(mixture, {.max_error = 0.05});
  EXPECT_EQ(result.summary.stop_reason, StopReason::converged);
  EXPECT_NEAR(result.summary.error.value_or(1), error_of(result), 1e-9);
  EXPECT_LE(error_of(result), 0.05);
  EXPECT_GT(error_of(run(mixture, {.components = result.mixture.size() - 1})), 0.05);

  EXPECT_EQ(run(mixture, {.max_error = 0}).mixture.size(), 60);
  EXPECT_EQ(run(mixture, {.max_error = 1}).mixture.size(), 1);
  const ReduceResult counted = run(mixture, {.components = 58, .max_error = 0.05});
  EXPECT_EQ(counted.mixture.size(), 58);
  if (is_greedy(GetParam().method)) {
    EXPECT_EQ(counted.summary.stop_reason, StopReason::as_asked);
  }
}

TEST_P(EveryMethod, TreatsManyMixturesAsItDoesOne) {
  const std::vector mixtures = {scattered(2, 30, 1), scattered(2, 2, 2), scattered(2, 17, 3)};
  for (ReduceOptions options : {ReduceOptions{.components = 5}, ReduceOptions{.max_error = 0.1}}) {
    options = with_method(options);
    const std::vector<ReduceResult> many = reduce(context_, mixtures, options);
    const MixtureBatch batch = reduce(context_, MixtureBatch(context_, mixtures), options);
    for (int m = 0; m < 3; ++m) {
      const GaussianMixture alone = run(mixtures[m], options).mixture;
      EXPECT_EQ(largest_gap(many[m].mixture, alone), 0);
      EXPECT_LT(largest_gap(batch.mixture(m), alone), rounding);
    }
  }
}

class Reduce : public OnDevice {};
CREDENT_ON_EVERY_BACK_END(Reduce);

TEST_P(Reduce, MergesToTheMomentsOfTheWhole) {
  const GaussianMixture merged = reduce(context(), line_mixture({0.3, 0.7}, {0, 1}, {0.04, 0.09}),
                                        {.method = ReduceMethod::runnalls, .components = 1})
                                     .mixture;
  EXPECT_NEAR(merged.means()(0, 0), 0.7, 1e-15);
  EXPECT_NEAR(merged.covariance(0)(0, 0), 0.285, 1e-15);
}

TEST_P(Reduce, LeavesWeightsOnTheDeviceNormalised) {
  const MixtureBatch batch(context(), scattered(2, 14, 1));
  for (const NamedMethod& named : greedy_methods()) {
    const MixtureBatch reduced =
        reduce(context(), batch, {.method = named.method, .components = 4});
    const std::vector<double> fields = reduced.storage(context()).fields().download();
    double mass = 0;
    for (int k = 0; k < 4; ++k) mass += std::exp(fields[k]);
    EXPECT_NEAR(mass, 1, 1e-14) << named.name;
  }
}

TEST_P(Reduce, OptimisersShareTheirLaunchesAndGiveWhatEachGivesAlone) {
  std::vector<GaussianMixture> mixtures;
  mixtures.reserve(10);
  for (int i = 0; i < 10; ++i) mixtures.push_back(scattered(2, 3 + i, i));
  for (const ReduceMethod method : {ReduceMethod::automatic, ReduceMethod::wd}) {
    const ReduceOptions options{
        .method = method, .components = 3, .iterations = 5, .probes = {.count = 40}};
    const std::int64_t before = context().launches();
    const std::vector<ReduceResult> all = reduce(context(), mixtures, options);
    if (context().device_kind() == "cuda") {
      // One by one they would take at least 54 and 144. Placing a mixture's probes takes three.
      EXPECT_LT(context().launches() - before, method == ReduceMethod::wd ? 80 : 25);
    }
    for (const int i : {0, 4, 9}) {
      EXPECT_LT(largest_gap(all[i].mixture, reduce(context(), mixtures[i], options).mixture),
                rounding);
    }
  }
}

TEST_P(Reduce, RefusesWhatDoesNotFit) {
  const std::vector mixtures = {scattered(2, 3, 1), scattered(3, 3, 1)};
  EXPECT_REJECTED(reduce(context(), mixtures), "mixture 1 has 3 dimensions");
  EXPECT_REJECTED(reduce(context(), mixtures[0], {.components = -1}), "keep at least 1");
  EXPECT_REJECTED(reduce(context(), mixtures[0],
                         {.method = ReduceMethod::prune, .weak = WeakOptions::isotropic(-1, 0, 1)}),
                  "blur");
  EXPECT_TRUE(reduce(context(), std::span<const GaussianMixture>()).empty());
}

}  // namespace
}  // namespace credent::test
