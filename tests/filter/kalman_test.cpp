// The filter and smoother on models given as matrices.

#include "credent/filter/kalman.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include "host/filter/gate.hpp"
#include "tests/filter/allocations.hpp"
#include "tests/filter/linear_examples.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

using Eigen::MatrixXd;
using Eigen::Vector2d;
using Eigen::VectorXd;

Estimate standard_prior(int states) {
  return {VectorXd::Zero(states), MatrixXd::Identity(states, states)};
}

MatrixXd scalar(double value) { return MatrixXd::Constant(1, 1, value); }

// The dense reference loses about 1e-16 times its condition number, which stays below 1e5 here.
constexpr double dense_tolerance = 1e-9;

TEST(Kalman, MatchesADenseGaussianAtEverySize) {
  std::mt19937_64 random(1);
  for (const auto& [n, m] : {std::pair{1, 1},
                             {1, 3},
                             {2, 1},
                             {2, 2},
                             {3, 1},
                             {3, 2},
                             {4, 1},
                             {4, 2},
                             {4, 4},
                             {5, 2},
                             {6, 3},
                             {7, 4},
                             {64, 64}}) {
    SCOPED_TRACE(testing::Message() << n << " states, " << m << " measured");
    const int steps = n < 64 ? 8 : 2;
    const LinearModel model = random_model(random, n, m);
    const Estimate prior = random_prior(random, n);
    const MatrixXd measured = with_gaps(random, steps, m);
    const MatrixXd controls = normal_matrix(random, steps, 2);
    const KalmanTrack exact = dense_posterior(model, prior, measured, controls);

    const KalmanTrack smoothed = kalman_smooth(model, prior, measured, {}, controls);
    EXPECT_LT(gap(smoothed.means, exact.means), dense_tolerance);
    EXPECT_LT(gap(smoothed.covariances, exact.covariances), dense_tolerance);
    EXPECT_NEAR(smoothed.log_likelihood, exact.log_likelihood, dense_tolerance * m);

    const KalmanTrack filtered = kalman_filter(model, prior, measured, {}, controls);
    const int half = steps / 2;
    const KalmanTrack early = dense_posterior(model, prior, measured.topRows(half), controls);
    EXPECT_LT(gap(filtered.means.row(half - 1), early.means.row(half - 1)), dense_tolerance);
    EXPECT_LT(gap(filtered.covariance(half - 1), early.covariance(half - 1)), dense_tolerance);

    KalmanFilter filter(model, prior);
    for (int t = 0; t < steps; ++t) {
      if (t > 0) filter.predict(controls.row(t - 1).transpose());
      filter.update(measured.row(t).transpose());
    }
    EXPECT_EQ(gap(filter.estimate().covariance, filtered.covariance(steps - 1)), 0);
    EXPECT_EQ(gap(filter.mean().transpose(), filtered.means.row(steps - 1)), 0);
    EXPECT_EQ(filter.log_likelihood(), filtered.log_likelihood);
  }
}

TEST(Kalman, SmoothsWithoutProcessNoiseAndFromASingularPrior) {
  std::mt19937_64 random(2);
  LinearModel model = constant_velocity(0.5, 1);
  model.transition_covariance.setZero();
  const MatrixXd direction = normal_matrix(random, 4, 1);
  const Estimate prior{VectorXd::Ones(4), direction.lazyProduct(direction.transpose())};
  const MatrixXd measured = with_gaps(random, 12, 2);
  const KalmanTrack exact = dense_posterior(model, prior, measured);
  const KalmanTrack smoothed = kalman_smooth(model, prior, measured);
  EXPECT_LT(gap(smoothed.means, exact.means), dense_tolerance);
  EXPECT_LT(gap(smoothed.covariances, exact.covariances), dense_tolerance);
}

TEST(Kalman, SmoothsDegenerateModelsAnywhere) {
  std::mt19937_64 random(7);
  for (int trial = 0; trial < 200; ++trial) {
    // The transition loses a direction, and neither the prior nor the noise fills it.
    LinearModel model = random_model(random, 4, 2);
    model.transition.row(trial % 4) = 0.3 * model.transition.row((trial + 1) % 4);
    model.transition_covariance.setZero();
    Estimate prior = random_prior(random, 4);
    if (trial % 3 == 0) prior.covariance = random_model(random, 4, 1).transition_covariance;
    const MatrixXd measured = with_gaps(random, 4, 2);
    const KalmanTrack exact = dense_posterior(model, prior, measured);
    const KalmanTrack smoothed = kalman_smooth(model, prior, measured);
    // Going back magnifies rounding by as much as three steps contract, which reaches 1e9.
    EXPECT_LT(gap(smoothed.means, exact.means), 1e-6) << trial;
    EXPECT_LT(gap(smoothed.covariances, exact.covariances), 1e-6) << trial;
  }
}

TEST(Kalman, SmoothsAConstantFarFromTheOriginToItsLastEstimate) {
  std::mt19937_64 random(8);
  const MatrixXd measured = 5e6 + 0.01 * normal_matrix(random, 20'000, 1).array();
  const KalmanTrack track = kalman_smooth({scalar(1), scalar(0), scalar(1), scalar(1e-4)},
                                          {scalar(5e6), scalar(1)}, measured);
  // float64 resolves 1e-9 there.
  EXPECT_NEAR(track.means(0), track.means(19'999), 1e-8);
  EXPECT_NEAR(track.covariances(0) / track.covariances(19'999), 1, 1e-9);
}

TEST(Kalman, GateLimitsAreChiSquareQuantiles) {
  EXPECT_NEAR(chi_square_limit(0.05, 1), 1.959963984540054 * 1.959963984540054, 1e-12);
  EXPECT_NEAR(chi_square_limit(1e-200, 2), -2 * std::log(1e-200), 1e-10);
  // From printed tables.
  EXPECT_NEAR(chi_square_limit(0.001, 3), 16.266, 1e-3);
  EXPECT_NEAR(chi_square_limit(0.95, 7), 2.167, 1e-3);
  EXPECT_NEAR(chi_square_limit(0.01, 60), 88.379, 1e-3);
}

TEST(Kalman, GatesByTheNumberOfEntriesPresent) {
  const KalmanFilter start(constant_velocity(1, 3), standard_prior(4), {.gate = 0.001});
  // Each residual has deviation 2. The limits are 10.83 for one entry and 13.82 for two.
  KalmanFilter filter = start;
  const Innovation& alone = filter.update(Vector2d(7, missing));
  EXPECT_EQ(alone.outcome, UpdateOutcome::gated);
  EXPECT_DOUBLE_EQ(alone.squared_distance, 12.25);
  EXPECT_DOUBLE_EQ(alone.deviation[0], 2);
  EXPECT_TRUE(std::isnan(alone.residual[1]));
  EXPECT_EQ(filter.update(Vector2d(missing, missing)).outcome, UpdateOutcome::missing);
  EXPECT_EQ(filter.update(Vector2d(INFINITY, 0)).outcome, UpdateOutcome::unexplained);
  EXPECT_EQ(gap(filter.mean(), start.mean()), 0);
  EXPECT_EQ(gap(filter.covariance_factor(), start.covariance_factor()), 0);
  EXPECT_EQ(filter.log_likelihood(), 0);
  EXPECT_EQ(filter.update(Vector2d(7, 0)).outcome, UpdateOutcome::used);
}

TEST(Kalman, TurnsThroughPiAsThroughZero) {
  constexpr double turn = 2 * std::numbers::pi;
  std::mt19937_64 random(3);
  LinearModel model = constant_velocity(0.1, 0.01);
  MatrixXd measured = 0.1 * normal_matrix(random, 100, 2);
  measured.col(0) += VectorXd::LinSpaced(100, 0, 20);
  const KalmanTrack straight = kalman_smooth(model, standard_prior(4), measured);
  for (double& angle : measured.col(0)) angle = std::remainder(angle, turn);
  model.state_angles = model.measured_angles = {0};
  const KalmanTrack round = kalman_smooth(model, standard_prior(4), measured);
  MatrixXd expected = straight.means;
  for (double& angle : expected.col(0)) angle = std::remainder(angle, turn);
  // Only roundings of numbers up to 20 differ.
  EXPECT_LT(gap(round.means, expected), 1e-11);
  EXPECT_NEAR(round.log_likelihood, straight.log_likelihood, 1e-10);
}

TEST(Kalman, StaysPositiveDefiniteOverAMillionSteps) {
  // Sums of positions are measured, so a noise-free posterior is singular along no axis.
  for (const double variance : {1e-4, 0.0}) {
    LinearModel model = constant_velocity(0.1, variance);
    model.observation << 1, 0.3, 1, 0, 1, 0, -2, 0.1;
    KalmanFilter filter(model, standard_prior(4));
    MatrixXd settled;
    for (int t = 0; t < 1'000'000; ++t) {
      filter.predict();
      filter.update(Vector2d(t % 7, t % 3));
      if (t % 16 == 0) {
        ASSERT_TRUE(positive_definite(filter.estimate().covariance)) << t;
      }
      if (t == 10'000) settled = filter.estimate().covariance;
    }
    // Rounding errors do not build up.
    EXPECT_LT(gap(filter.estimate().covariance, settled), 1e-13);
  }
}

TEST(Kalman, RepeatingANoiseFreeMeasurementTeachesNothing) {
  std::mt19937_64 random(4);
  LinearModel model = random_model(random, 4, 2);
  model.observation_covariance.setZero();
  const Estimate prior = random_prior(random, 4);
  const Vector2d measured(0.7, -2);
  const KalmanTrack exact = dense_posterior(model, prior, measured.transpose());
  KalmanFilter filter(model, prior);
  EXPECT_NEAR(filter.update(measured).log_likelihood, exact.log_likelihood, dense_tolerance);
  for (int repeat = 0; repeat < 10; ++repeat) {
    EXPECT_EQ(filter.update(measured).outcome, UpdateOutcome::used);
  }
  // Each repeat leaks (2^-52 / 2^-40)² = 6e-8, times a few.
  EXPECT_LT(gap(filter.mean().transpose(), exact.means), 1e-5);
  EXPECT_LT(gap(filter.estimate().covariance, exact.covariances), 1e-5);
  EXPECT_TRUE(positive_definite(filter.estimate().covariance));
}

TEST(Kalman, RecoversAfterALongGap) {
  constexpr double dt = 1e7;
  const LinearModel model = constant_velocity(dt, 0.01);
  KalmanFilter filter(constant_velocity(1, 0.01), standard_prior(4));
  filter.set_transition(model.transition, model.transition_covariance);
  filter.predict();
  EXPECT_TRUE(positive_definite(filter.estimate().covariance));
  filter.update(Vector2d(5, 6));
  // The variance falls by 22 orders of magnitude, which P − KHP could not resolve.
  const Estimate& estimate = filter.estimate();
  EXPECT_TRUE(positive_definite(estimate.covariance));
  EXPECT_NEAR(estimate.mean[0], 5, 1e-12);
  EXPECT_NEAR(estimate.covariance(0, 0), 0.01, 1e-9);
  EXPECT_NEAR(estimate.covariance(1, 1), dt / 4, 1);
}

TEST(Kalman, KeepsAStateThatIsKnownExactly) {
  KalmanFilter filter({scalar(0.5), scalar(0), scalar(1), scalar(0)}, {scalar(0), scalar(0)});
  for (int t = 0; t < 2000; ++t) {
    filter.predict();
    ASSERT_EQ(filter.update(VectorXd::Zero(1)).outcome, UpdateOutcome::used);
  }
  EXPECT_EQ(filter.mean()[0], 0);
  EXPECT_TRUE(positive_definite(filter.estimate().covariance));
}

TEST(Kalman, ChangesSensorBetweenUpdates) {
  std::mt19937_64 random(5);
  LinearModel both = random_model(random, 3, 3);
  both.observation_covariance.row(0).tail(2).setZero();
  both.observation_covariance.col(0).tail(2).setZero();
  LinearModel first = both;
  first.observation = both.observation.topRows(1);
  first.observation_covariance = scalar(both.observation_covariance(0, 0));
  const VectorXd measured = normal_matrix(random, 3, 1);
  KalmanFilter filter(first, standard_prior(3), {.gate = 1e-9});
  filter.update(measured.head(1));
  filter.set_observation(both.observation.bottomRows(2),
                         both.observation_covariance.bottomRightCorner(2, 2));
  filter.update(measured.tail(2));
  const KalmanTrack exact = dense_posterior(both, standard_prior(3), measured.transpose());
  EXPECT_LT(gap(filter.mean().transpose(), exact.means), dense_tolerance);
  EXPECT_NEAR(filter.log_likelihood(), exact.log_likelihood, dense_tolerance);
}

TEST(Kalman, AStepAllocatesNothing) {
  std::mt19937_64 random(6);
  for (const int n : {4, 9}) {
    const std::int64_t at_start = allocations();
    const LinearModel model = random_model(random, n, 2);
    KalmanFilter filter(model, standard_prior(n), {.gate = 0.01});
    const std::int64_t before = allocations();
    ASSERT_GT(before, at_start);
    filter.set_transition(model.transition, model.transition_covariance);
    filter.set_observation(model.observation, model.observation_covariance);
    filter.predict();
    filter.predict(Vector2d(1, 2));
    filter.update(Vector2d(1, missing));
    (void)filter.estimate();
    EXPECT_EQ(allocations(), before);
  }
}

TEST(Kalman, NamesWhatIsWrong) {
  const auto with = [](const auto& change) {
    LinearModel model = constant_velocity(1, 1);
    change(model);
    return KalmanFilter(model, standard_prior(4));
  };
  EXPECT_REJECTED(KalmanFilter({}, {}), "the transition matrix has 0 rows");
  EXPECT_REJECTED(with([](auto& m) { m.transition.setZero(65, 65); }), "from 1 to 64");
  EXPECT_REJECTED(with([](auto& m) { m.observation.setZero(2, 3); }), "2 × 3, but must be 2 × 4");
  EXPECT_REJECTED(with([](auto& m) { m.transition(0) = missing; }), "not finite");
  EXPECT_REJECTED(with([](auto& m) { m.observation_covariance << 1, 2, 2, 1; }),
                  "the observation covariance is not symmetric and positive semi-definite");
  EXPECT_REJECTED(with([](auto& m) { m.observation_covariance << 1, 0, 0.5, 1; }), "not symmetric");
  EXPECT_REJECTED(with([](auto& m) { m.observation_covariance << 0, 1e-3, 1e-3, 1; }), "definite");
  EXPECT_REJECTED(with([](auto& m) { m.transition_covariance(0) = -1; }), "transition covariance");
  EXPECT_REJECTED(with([](auto& m) { m.state_angles = {4}; }), "angles include 4");
  EXPECT_REJECTED(with([](auto& m) { m.control = scalar(1); }), "the control matrix is 1 × 1");

  const LinearModel model = constant_velocity(1, 1);
  EXPECT_REJECTED(KalmanFilter(model, standard_prior(3)), "the prior's mean");
  EXPECT_REJECTED(KalmanFilter(model, standard_prior(4), {.gate = 13.8}), "such as 0.001");
  EXPECT_REJECTED(kalman_filter(model, standard_prior(4), MatrixXd::Zero(5, 3)), "has 3 entries");
  EXPECT_EQ(kalman_smooth(model, standard_prior(4), MatrixXd(0, 2)).means.rows(), 0);
  KalmanFilter filter(model, standard_prior(4));
  EXPECT_REJECTED(filter.update(VectorXd::Zero(3)), "the measurement has 3 entries, but needs 2");
  EXPECT_REJECTED(filter.predict(Vector2d(1, 1)), "the control is 2 × 1");
  filter.set_transition(1e200 * model.transition, model.transition_covariance);
  EXPECT_REJECTED(filter.predict(), "overflows");
  EXPECT_EQ(gap(filter.covariance_factor(), MatrixXd::Identity(4, 4)), 0);
}

}  // namespace
}  // namespace credent::test
