#include <algorithm>
#include <cmath>
#include <vector>

#include "credent/mixture/algebra.hpp"
#include "tests/mixture/examples.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/rejection.hpp"

namespace credent {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Tangents to sin x from −3 to 3, with gates of this deviation, and a broad background.
ConditionalMixture sine_model(double gate, double tilt = 1) {
  constexpr int count = 13;
  MatrixXd means = MatrixXd::Zero(count + 1, 2);
  MatrixXd factors(2, 2 * count + 2);
  for (int k = 0; k < count; ++k) {
    const double x = 0.5 * k - 3;
    means.row(k) << x, std::sin(x);
    factors.middleCols(2 * k, 2) << gate, 0, tilt * gate * std::cos(x), 0.2;
  }
  factors.rightCols(2) << 6, 0, 0, 1;
  VectorXd log_weights = VectorXd::Zero(count + 1);
  log_weights[count] = -2;
  return {GaussianMixture::from_factors(log_weights, means, factors), 1};
}

/// The model's own density, by the library's kernel for rows, on a grid of x and at one y.
Eigen::ArrayXd likelihoods(const ConditionalMixture& model, const MatrixXd& xs, double y) {
  Context context({.device = DeviceChoice::cpu});
  MatrixXd rows(xs.rows(), xs.cols() + 1);
  rows << xs, VectorXd::Constant(xs.rows(), y);
  return log_density(context, model, rows).array().exp();
}

Eigen::ArrayXd densities(const GaussianMixture& mixture, const MatrixXd& xs) {
  Context context({.device = DeviceChoice::cpu});
  return log_density(context, mixture, xs, Precision::float64).array().exp();
}

class Gates : public test::OnDevice {};
CREDENT_ON_EVERY_BACK_END(Gates);

TEST_P(Gates, OneComponentCancelsAtAnyWidth) {
  // y = 1 + 2 (x − 3) + noise of variance ¼, under a gate of deviation ½.
  const ConditionalMixture model(
      test::normal(test::column({3, 1}), MatrixXd{{0.25, 0.5}, {0.5, 1.25}}), 1);
  for (const double variance : {1e-6, 0.25, 1e12}) {
    const GaussianMixture prior = test::normal(-4, variance);
    const double total = 4 * variance + 0.25;
    const GaussianMixture next = propagate(context(), prior, model);
    EXPECT_NEAR(next.mean()[0], -13, 1e-12);
    EXPECT_NEAR(next.covariance()(0, 0) / total, 1, 1e-12);
    const auto [posterior, log_constant] = observe(context(), prior, model, test::column({-12}));
    EXPECT_NEAR(posterior.mean()[0], -4 + 2 * variance / total, 1e-12);
    EXPECT_NEAR(posterior.covariance()(0, 0) / (variance * 0.25 / total), 1, 1e-12);
    EXPECT_NEAR(log_constant, test::plain_log_density(next, test::column({-12})), 1e-12);
  }
}

TEST_P(Gates, MatchTheMomentsOfQuadratureAtAnyWidth) {
  for (const double gate : {0.15, 0.6}) {
    const ConditionalMixture model = sine_model(gate);
    for (const double deviation : {0.01, 0.3, 3.0, 100.0}) {
      SCOPED_TRACE(testing::Message() << "gate " << gate << ", prior " << deviation);
      const GaussianMixture prior = test::normal(0.3, deviation * deviation);
      const VectorXd xs = VectorXd::LinSpaced(30'001, 0.3 - 7 * deviation, 0.3 + 7 * deviation);
      const Eigen::ArrayXd joint =
          densities(prior, xs) * likelihoods(model, xs, 0.5) * (xs[1] - xs[0]);
      const double mean = (joint * xs.array()).sum() / joint.sum();
      const double spread = std::sqrt((joint * (xs.array() - mean).square()).sum() / joint.sum());
      // 32 points resolve the edges of the gates to a few percent. Dividing only the weights by the
      // marginal would make the narrow priors' posteriors up to 30% too narrow.
      const double tolerance = deviation < 1 ? 0.005 : 0.06;
      const auto [posterior, log_constant] = observe(context(), prior, model, test::column({0.5}));
      EXPECT_NEAR(log_constant, std::log(joint.sum()), tolerance);
      EXPECT_NEAR((posterior.mean()[0] - mean) / spread, 0, tolerance);
      EXPECT_NEAR(std::sqrt(posterior.covariance()(0, 0)) / spread, 1, tolerance);
      // The prediction's density also depends on the shape of each product, which is not kept.
      EXPECT_NEAR(test::plain_log_density(propagate(context(), prior, model), test::column({0.5})),
                  std::log(joint.sum()), 0.01 + tolerance);
    }
  }
}

TEST_P(Gates, MatchQuadratureInTwoInputsAndCarryFurtherDimensions) {
  const ConditionalMixture model(test::random_mixture(3, 5, 1), 2);
  const GaussianMixture prior = test::random_mixture(3, 1, 2);
  const VectorXd line = VectorXd::LinSpaced(121, -9, 9);
  MatrixXd xs(121 * 121, 2);
  xs << line.replicate(121, 1), line.transpose().replicate(121, 1).reshaped();
  const VectorXd joint =
      densities(prior.leading(2), xs) * likelihoods(model, xs, 0.4) * 0.15 * 0.15;
  const PointSet grid(xs, joint);
  const auto [posterior, log_constant] = observe(context(), prior, model, test::column({0.4}));
  // Quasi-random points give a few percent.
  EXPECT_NEAR(log_constant, std::log(joint.sum()), 0.02);
  EXPECT_LT((posterior.mean().head(2) - grid.mean()).norm(), 0.03);
  EXPECT_LT((posterior.leading(2).covariance() - grid.covariance()).norm(), 0.05);
  // The third dimension keeps its regression on the other two.
  const VectorXd at = test::column({0.5, -1});
  const GaussianMixture before = condition(context(), prior, {0, 1}, at).mixture;
  const GaussianMixture after = condition(context(), posterior, {0, 1}, at).mixture;
  EXPECT_NEAR(after.mean()[0], before.mean()[0], 1e-11);
  EXPECT_NEAR(after.covariance()(0, 0), before.covariance()(0, 0), 1e-11);
}

TEST_P(Gates, WithoutTiltTheResultHasTheModelsComponents) {
  const ConditionalMixture model = sine_model(0.3, 0);
  const GaussianMixture prior = test::line_mixture({1, 2, 0}, {-1, 2, 0}, {0.5, 0.1, 1});
  const GaussianMixture next = propagate(context(), prior, model);
  EXPECT_EQ(next.means().col(0), model.joint().means().col(1));
  const VectorXd xs = VectorXd::LinSpaced(2001, -10, 10);
  // Only the masses are approximate, and these gates are smooth.
  EXPECT_NEAR(densities(next, test::column({0.7}))[0],
              (densities(prior, xs) * likelihoods(model, xs, 0.7)).sum() * 0.01, 2e-3);
}

TEST_P(Gates, BatchesGiveEachMixtureItsOwnOutputs) {
  const ConditionalMixture model = sine_model(0.3);
  const std::vector priors{test::random_mixture(1, 3, 1), test::normal(1e12, 1),
                           test::random_mixture(1, 2, 2)};
  const MatrixXd outputs = test::column({0.1, 0.2, -0.9});
  const ScaledBatch all = observe(context(), MixtureBatch(context(), priors), model, outputs);
  for (int m = 0; m < 3; ++m) {
    EXPECT_NEAR(all.log_constants[m],
                observe(context(), priors[m], model, outputs.row(m)).log_constant, 1e-12);
  }
  // Far from the gates the background alone remains, and says nothing about x.
  EXPECT_NEAR(all.log_constants[1], test::plain_log_density(test::normal(0, 1), outputs.row(1)),
              1e-12);
  EXPECT_NEAR(all.mixtures.mixture(1).covariance()(0, 0), 1, 1e-12);
}

TEST(GateErrors, NameTheirCause) {
  Context context({.device = DeviceChoice::cpu});
  const ConditionalMixture wide(test::random_mixture(18, 2, 1), 17);
  EXPECT_REJECTED(propagate(context, test::normal(0, 1), wide), "17 inputs, but the prior only 1");
  EXPECT_REJECTED(propagate(context, test::ball(17, 0, 1), wide), "at most 16");
  EXPECT_REJECTED(observe(context, test::normal(0, 1), sine_model(1), VectorXd::Zero(2)),
                  "2 values");
}

}  // namespace
}  // namespace credent
