#include "credent/mixture/algebra.hpp"

#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <vector>

#include "tests/mixture/examples.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/rejection.hpp"

namespace credent {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using test::plain_log_density;
using test::random_mixture;

/// Well-conditioned problems of unit size lose a few of float64's sixteen digits.
constexpr double rounding = 1e-11;

VectorXd some_point(int dimension, int seed) {
  return test::random_points(dimension, 1, seed).points().row(0).transpose();
}

class Algebra : public test::OnDevice {};
CREDENT_ON_EVERY_DEVICE(Algebra);

TEST_P(Algebra, MultipliesTwoNormals) {
  // The precisions add, and each mean is weighted by its own precision.
  const auto [product, log_constant] = multiply(context(), test::normal(1, 4), test::normal(3, 1));
  EXPECT_NEAR(product.mean()[0], 2.6, rounding);
  EXPECT_NEAR(product.covariance()(0, 0), 0.8, rounding);
  EXPECT_NEAR(log_constant, -0.4 - std::log(10 * std::numbers::pi) / 2, rounding);
}

TEST_P(Algebra, ProductIsThePointwiseProduct) {
  for (const int d : {1, 2, 3, 4, 7}) {
    const GaussianMixture f = random_mixture(d, 13, 1);
    const GaussianMixture g = random_mixture(d, 11, 2);
    const auto [product, log_constant] = multiply(context(), f, g);
    ASSERT_EQ(product.size(), 143);
    EXPECT_NEAR(log_constant, std::log(test::plain_overlap(f, g)), rounding);
    const VectorXd x = some_point(d, 3);
    EXPECT_NEAR(log_constant + plain_log_density(product, x),
                plain_log_density(f, x) + plain_log_density(g, x), rounding);
  }
}

TEST_P(Algebra, ConvolutionMatchesQuadrature) {
  const GaussianMixture f = test::line_mixture({0.3, 0.7}, {0, 1}, {0.04, 0.09});
  const GaussianMixture g = test::line_mixture({1, 2, 1}, {-1, 0, 2}, {0.25, 1, 0.09});
  // The trapezoidal rule is exact to rounding at a tenth of the narrowest deviation.
  double integral = 0;
  for (int i = -200; i <= 200; ++i) {
    const double x = 0.015 * i + 0.5;
    integral += 0.015 * std::exp(plain_log_density(f, test::column({x})) +
                                 plain_log_density(g, test::column({1.3 - x})));
  }
  EXPECT_NEAR(plain_log_density(convolve(context(), f, g), test::column({1.3})), std::log(integral),
              rounding);
}

TEST_P(Algebra, ConvolutionAddsMeansAndCovariances) {
  const GaussianMixture f = random_mixture(5, 3, 1);
  const GaussianMixture g = random_mixture(5, 4, 2);
  const GaussianMixture sum = convolve(context(), f, g);
  EXPECT_LT((sum.mean() - f.mean() - g.mean()).norm(), rounding);
  EXPECT_LT((sum.covariance(2 * 4 + 1) - f.covariance(2) - g.covariance(1)).norm(), rounding);
}

TEST_P(Algebra, MapsByMatricesOfAnyShapeAndRank) {
  const GaussianMixture f = random_mixture(3, 5, 1);
  for (const int rows : {1, 2, 3, 6}) {
    MatrixXd matrix = test::random_points(3, rows, 2).points();
    if (rows > 2) matrix.row(1).setZero();
    const VectorXd shift = some_point(rows, 3);
    const GaussianMixture mapped = affine_map(context(), f, matrix, shift);
    EXPECT_LT((mapped.mean() - matrix.lazyProduct(f.mean()) - shift).norm(), rounding);
    const MatrixXd spread = matrix.lazyProduct(f.covariance_factor(4));
    EXPECT_LT((mapped.covariance(4) - spread.lazyProduct(spread.transpose())).norm(), rounding);
  }
}

TEST_P(Algebra, ConditionalTimesMarginalIsTheJoint) {
  const GaussianMixture f = random_mixture(5, 9, 1);
  const VectorXd x = some_point(5, 2);
  const std::vector<std::vector<int>> given{{0, 1}, {4, 1, 2}};
  const std::vector<std::vector<int>> rest{{2, 3, 4}, {0, 3}};
  for (int i = 0; i < 2; ++i) {
    const auto [slice, log_constant] = condition(context(), f, given[i], x(given[i]));
    EXPECT_NEAR(log_constant, plain_log_density(f.marginal(given[i]), x(given[i])), rounding);
    const MixtureBatch batch(context(), f);
    const ScaledBatch whole = condition(context(), batch, given[i], x(given[i]).transpose());
    EXPECT_NEAR(whole.log_constants[0] + plain_log_density(whole.mixtures.mixture(0), x(rest[i])),
                plain_log_density(f, x), rounding);
    EXPECT_NEAR(log_constant + plain_log_density(slice, x(rest[i])), plain_log_density(f, x),
                rounding);
  }
}

TEST_P(Algebra, BatchesTakeTheLaunchesOfOnePairAndGiveItsBits) {
  std::vector<GaussianMixture> left;
  std::vector<GaussianMixture> right;
  for (int m = 0; m < 20; ++m) {
    left.push_back(random_mixture(2, 1 + m % 7, m));
    right.push_back(random_mixture(2, 1 + m % 3, 100 + m));
  }
  const MixtureBatch f(context(), left);
  const std::int64_t before = context().launches();
  const ScaledBatch all = multiply(context(), f, MixtureBatch(context(), right));
  EXPECT_EQ(context().launches() - before, 3);
  const ScaledBatch shared = multiply(context(), MixtureBatch(context(), right[5]), f);
  const std::vector<GaussianMixture> products = all.mixtures.mixtures();
  EXPECT_EQ(multiply(context(), left, right)[6].mixture.means(), products[6].means());
  for (const int m : {0, 6, 19}) {
    const ScaledMixture alone = multiply(context(), left[m], right[m]);
    EXPECT_NEAR(all.log_constants[m], alone.log_constant, rounding);  // summed on the host
    EXPECT_EQ(products[m].means(), alone.mixture.means());
    EXPECT_EQ(all.mixtures.mixture(m).covariance_factors(), alone.mixture.covariance_factors());
    EXPECT_NEAR(shared.log_constants[m], multiply(context(), right[5], left[m]).log_constant,
                rounding);
  }
}

TEST_P(Algebra, KeepsZeroWeightsAndThoseBelowTheRangeOfFloat64) {
  const GaussianMixture f = test::line_mixture({1, 1e-300, 0}, {0, 0, 0}, {1, 1, 1});
  const GaussianMixture product = multiply(context(), f, f).mixture;
  EXPECT_NEAR(product.log_weights()[4], -600 * std::numbers::ln10, rounding);
  EXPECT_EQ(product.weights()[0], 1);
  EXPECT_EQ(product.log_weights().array().isInf().count(), 5);

  const auto [between, log_constant] =
      multiply(context(), test::normal(0, 1), test::normal(2e4, 1));
  EXPECT_NEAR(between.mean()[0], 1e4, rounding);
  EXPECT_NEAR(log_constant / -1e8, 1, 2e-8);  // the rest is ln √(4π)
}

TEST_P(Algebra, SquaresANearlySingularComponentFarFromTheOrigin) {
  const MatrixXd factor{{1, 0}, {1, 1e-9}};
  const auto f = GaussianMixture::from_factors(VectorXd::Zero(1), MatrixXd{{5e6, -5e6}}, factor);
  const GaussianMixture square = multiply(context(), f, f).mixture;
  EXPECT_EQ(square.means(), f.means());
  // Its covariance, which float64 cannot even hold, halves.
  const MatrixXd ratios = std::sqrt(2.0) * square.covariance_factors().array() / factor.array();
  for (const double ratio : {ratios(0, 0), ratios(1, 0), ratios(1, 1)}) {
    EXPECT_NEAR(ratio, 1, rounding);
  }
}

TEST_P(Algebra, ProductFollowsShiftsAndUnits) {
  const GaussianMixture f = random_mixture(3, 4, 1);
  const GaussianMixture g = random_mixture(3, 3, 2);
  const ScaledMixture plain = multiply(context(), f, g);
  // At 5e6, float64 resolves 1e-9.
  const ScaledMixture far = multiply(context(), test::moved(f, 1, 5e6), test::moved(g, 1, 5e6));
  EXPECT_NEAR(far.log_constant, plain.log_constant, 1e-8);
  EXPECT_LT((far.mixture.means().array() - 5e6 - plain.mixture.means().array()).abs().maxCoeff(),
            1e-8);
  for (const double unit : {1e-100, 1e100}) {
    const ScaledMixture scaled =
        multiply(context(), test::moved(f, unit, 0), test::moved(g, unit, 0));
    EXPECT_NEAR(scaled.log_constant, plain.log_constant - 3 * std::log(unit), rounding);
    EXPECT_LT(
        (scaled.mixture.covariance_factors() / unit - plain.mixture.covariance_factors()).norm(),
        rounding);
  }
}

TEST(AlgebraOnThreads, GivesTheSameBitsForOneLargePair) {
  const GaussianMixture f = random_mixture(4, 150, 1);
  const GaussianMixture g = random_mixture(4, 131, 2);
  Context one({.device = DeviceChoice::cpu, .threads = 1});
  Context all({.device = DeviceChoice::cpu});
  const ScaledMixture serial = multiply(one, f, g);
  EXPECT_NEAR(serial.log_constant, std::log(test::plain_overlap(f, g)), rounding);
  EXPECT_EQ(multiply(all, f, g).mixture.log_weights(), serial.mixture.log_weights());
}

TEST(AlgebraInTiles, GivesWhatOneLaunchGives) {
  Context context({.device = DeviceChoice::cpu});
  const GaussianMixture f = random_mixture(4, 101, 1);
  const GaussianMixture g = random_mixture(4, 67, 2);
  const ScaledMixture tiled = multiply(context, f, g);
  const ScaledBatch whole = multiply(context, MixtureBatch(context, f), MixtureBatch(context, g));
  const GaussianMixture expected = whole.mixtures.mixture(0);
  EXPECT_EQ(tiled.mixture.means(), expected.means());
  EXPECT_EQ(tiled.mixture.covariance_factors(), expected.covariance_factors());
  EXPECT_TRUE(tiled.mixture.log_weights().isApprox(expected.log_weights(), rounding));
  EXPECT_NEAR(tiled.log_constant, whole.log_constants[0], rounding);
}

TEST(AlgebraInTiles, MapsAndConditionsAsABatchDoes) {
  Context context({.device = DeviceChoice::cpu});
  const GaussianMixture f = random_mixture(33, 141, 1);
  const MixtureBatch batch(context, f);
  const Eigen::MatrixXd matrix = test::random_points(33, 7, 2).points();
  const VectorXd shift = some_point(7, 3);
  EXPECT_EQ(affine_map(context, f, matrix, shift).covariance_factors(),
            affine_map(context, batch, matrix, shift).mixture(0).covariance_factors());

  const std::vector<int> given{32, 0, 14, 2};
  const VectorXd values = some_point(4, 4);
  const auto [alone, log_constant] = condition(context, f, given, values);
  const ScaledBatch whole = condition(context, batch, given, values.transpose());
  const GaussianMixture expected = whole.mixtures.mixture(0);
  EXPECT_NEAR(log_constant, whole.log_constants[0], rounding);
  EXPECT_TRUE(alone.log_weights().isApprox(expected.log_weights(), rounding));
  EXPECT_TRUE(alone.means().isApprox(expected.means(), rounding));
  EXPECT_TRUE(alone.covariance_factors().isApprox(expected.covariance_factors(), rounding));
}

TEST(AlgebraInTiles, PairsListsOfAnySizes) {
  Context context({.device = DeviceChoice::cpu});
  std::vector<GaussianMixture> f;
  for (const int size : {3, 90, 1, 40, 40, 2}) f.push_back(random_mixture(4, size, f.size()));
  const std::vector one = {random_mixture(4, 30, 9)};
  for (const std::vector<GaussianMixture>& g : {f, one}) {
    const std::vector<ScaledMixture> all = multiply(context, f, g);
    ASSERT_EQ(all.size(), f.size());
    for (std::size_t m = 0; m < f.size(); ++m) {
      const ScaledMixture alone = multiply(context, f[m], g[m % g.size()]);
      EXPECT_EQ(all[m].log_constant, alone.log_constant);
      EXPECT_EQ(all[m].mixture.means(), alone.mixture.means());
    }
  }
  EXPECT_TRUE(multiply(context, std::vector<GaussianMixture>(), one).empty());
  EXPECT_REJECTED(multiply(context, f, std::span(f).first(2)), "cannot pair 6 mixtures with 2");
  EXPECT_REJECTED(multiply(context, f, std::vector{test::two_blobs()}), "of 4 and of 2 dimensions");
}

TEST(AlgebraErrors, NameTheirCause) {
  Context context({.device = DeviceChoice::cpu});
  const GaussianMixture line = test::normal(0, 1);
  const GaussianMixture plane = test::two_blobs();
  EXPECT_REJECTED(multiply(context, line, plane), "of 1 and of 2 dimensions");
  EXPECT_REJECTED(multiply(context, line, test::normal(1e200, 1)), "too far apart");
  EXPECT_REJECTED(affine_map(context, plane, MatrixXd::Ones(2, 3), VectorXd::Zero(2)), "2 x 3");
  EXPECT_REJECTED(condition(context, plane, {0, 1}, VectorXd::Zero(2)), "some, not all");
  EXPECT_REJECTED(condition(context, plane, {1}, test::column({NAN})), "not a finite number");
  const std::vector two{line, line};
  const std::vector three{line, line, line};
  EXPECT_REJECTED(convolve(context, MixtureBatch(context, two), MixtureBatch(context, three)),
                  "cannot pair 2 mixtures with 3");
  const std::vector mixed{line, plane};
  EXPECT_REJECTED(MixtureBatch(context, mixed), "mixture 1 has 2 dimensions");
  Context other({.device = DeviceChoice::cpu});
  const MixtureBatch foreign(other, line);
  EXPECT_REJECTED(convolve(context, foreign, foreign), "another context");
  const GaussianMixture many = random_mixture(1, 50'000, 1);
  EXPECT_REJECTED(multiply(context, many, many), "2500000000 components are too many");
}

}  // namespace
}  // namespace credent
