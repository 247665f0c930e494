// The Kalman, extended and unscented filters and their smoothers on system files.

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <numbers>
#include <string>
#include <vector>

#include "credent/filter/smoother.hpp"
#include "credent/io/table.hpp"
#include "tests/filter/allocations.hpp"
#include "tests/filter/linear_examples.hpp"
#include "tests/io/scratch.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

using Eigen::MatrixXd;
using std::numbers::pi;
using Values = std::vector<double>;

Context& host_context() {
  static Context context({.device = DeviceChoice::cpu, .threads = 1});
  return context;
}

Values values_of(const System& system) {
  return {system.initial_values().begin(), system.initial_values().end()};
}

/// One step of the system's `dt` between rows, which its first sensor reads.
void feed(Filter& filter, const System& system, const MatrixXd& rows) {
  const Values values = values_of(system);
  for (Eigen::Index t = 0; t < rows.rows(); ++t) {
    if (t > 0) filter.predict(values);
    filter.update(0, Values(rows.row(t).begin(), rows.row(t).end()), values);
  }
}

std::unique_ptr<Smoother> fed(const System& system, FilterMethod method, const MatrixXd& rows) {
  auto smoother = make_smoother(system, {.method = method});
  feed(*smoother, system, rows);
  return smoother;
}

System moving_point(double variance) {
  return parse_system(fmt::format(R"(
states: [x, vx, y, vy]
dt: 0.5
prior: {{mean: 0, deviation: 1}}
transition:
  equations: {{x: x + vx * dt, y: y + vy * dt}}
  noise:
    covariance: [[dt^3/3, dt^2/2, 0, 0], [dt^2/2, dt, 0, 0], [0, 0, dt^3/3, dt^2/2], [0, 0, dt^2/2, dt]]
sensors:
  position: {{equations: {{a: x, b: y}}, noise: {{variance: {}}}}}
)",
                                  variance));
}

/// One state that starts as N(1, 0.25).
System one_state(const std::string& transition,
                 const std::string& sensor = "equations: {y: x}, noise: {deviation: 1}") {
  return parse_system(fmt::format(
      "states: [x]\nprior: {{mean: 1, deviation: 0.5}}\ntransition: {{{}}}\nsensors: {{s: {{{}}}}}",
      transition, sensor));
}

Estimate predicted(const System& system, const FilterOptions& options) {
  const auto filter = make_filter(host_context(), system, options);
  filter->predict(values_of(system));
  return filter->estimate();
}

class GaussianFilters : public testing::TestWithParam<FilterMethod> {};
class NonlinearFilters : public testing::TestWithParam<FilterMethod> {};

std::string method_name(const testing::TestParamInfo<FilterMethod>& info) {
  if (info.param == FilterMethod::kalman) return "Kalman";
  return info.param == FilterMethod::ekf ? "Ekf" : "Ukf";
}
INSTANTIATE_TEST_SUITE_P(, GaussianFilters,
                         testing::Values(FilterMethod::kalman, FilterMethod::ekf,
                                         FilterMethod::ukf),
                         method_name);
INSTANTIATE_TEST_SUITE_P(, NonlinearFilters, testing::Values(FilterMethod::ekf, FilterMethod::ukf),
                         method_name);

// The values are those of statsmodels, and each tolerance covers their last digit.
TEST_P(GaussianFilters, ReproduceTheNileSeries) {
  const char* folder = std::getenv("CREDENT_DATA");
  const std::string path = std::string(folder != nullptr ? folder : "") + "/filter/series/nile.csv";
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "CREDENT_DATA has no nile.csv";
  MatrixXd volume = read_table(host_context(), {path}).values.col(1);
  const auto nile = [](double prior_variance) {
    return parse_system(fmt::format(R"(
states: [level]
prior: {{mean: 0, variance: {}}}
transition: {{equations: {{level: level}}, noise: {{variance: 1469.1}}}}
sensors: {{gauge: {{equations: {{volume: level}}, noise: {{variance: 15099}}}}}}
)",
                                    prior_variance));
  };
  const auto whole = fed(nile(1e7), GetParam(), volume);
  EXPECT_NEAR(whole->log_likelihood(), -641.5855784594, 1e-9);
  EXPECT_NEAR(whole->estimate().mean[0], 798.3702926, 1e-7);
  EXPECT_NEAR(whole->estimate().covariance(0, 0), 4032.1579418, 1e-7);
  EXPECT_NEAR(whole->smooth().front().mean[0], 1111.2202576, 1e-7);

  const double first = fed(nile(1e18), GetParam(), volume.topRows(1))->log_likelihood();
  EXPECT_NEAR(fed(nile(1e18), GetParam(), volume)->log_likelihood() - first, -632.5456251157, 1e-8);

  volume.middleRows(20, 20).setConstant(missing);
  volume.middleRows(60, 20).setConstant(missing);
  EXPECT_NEAR(fed(nile(1e7), GetParam(), volume)->log_likelihood(), -389.6269775256, 1e-9);
}

TEST_P(GaussianFilters, SmoothALinearSystemExactly) {
  std::mt19937_64 random(1);
  const MatrixXd rows = with_gaps(random, 10, 2);
  for (const double variance : {0.3, 0.0}) {
    const KalmanTrack exact =
        dense_posterior(constant_velocity(0.5, variance),
                        {Eigen::VectorXd::Zero(4), MatrixXd::Identity(4, 4)}, rows);
    const auto smoother = fed(moving_point(variance), GetParam(), rows);
    const std::vector<Estimate> found = smoother->smooth();
    ASSERT_EQ(std::ssize(found), rows.rows());
    // The dense reference has a condition number below 1e5.
    EXPECT_NEAR(smoother->log_likelihood(), exact.log_likelihood, 1e-9);
    for (int t = 0; t < rows.rows(); ++t) {
      EXPECT_LT(gap(found[t].mean.transpose(), exact.means.row(t)), 1e-9);
      EXPECT_LT(gap(found[t].covariance, exact.covariance(t)), 1e-9);
      EXPECT_TRUE(positive_definite(found[t].covariance));
    }
  }
}

TEST_P(GaussianFilters, StayPositiveDefiniteOverAMillionNoiseFreeStepsAndAGap) {
  const System system = moving_point(0);
  const auto filter = make_filter(host_context(), system, {.method = GetParam()});
  Values values = values_of(system);
  for (int t = 0; t < 1'000'000; ++t) {
    const bool after_gap = t % 100'000 == 50'000;
    values[dt_value] = after_gap ? 1e7 : 0.5;
    filter->predict(values);
    const double measured[] = {100.0 + t % 7, 0};
    ASSERT_EQ(filter->update(0, measured, values).outcome, UpdateOutcome::used) << t;
    if (t % 100 < 2) {
      ASSERT_TRUE(positive_definite(filter->estimate().covariance)) << t;
    }
  }
  // The steady state of exact positions is dt / √12.
  EXPECT_NEAR(filter->estimate().covariance(1, 1), 0.5 / std::sqrt(12), 1e-12);
}

TEST_P(GaussianFilters, KeepAHeadingThatIsUncertainByManyTurns) {
  const System system = parse_system(R"(
states: [heading, rate]
angles: [heading, compass]
prior: {mean: [3.1, 1], deviation: [0.1, 20]}
transition: {equations: {heading: heading + rate}}
sensors: {s: {equations: {compass: heading}, noise: {deviation: 0.1}}}
)");
  const Estimate next = predicted(system, {.method = GetParam()});
  EXPECT_NEAR(next.mean[0], 4.1 - 2 * pi, 1e-12);
  EXPECT_LT(gap(next.covariance, MatrixXd{{400.01, 400}, {400, 400}}), 1e-10);

  const auto filter = fed(system, GetParam(), MatrixXd{{-3.0}});
  EXPECT_NEAR(filter->estimate().mean[0], 0.05 - pi, 1e-12);
  // The heading's variance is now 0.005.
  EXPECT_NEAR(filter->log_density(Values{pi - 0.05, missing}), -1 - std::log(0.01 * pi) / 2, 1e-12);
}

TEST_P(GaussianFilters, TakeOtherNoiseByItsMoments) {
  const auto after = [](const std::string& noise) {
    return predicted(one_state("equations: {x: x}, noise: " + noise), {.method = GetParam()});
  };
  EXPECT_NEAR(after("{lower: 0, upper: 6}").mean[0], 4, 1e-14);
  EXPECT_NEAR(after("{lower: 0, upper: 6}").covariance(0, 0), 3.25, 1e-14);
  EXPECT_NEAR(after("{deviation: 1, degrees: 4}").covariance(0, 0), 2.25, 1e-14);
  const Estimate mixed =
      after("{mixture: [{weight: 1, mean: 0, deviation: 1}, {weight: 1, mean: 4, deviation: 1}]}");
  EXPECT_NEAR(mixed.mean[0], 3, 1e-14);
  EXPECT_NEAR(mixed.covariance(0, 0), 5.25, 1e-14);
}

TEST_P(GaussianFilters, GoOnFromACopyAndAllocateNothing) {
  const System system = moving_point(1);
  const Values values = values_of(system);
  const auto filter = make_filter(host_context(), system, {.method = GetParam(), .gate = 1e-3});
  const auto copy = filter->clone();
  const double near[] = {1, missing};
  const double far[] = {50, 0};
  const double state[] = {0, 0, 0, missing};
  const std::int64_t before = allocations();
  filter->predict(values);
  copy->assign(*filter);
  EXPECT_EQ(filter->update(0, far, values).outcome, UpdateOutcome::gated);
  for (Filter* each : {filter.get(), copy.get()}) each->update(0, near, values);
  EXPECT_EQ(copy->log_density(state), filter->log_density(state));
  EXPECT_EQ(copy->estimate().covariance, filter->estimate().covariance);
  EXPECT_EQ(allocations(), before);
  EXPECT_LT(copy->log_likelihood(), 0);
  EXPECT_EQ(copy->log_likelihood(), filter->log_likelihood());
}

/// A robot on a circle, which reads range and bearing of two posts. Everything is turned by `turn`
/// and then moved by `shift`.
std::vector<Estimate> circling(FilterMethod method, double turn, double shift) {
  const System system = parse_system(fmt::format(R"(
states: [x, y, heading]
angles: [heading, b1, b2]
parameters: {{turn: {}, shift: {}, ax: shift + 3 * cos(turn), ay: shift + 3 * sin(turn)}}
prior: {{mean: [shift, shift, turn], deviation: [0, 0, 0.2]}}
transition:
  equations: {{x: x + 0.2 * cos(heading), y: y + 0.2 * sin(heading), heading: heading + 0.1}}
  noise: {{deviation: [0.02, 0.02, 0.01]}}
sensors:
  camera:
    equations:
      r1: hypot(ax - x, ay - y)
      b1: atan2(ay - y, ax - x) - heading
      b2: atan2(2 * shift - ay - y, 2 * shift - ax - x) - heading
    noise: {{deviation: [0.05, 0.02, 0.02]}}
)",
                                                 turn, shift));
  std::mt19937_64 random(2);
  MatrixXd rows = 0.02 * normal_matrix(random, 130, 3);
  MatrixXd truth = MatrixXd::Zero(131, 3);
  for (int t = 0; t < rows.rows(); ++t) {
    const double x = truth(t, 0);
    const double y = truth(t, 1);
    rows(t, 0) += std::hypot(3 - x, y);
    rows(t, 1) = std::remainder(rows(t, 1) + std::atan2(-y, 3 - x) - 0.1 * t, 2 * pi);
    rows(t, 2) = std::remainder(rows(t, 2) + std::atan2(-y, -3 - x) - 0.1 * t, 2 * pi);
    truth.row(t + 1) << x + 0.2 * std::cos(0.1 * t), y + 0.2 * std::sin(0.1 * t), 0.1 * (t + 1);
  }
  std::vector<Estimate> track = fed(system, method, rows)->smooth();
  for (int t = 0; t < rows.rows(); ++t) {
    Eigen::VectorXd& mean = track[t].mean;
    EXPECT_LE(std::abs(mean[2]), pi);
    const double x = mean[0] - shift;
    const double y = mean[1] - shift;
    mean << std::cos(turn) * x + std::sin(turn) * y, std::cos(turn) * y - std::sin(turn) * x,
        0.1 * t + std::remainder(mean[2] - turn - 0.1 * t, 2 * pi);
    // Deviations stay below 0.04.
    EXPECT_LT(gap(mean.transpose(), truth.row(t)), 0.1) << t;
  }
  return track;
}

TEST_P(NonlinearFilters, AreUnmovedByAHalfTurnAndByAShiftOfFiveThousandKilometres) {
  const std::vector<Estimate> plain = circling(GetParam(), 0, 0);
  const std::vector<Estimate> turned = circling(GetParam(), pi, 0);
  const std::vector<Estimate> shifted = circling(GetParam(), 0, 5e6);
  for (std::size_t t = 0; t < plain.size(); ++t) {
    EXPECT_LT(gap(turned[t].mean, plain[t].mean), 1e-10);
    // float64 resolves 1e-9 m there.
    EXPECT_LT(gap(shifted[t].mean, plain[t].mean), 1e-7);
  }
}

TEST_P(NonlinearFilters, SurviveAnUndefinedSensorAndNameAnUndefinedTransition) {
  const System system = one_state("equations: {x: log(-x)}",
                                  "equations: {a: sqrt(-x), b: x}, noise: {deviation: 0.5}");
  const auto filter = make_smoother(system, {.method = GetParam()});
  const Values values = values_of(system);
  EXPECT_EQ(filter->update(0, Values{1, 2}, values).outcome, UpdateOutcome::unexplained);
  EXPECT_REJECTED(filter->predict(values), "not finite near the state (1)");
  EXPECT_EQ(filter->update(0, Values{missing, 2}, values).outcome, UpdateOutcome::used);
  ASSERT_EQ(filter->smooth().size(), 1);
  EXPECT_NEAR(filter->estimate().mean[0], 1.5, 1e-14);
}

TEST(Ekf, FollowsTheTangentAndTakesTheNoiseAtTheMean) {
  const Estimate next = predicted(one_state("equations: {x: x^2}, noise: {deviation: 3 * x}"),
                                  {.method = FilterMethod::ekf});
  EXPECT_DOUBLE_EQ(next.mean[0], 1);
  EXPECT_DOUBLE_EQ(next.covariance(0, 0), 4 * 0.25 + 9);
}

TEST(Ukf, GivesTheExactMomentsOfASquareAndAveragesTheNoise) {
  const Estimate next = predicted(one_state("equations: {x: x^2}, noise: {deviation: 3 * x}"),
                                  {.method = FilterMethod::ukf});
  EXPECT_DOUBLE_EQ(next.mean[0], 1.25);
  EXPECT_NEAR(next.covariance(0, 0), 4 * 0.25 + 2 * 0.25 * 0.25 + 9 * 1.25, 1e-14);
}

TEST(Ukf, EqualsTheWeightedSumsOfItsSigmaPoints) {
  const System system = parse_system(R"(
states: [a, b]
prior: {mean: [1, 2], factor: [[0.5, 0], [0.3, 0.4]]}
transition: {equations: {a: a * b, b: sin(a) + exp(b)}}
)");
  for (const auto& [alpha, beta, kappa] : {SigmaPoints{}, {0.1, 2, 1}, {1, 0, 0}, {0.5, 0, 3}}) {
    const double squared_reach = alpha * alpha * (2 + kappa);
    MatrixXd points =
        std::sqrt(squared_reach) * MatrixXd{{0, .5, 0, -.5, 0}, {0, .3, .4, -.3, -.4}};
    Eigen::VectorXd weights = Eigen::VectorXd::Constant(5, 0.5 / squared_reach);
    weights[0] = 1 - 2 / squared_reach;
    for (auto point : points.colwise()) {
      const double a = 1 + point[0];
      const double b = 2 + point[1];
      point << a * b, std::sin(a) + std::exp(b);
    }
    const Eigen::VectorXd mean = points.lazyProduct(weights);
    points.colwise() -= mean;
    weights[0] += 1 - alpha * alpha + beta;
    const Estimate next =
        predicted(system, {.method = FilterMethod::ukf, .sigma_points = {alpha, beta, kappa}});
    // Weights reach 66, and the points 12.
    EXPECT_LT(gap(next.mean, mean), 1e-12);
    EXPECT_LT(gap(next.covariance, (points * weights.asDiagonal()).lazyProduct(points.transpose())),
              1e-11);
  }
}

TEST(Ukf, DrawsInPointsThatLeaveTheDomain) {
  const Estimate next =
      predicted(one_state("equations: {x: sqrt(x - 0.6)}"), {.method = FilterMethod::ukf});
  // With α = ½, the points are 1 ± 0.25 and have the weight 2.
  EXPECT_NEAR(next.mean[0], 2 * std::sqrt(0.65) + 2 * std::sqrt(0.15) - 3 * std::sqrt(0.4), 1e-14);
}

class LearnedTransition : public InScratchFolder {};

TEST_F(LearnedTransition, OfOneComponentIsLinearAndKnowsItsRange) {
  // The next state is 2 + x with variance 1, learned on x ~ N(0, 4).
  save("step.json", R"({"format": "credent-model", "version": 1, "columns": ["x", "next"],
      "given": ["x"], "weights": [1], "means": [[0, 2]], "covariances": [[[4, 4], [4, 5]]]})");
  const System system = one_state("model: step.json");
  for (const FilterMethod method : {FilterMethod::kalman, FilterMethod::ekf, FilterMethod::ukf}) {
    const auto filter = fed(system, method, MatrixXd::Constant(6, 1, missing));
    EXPECT_NEAR(filter->estimate().mean[0], 11, 1e-13);
    EXPECT_NEAR(filter->estimate().covariance(0, 0), 5.25, 1e-13);
    // The steps from 7 and 9 start beyond three deviations.
    EXPECT_EQ(filter->steps_outside_training(), 2);
  }
}

TEST(Smoother, ClonesShareTheirPastAndALongOneIsFreed) {
  const System system = one_state("equations: {x: x}");
  const auto smoother = fed(system, FilterMethod::kalman, MatrixXd::Ones(200'000, 1));
  const auto saved = smoother->clone();
  feed(*smoother, system, MatrixXd::Constant(3, 1, 1e6));
  smoother->assign(*saved);
  EXPECT_EQ(smoother->predictions(), 199'999);
  EXPECT_EQ(smoother->smooth().front().mean[0], 1);
}

TEST(GaussianFilter, NamesWhatIsWrong) {
  const FilterOptions kalman{.method = FilterMethod::kalman};
  const std::string stay = "equations: {x: x}";
  EXPECT_REJECTED(predicted(one_state("equations: {x: x^2}"), kalman),
                  "the transition is not linear in the state; use ekf, ukf, mixture or particle");
  EXPECT_REJECTED(predicted(one_state(stay, "equations: {y: 0}, noise: {deviation: x}"), kalman),
                  "the noise of sensor \"s\" depends on the state");
  const System system = one_state(stay);
  EXPECT_REJECTED(make_smoother(system, {.method = FilterMethod::particle}), "kalman, ekf or ukf");
  EXPECT_REJECTED(make_smoother(system, {.gate = 1}), "the gate is 1");
  EXPECT_REJECTED(make_smoother(system, {.method = FilterMethod::ukf, .sigma_points = {0}}),
                  "alpha 0");
  const auto filter = make_smoother(system);
  EXPECT_REJECTED(filter->update(1, Values{1}, values_of(system)), "no sensor 1");
  EXPECT_REJECTED(filter->update(0, Values{1, 2}, values_of(system)), "has 2 entries, but needs 1");
  EXPECT_REJECTED(filter->predict({}), "the array of values has 0 entries");
  EXPECT_REJECTED(filter->assign(*make_smoother(one_state(stay))), "a relative by clone");
}

}  // namespace
}  // namespace credent::test
