#include "credent/reduce/optimal_sample.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "credent/mixture/evaluate.hpp"
#include "credent/mixture/weak_distance.hpp"
#include "tests/mixture/examples.hpp"
#include "tests/reduce/examples.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

using Eigen::MatrixXd;

/// Moments are exact but for rounding in sums of a few thousand terms.
constexpr double moment_rounding = 1e-11;

class OptimalSamples : public testing::Test {
 protected:
  Context context{{.device = DeviceChoice::cpu, .threads = 1}};
};

TEST_F(OptimalSamples, ComeCloseWithAHundredPoints) {
  for (const auto& [d, bound] : {std::pair(1, 0.002), std::pair(2, 0.012), std::pair(4, 0.1)}) {
    std::vector<double> errors;
    for (int seed = 0; seed < 9; ++seed) {
      const GaussianMixture mixture = scattered(d, 40, seed);
      const WeakOptions weak = scattered_options(d);
      const OptimalSample result = optimal_sample(context, mixture, {.points = 100, .weak = weak});
      ASSERT_EQ(result.points.size(), 100);
      expect_same_moments(result.points, mixture, moment_rounding);
      errors.push_back(weak_distance(context, mixture, result.points, weak).normalised);
      EXPECT_NEAR(result.summary.error.value_or(1), errors.back(), 1e-9);
    }
    std::ranges::sort(errors);
    EXPECT_LE(errors[4], bound) << d;
  }
}

TEST_F(OptimalSamples, BeatRandomDrawsWithEqualWeights) {
  const GaussianMixture mixture = scattered(2, 10, 1);
  const PointSet particles(sample(context, mixture, 2000), random_points(1, 2000, 2).weights());
  const OptimalSample result =
      optimal_sample(context, particles, {.points = 60, .equal_weights = true});
  EXPECT_EQ(result.points.weights().minCoeff(), result.points.weights().maxCoeff());
  expect_same_moments(result.points, particles, moment_rounding);
  const PointSet draws(sample(context, mixture, 60, {.seed = 3}));
  EXPECT_LT(result.summary.error.value_or(1),
            weak_distance(context, particles, draws).normalised / 3);
}

TEST_F(OptimalSamples, KeepTheMomentsOfASetTooLargeToCompareWhole) {
  const PointSet particles(sample(context, two_blobs(), max_compared_particles + 1));
  const OptimalSample result = optimal_sample(context, particles, {.points = 9, .iterations = 5});
  expect_same_moments(result.points, particles, moment_rounding);
}

TEST_F(OptimalSamples, AreTheFewestThatMeetABound) {
  const GaussianMixture mixture = scattered(2, 6, 1);
  const OptimalSample result = optimal_sample(context, mixture, {.max_error = 0.05});
  EXPECT_EQ(result.summary.stop_reason, StopReason::converged);
  EXPECT_LE(weak_distance(context, mixture, result.points).normalised, 0.05);
  const int fewer = static_cast<int>(result.points.size()) - 1;
  EXPECT_GT(optimal_sample(context, mixture, {.points = fewer}).summary.error, 0.05);
  const OptimalSample missed = optimal_sample(context, mixture, {.points = 5, .max_error = 0.001});
  EXPECT_EQ(missed.summary.stop_reason, StopReason::out_of_budget);
  EXPECT_EQ(missed.points.size(), 5);
}

TEST_F(OptimalSamples, KeepTheLeadingAxesWhenTheyAreTooFew) {
  MatrixXd covariance(2, 2);
  covariance << 4, 3, 3, 9;
  const GaussianMixture source = normal(column({1, 2}), covariance);
  const OptimalSample one = optimal_sample(context, source, {.points = 1});
  EXPECT_EQ(one.points.mean(), source.mean());
  const OptimalSample two = optimal_sample(context, source, {.points = 2});
  EXPECT_FALSE(two.exact_covariance);
  // The correlation of ½ has the eigenvalue 1.5 along (1, 1) / √2.
  covariance << 4, 6, 6, 9;
  EXPECT_TRUE(two.points.covariance().isApprox(0.75 * covariance, moment_rounding));
  EXPECT_TRUE(two.points.mean().isApprox(source.mean(), moment_rounding));
  const OptimalSample three = optimal_sample(context, source, {.points = 3});
  EXPECT_TRUE(three.exact_covariance);
  expect_same_moments(three.points, source, moment_rounding);
}

TEST_F(OptimalSamples, StayInTheSubspaceOfASingularSet) {
  MatrixXd rows(200, 4);
  rows.leftCols(2) = random_points(2, 200, 1).points();
  rows.col(2) = rows.col(0) - 2 * rows.col(1);
  rows.col(3).setConstant(5e6);
  const OptimalSample result = optimal_sample(context, PointSet(rows), {.points = 20});
  const MatrixXd& points = result.points.points();
  EXPECT_TRUE(points.col(2).isApprox(points.col(0) - 2 * points.col(1), moment_rounding));
  EXPECT_TRUE((points.col(3).array() == 5e6).all());
  expect_same_moments(result.points, PointSet(rows), moment_rounding);
  EXPECT_LT(result.summary.error.value_or(1), 0.3);

  const PointSet same(MatrixXd::Constant(30, 2, 7));
  EXPECT_EQ(optimal_sample(context, same, {.points = 4}).points.points(), same.points().topRows(4));
}

TEST_F(OptimalSamples, CopeWithExtremeWeightsAndSizes) {
  const MatrixXd rows = random_points(2, 5, 1).points();
  const PointSet set(rows, column({1, 0, 1e-300, 1e-3, 0.5}));
  EXPECT_EQ(optimal_sample(context, set, {.points = 9}).points.size(), 4);
  for (const int count : {3, 40}) {
    const OptimalSample equal =
        optimal_sample(context, set, {.points = count, .equal_weights = true});
    EXPECT_EQ(equal.points.size(), count);
    expect_same_moments(equal.points, set, 1e-9);  // the set is thin: its condition is 1e4
  }
  const GaussianMixture spiky = line_mixture({1, 0, 1e-300, 1}, {0, 1e9, 3, 1}, {1e-40, 1, 1, 1});
  expect_same_moments(optimal_sample(context, spiky, {.points = 12}).points, spiky,
                      moment_rounding);
  const GaussianMixture wide = random_mixture(40, 2, 1);
  expect_same_moments(optimal_sample(context, wide, {.points = 48, .iterations = 5}).points, wide,
                      1e-9);  // 48 points span 40 dimensions only thinly
}

TEST_F(OptimalSamples, IgnoreOriginAndUnits) {
  const GaussianMixture mixture = scattered(2, 6, 1);
  const MatrixXd units = column({1e-7, 10}).asDiagonal();
  const Eigen::VectorXd shift = column({0, 5e6});
  const OptimalSampleOptions options{.points = 20, .iterations = 10};
  const MatrixXd expected = optimal_sample(context, mixture, options).points.points();
  const MatrixXd far =
      optimal_sample(context, mixture.transformed(units, shift), options).points.points();
  // Ten iterations amplify the rounding of 1e-10 near 5e6.
  EXPECT_TRUE(((far.rowwise() - shift.transpose()) * column({1e7, 0.1}).asDiagonal())
                  .isApprox(expected, 1e-6));
}

TEST_F(OptimalSamples, DoNotDependOnTheThreads) {
  Context threaded({.device = DeviceChoice::cpu, .threads = 2});
  const OptimalSampleOptions options{.points = 600, .iterations = 3};
  EXPECT_EQ(optimal_sample(threaded, two_blobs(), options).points.points(),
            optimal_sample(context, two_blobs(), options).points.points());
}

TEST_F(OptimalSamples, NameAnOptionOutOfRange) {
  EXPECT_REJECTED(optimal_sample(context, two_blobs(), {}), "a number of points or an error bound");
  EXPECT_REJECTED(optimal_sample(context, two_blobs(), {.points = 20'001}), "from 1 to 20000");
  EXPECT_REJECTED(optimal_sample(context, two_blobs(), {.max_error = 2}), "from 0 to 1");
  EXPECT_REJECTED(optimal_sample(context, two_blobs(), {.points = 5, .weak = {column({0})}}),
                  "need a blur");
}

class ManySamples : public OnDevice {};
CREDENT_ON_EVERY_BACK_END(ManySamples);

TEST_P(ManySamples, ShareTheirLaunches) {
  std::vector<Distribution> sources;
  sources.reserve(12);
  for (int i = 0; i < 12; ++i) sources.emplace_back(random_points(2, 10 + i, i));
  const OptimalSampleOptions options{.points = 5, .iterations = 4};
  const std::int64_t before = context().launches();
  const std::vector<OptimalSample> all = optimal_samples(context(), sources, options);
  EXPECT_LT(context().launches() - before, 20);  // one by one they would take at least 60
  EXPECT_EQ(all[7].points.points(), optimal_sample(context(), sources[7], options).points.points());
}

}  // namespace
}  // namespace credent::test
