#include "credent/filter/kalman_batch.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "tests/filter/allocations.hpp"
#include "tests/filter/linear_examples.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

using Eigen::MatrixXd;

class KalmanBatches : public OnDevice {};
CREDENT_ON_EVERY_DEVICE(KalmanBatches);

std::vector<Estimate> random_priors(std::mt19937_64& random, int count, int states) {
  std::vector<Estimate> priors(count);
  for (Estimate& prior : priors) prior = random_prior(random, states);
  return priors;
}

/// One filter's row as a matrix with a row for each step.
MatrixXd by_step(const MatrixXd& rows, int filter, int width) {
  return rows.row(filter).reshaped(width, rows.cols() / width).transpose();
}

// Single filters round without fused multiply-adds, and are themselves tested on closed forms.
constexpr double single_tolerance = 1e-9;

TEST_P(KalmanBatches, MatchSingleFiltersWithTheirOwnModelsAnglesAndGates) {
  std::mt19937_64 random(1);
  constexpr int count = 67;
  constexpr int steps = 18;  // more than one launch
  for (const auto& [n, m] : {std::pair{4, 2}, {5, 3}}) {
    std::vector<LinearModel> models(count);
    for (LinearModel& model : models) {
      model = random_model(random, n, m);
      model.state_angles = {1};
      model.measured_angles = {0};
    }
    const std::vector<Estimate> priors = random_priors(random, count, n);
    const MatrixXd measured = 2 * with_gaps(random, count, steps * m);
    const MatrixXd controls = normal_matrix(random, count, steps * 2);
    const KalmanOptions options{.gate = 0.01};
    KalmanBatch batch(context(), models, priors, options);
    const MatrixXd means = batch.run(measured, controls);
    const std::vector<Estimate> estimates = batch.estimates();
    EXPECT_GT(batch.rejected().sum(), count);
    for (const int i : {0, 1, 9, 63, 64, 66}) {
      const KalmanTrack single = kalman_filter(models[i], priors[i], by_step(measured, i, m),
                                               options, by_step(controls, i, 2));
      EXPECT_LT(gap(by_step(means, i, n), single.means), single_tolerance);
      EXPECT_LT(gap(estimates[i].covariance, single.covariance(steps - 1)), single_tolerance);
      EXPECT_NEAR(batch.log_likelihoods()[i], single.log_likelihood, single_tolerance);
      EXPECT_NEAR(batch.squared_distances()[i], single.squared_distances[steps - 1],
                  single_tolerance);
      EXPECT_EQ(batch.rejected()[i], std::ranges::count(single.outcomes, UpdateOutcome::gated));
    }
  }
}

TEST_P(KalmanBatches, StepByStepGivesTheBitsOfARunAtAnyThreadCount) {
  std::mt19937_64 random(2);
  const std::vector<LinearModel> model = {random_model(random, 3, 2)};
  const std::vector<Estimate> priors = random_priors(random, 256, 3);
  const MatrixXd taller = with_gaps(random, 300, 8);
  const auto measured = taller.topRows(256);
  const MatrixXd controls = normal_matrix(random, 256, 8);
  KalmanBatch whole(context(), model, priors);
  const MatrixXd means = whole.run(measured, controls);

  ContextOptions one_thread = options();
  one_thread.threads = 1;
  Context serial(one_thread);
  KalmanBatch stepped(serial, model, priors);
  for (Eigen::Index t = 0; t < 4; ++t) {
    const std::int64_t before = allocations();
    if (t > 0) stepped.predict(controls.middleCols(2 * t - 2, 2));
    stepped.update(measured.middleCols(2 * t, 2));
    EXPECT_EQ(allocations(), before);
    EXPECT_EQ(gap(stepped.means(), means.middleCols(3 * t, 3)), 0);
  }
  EXPECT_EQ(gap(stepped.log_likelihoods(), whole.log_likelihoods()), 0);
}

TEST_P(KalmanBatches, FarFromTheOriginAndWithoutNoiseLoseUnderAMillimetre) {
  std::mt19937_64 random(3);
  const MatrixXd measured = normal_matrix(random, 2, 40);
  const std::vector<LinearModel> models = {constant_velocity(0.1, 0.01), constant_velocity(0.1, 0)};
  std::vector<Estimate> priors = random_priors(random, 2, 4);
  KalmanBatch near(context(), models, priors);
  const MatrixXd expected = near.run(measured).rightCols(4);
  const Eigen::Vector4d shift(5e6, 0, 5e6, 0);
  for (Estimate& prior : priors) prior.mean += shift;
  KalmanBatch far(context(), models, priors);
  const MatrixXd found = far.run(measured.array() + 5e6).rightCols(4);
  EXPECT_LT(gap(found.rowwise() - shift.transpose(), expected), 1e-3);
  for (const Estimate& estimate : far.estimates()) {
    EXPECT_TRUE(positive_definite(estimate.covariance));
  }
}

TEST_P(KalmanBatches, ResetAndBadMeasurementsTouchOneFilterOnly) {
  std::mt19937_64 random(4);
  const Estimate prior = random_prior(random, 4);
  KalmanBatch batch(context(), {constant_velocity(1, 1)}, {prior, prior, prior});
  MatrixXd measured = MatrixXd::Ones(3, 2);
  measured(0, 1) = INFINITY;
  batch.update(measured);
  batch.reset(1, prior);
  EXPECT_THAT(batch.rejected(), testing::ElementsAre(1, 0, 0));
  EXPECT_THAT(batch.log_likelihoods(), testing::ElementsAre(0, 0, testing::Lt(0)));
  const std::vector<Estimate> estimates = batch.estimates();
  for (const int i : {0, 1}) {
    EXPECT_EQ(gap(estimates[i].mean, prior.mean), 0);
    EXPECT_LT(gap(estimates[i].covariance, prior.covariance), 1e-14);
  }
}

TEST(KalmanBatch, NamesWhatIsWrong) {
  std::mt19937_64 random(5);
  Context cpu({.device = DeviceChoice::cpu});
  const LinearModel model = constant_velocity(1, 1);
  const Estimate prior = random_prior(random, 4);
  EXPECT_REJECTED(KalmanBatch(cpu, {model}, {}), "at least one prior");
  EXPECT_REJECTED(KalmanBatch(cpu, {model, model}, {prior}), "one model or as many");
  EXPECT_REJECTED(KalmanBatch(cpu, {model}, {prior, {}}), "filter 1: the prior's mean");
  EXPECT_REJECTED(KalmanBatch(cpu, {model, random_model(random, 4, 1)}, {prior, prior}),
                  "model 1: its sizes or angles differ");
  EXPECT_REJECTED(KalmanBatch(cpu, {random_model(random, 17, 1)}, {prior}), "up to 16 states");
  KalmanBatch batch(cpu, {model}, {prior});
  EXPECT_REJECTED(batch.update(MatrixXd::Zero(2, 2)), "is 2 × 2, but must be 1 × 2");
  EXPECT_REJECTED(batch.run(MatrixXd::Zero(1, 5)), "is 1 × 5, but must be 1 × 6");
  EXPECT_REJECTED(batch.predict(MatrixXd::Zero(1, 1)), "the array of controls");
  EXPECT_REJECTED(batch.reset(1, prior), "no filter 1");
}

}  // namespace
}  // namespace credent::test
