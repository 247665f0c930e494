// Filters whose covariance has settled, against full steps of the same model.

#include <cmath>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "credent/filter/smoother.hpp"
#include "host/filter/linear_model.hpp"
#include "host/filter/steady_steps.hpp"
#include "tests/filter/allocations.hpp"
#include "tests/filter/linear_examples.hpp"

namespace credent::test {
namespace {

using Eigen::MatrixXd;

/// A settled factor is off by 64 roundings, times the steps that these models take to forget.
constexpr double steady_tolerance = 1e-11;

KalmanTrack by_full_steps(const LinearModel& given, const Estimate& prior, const MatrixXd& measured,
                          const MatrixXd& controls, double gate, bool smooth) {
  FactoredModel model(given);
  const auto next = [&](const FactoredGaussian& belief, Eigen::Index t) {
    Linearisation outputs = model.transition.near(belief);
    outputs.mean += model.control.lazyProduct(controls.row(t).transpose());
    return outputs;
  };
  const Eigen::Index steps = measured.rows();
  const int n = model.states;
  KalmanTrack track{MatrixXd(steps, n), MatrixXd(n, steps * n)};
  FactoredGaussian belief = factored_prior(prior, n, model.transition.outputs.angles);
  std::vector<FactoredGaussian> beliefs;
  Innovation innovation;
  for (Eigen::Index t = 0; t < steps; ++t) {
    EXPECT_TRUE(t == 0 || predict_gaussian(next(belief, t - 1), belief));
    const std::vector<double> row(measured.row(t).begin(), measured.row(t).end());
    update_gaussian(model.observation.near(belief), row, Gate(gate, model.measured()), belief,
                    innovation);
    track.log_likelihood += innovation.log_likelihood;
    track.outcomes.push_back(innovation.outcome);
    beliefs.push_back(belief);
  }
  for (Eigen::Index t = steps - 1; t >= 0; --t) {
    if (smooth && t + 1 < steps) smooth_gaussian(next(beliefs[t], t), beliefs[t + 1], beliefs[t]);
    track.means.row(t) = beliefs[t].mean;
    covariance_of(beliefs[t].factor, track.covariances.middleCols(t * n, n));
  }
  return track;
}

TEST(SteadyCovariance, GivesWhatFullStepsDoAroundGapsAndOutliers) {
  std::mt19937_64 random(1);
  constexpr int steps = 700;
  constexpr double gate = 1e-100;
  for (const auto& [n, m] : {std::pair{1, 1}, {3, 2}, {4, 4}, {7, 3}, {17, 9}}) {
    SCOPED_TRACE(testing::Message() << n << " states, " << m << " measured");
    LinearModel model = random_model(random, n, m);
    model.transition *= 0.7;
    if (n == 3) model.state_angles = model.measured_angles = {1};
    const Estimate prior = random_prior(random, n);
    const MatrixXd controls = normal_matrix(random, steps, 2) / 2;
    MatrixXd measured = normal_matrix(random, steps, m);
    measured(250, m - 1) = missing;
    measured(450, 0) = 1e4;
    for (const bool smooth : {true, false}) {
      const KalmanTrack full = by_full_steps(model, prior, measured, controls, gate, smooth);
      const KalmanTrack track =
          (smooth ? kalman_smooth : kalman_filter)(model, prior, measured, {gate}, controls);
      EXPECT_EQ(track.outcomes, full.outcomes);
      EXPECT_EQ(track.outcomes[450], UpdateOutcome::gated);
      EXPECT_LT(gap(track.means, full.means), steady_tolerance);
      EXPECT_LT(gap(track.covariances, full.covariances), steady_tolerance);
      EXPECT_NEAR(track.log_likelihood, full.log_likelihood, steady_tolerance * steps);
    }

    const KalmanTrack track = kalman_filter(model, prior, measured, {gate}, controls);
    KalmanFilter filter(model, prior, {gate});
    const MatrixXd inputs = controls.transpose();
    const MatrixXd readings = measured.transpose();
    const auto before = allocations();
    for (int t = 0; t < steps; ++t) {
      if (t > 0) filter.predict(inputs.col(t - 1));
      filter.update(readings.col(t));
    }
    EXPECT_EQ(allocations(), before);
    EXPECT_LT(gap(filter.mean().transpose(), track.means.bottomRows(1)), steady_tolerance);
    EXPECT_NEAR(filter.log_likelihood(), track.log_likelihood, steady_tolerance * steps);
  }
}

TEST(SteadyCovariance, IsNoticed) {
  FactoredModel model(constant_velocity(0.5, 1));
  FactoredGaussian belief{Eigen::VectorXd::Zero(4), MatrixXd::Identity(4, 4)};
  SteadyPrediction predictions(4, 0);
  SteadyUpdate updates(4, 2, 0);
  Innovation innovation;
  for (int step = 0; step < 100; ++step) {
    ASSERT_TRUE(predictions.predict(model.transition.near(belief), belief));
    updates.update(model.observation.near(belief), std::vector{1.0, 2.0}, {}, belief, innovation);
    EXPECT_TRUE(step > 10 || !predictions.holds_at(belief.factor));
  }
  EXPECT_TRUE(predictions.holds_at(belief.factor));
  EXPECT_TRUE(updates.holds_at(predictions.result()));
}

TEST(SteadyCovariance, FollowsAChangeOfTheMatrices) {
  const Estimate prior{Eigen::VectorXd::Zero(4), MatrixXd::Identity(4, 4)};
  const LinearModel other = constant_velocity(2, 9);
  for (const bool transition : {false, true}) {
    LinearModel model = constant_velocity(0.5, 1);
    KalmanFilter filter(model, prior);
    const auto step = [](KalmanFilter& own) {
      own.predict();
      own.update(Eigen::Vector2d(1, 2));
    };
    for (int t = 0; t < 100; ++t) step(filter);
    if (transition) {
      filter.set_transition(model.transition = other.transition, model.transition_covariance);
    } else {
      model.observation_covariance = other.observation_covariance;
      filter.set_observation(model.observation, model.observation_covariance);
    }
    KalmanFilter fresh(model, filter.estimate());
    step(filter);
    step(fresh);
    EXPECT_LT(gap(filter.covariance_factor(), fresh.covariance_factor()), steady_tolerance);
  }
}

TEST(SteadyCovariance, FollowsTheValuesOfASystem) {
  // The term in x · v, which is zero, keeps the second system from ever settling.
  const auto run = [](const std::string& curve) {
    const System system = parse_system(
        "states: [x, v]\ncontrols: {u: 0, sharp: 1, none: 0}\nprior: {mean: 0, deviation: 1}\n"
        "transition: {equations: {x: x + v * dt" +
        curve +
        ", v: v + u}, noise: {variance: dt}}\n"
        "sensors: {a: {equations: {y: x}, noise: {deviation: 1 / sharp}},\n"
        "          b: {equations: {z: v}, noise: {deviation: 3}}}");
    const auto smoother = make_smoother(system, {.method = FilterMethod::ekf});
    std::vector<double> values(system.initial_values().begin(), system.initial_values().end());
    std::vector<Estimate> estimates;
    for (int t = 0; t < 9000; ++t) {
      values[dt_value] = t < 200 ? 1 : 0.5;
      values[system.inputs()[0].value] = std::sin(t);
      values[system.inputs()[1].value] = t < 400 ? 1 : 2;
      smoother->predict(values);
      smoother->update(0, std::vector{std::cos(t)}, values);
      if (t != 600) smoother->update(1, std::vector{0.0}, values);
      estimates.push_back(smoother->estimate());
    }
    for (const Estimate& estimate : smoother->smooth()) estimates.push_back(estimate);
    return estimates;
  };
  const std::vector<Estimate> steady = run("");
  const std::vector<Estimate> full = run(" + none * x * v");
  for (std::size_t t = 0; t < full.size(); ++t) {
    ASSERT_LT(gap(steady[t].mean, full[t].mean), steady_tolerance) << t;
    ASSERT_LT(gap(steady[t].covariance, full[t].covariance), steady_tolerance) << t;
  }
}

}  // namespace
}  // namespace credent::test
