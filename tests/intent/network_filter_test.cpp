#include "credent/intent/network_filter.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "credent/intent/network_smoother.hpp"
#include "tests/filter/allocations.hpp"
#include "tests/intent/random_dynamic.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

constexpr double hidden = std::numeric_limits<double>::quiet_NaN();
/// Both sides are exact, and sum a few hundred terms in different orders.
constexpr double exact_to = 1e-10;

NodeDensity normal(double mean, double variance, Eigen::MatrixXd gain = {}) {
  return {GaussianMixture(Eigen::VectorXd::Ones(1), Eigen::MatrixXd::Constant(1, 1, mean),
                          {Eigen::MatrixXd::Constant(1, 1, variance)}),
          std::move(gain)};
}

/// Starts in the first of three states and moves on by at most one. They read 0, 1 and 1000.
Network left_to_right() {
  NetworkBuilder builder;
  builder.add_discrete("stage", {"first", "second", "third"}, {{0, true}},
                       {0.5, 0.5, 0, 0, 0.5, 0.5, 0, 0, 1}, {1, 0, 0});
  builder.add_continuous("reading", 1, {{0}}, {normal(0, 1), normal(1, 1), normal(1000, 1)});
  builder.add_discrete("lamp", {"off", "on"}, {{0}}, {1, 0, 1, 0, 0, 1});
  return builder.build();
}

class Dynamic : public testing::TestWithParam<DynamicForm> {
 protected:
  Context context_{{.device = DeviceChoice::cpu}};
};
INSTANTIATE_TEST_SUITE_P(, Dynamic,
                         testing::Values(DynamicForm::chain, DynamicForm::hybrid,
                                         DynamicForm::autoregressive));

TEST_P(Dynamic, FilterMatchesTheUnrolledNetwork) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const Network network = random_dynamic(seed, GetParam());
    const Sequence rows = random_rows(network, 5, seed);
    const std::vector<int> watch = {2, 1, seed % 2 == 0 ? 0 : network.node("near 3")};
    NetworkFilter filter(context_, network, {.watch = watch});
    for (int t = 0; t < rows.rows(); ++t) {
      filter.step(row_of(rows, t));
      Inference whole = unrolled(network, rows.topRows(t + 1), t + 1);
      EXPECT_NEAR(filter.belief().log_likelihood, whole.run().log_evidence, exact_to);
      for (const int node : watch) {
        EXPECT_LT(distance(filter.probabilities(node), whole.marginal(t * network.size() + node)),
                  exact_to);
      }
    }
    EXPECT_FALSE(filter.belief().approximate);
  }
}

TEST_P(Dynamic, PredictionMatchesTheUnrolledNetwork) {
  for (int seed = 0; seed < 6; ++seed) {
    const Network network = random_dynamic(seed, GetParam());
    const Sequence rows = random_rows(network, 6, seed);
    NetworkFilter filter(context_, network);
    for (int t = 0; t < 2; ++t) filter.step(row_of(rows, t));
    Inference whole = unrolled(network, rows, 2);
    whole.run();
    for (int ahead = 0; ahead <= 4; ++ahead) {
      EXPECT_LT(distance(filter.predict(ahead).marginals,
                         whole.marginal((1 + ahead) * network.size() + 1)),
                exact_to);
    }
  }
}

TEST_P(Dynamic, SmootherMatchesTheUnrolledNetwork) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const Network network = random_dynamic(seed, GetParam());
    const Sequence rows = random_rows(network, 6, seed);
    Inference whole = unrolled(network, rows, 6);
    const double log_likelihood = whole.run().log_evidence;
    NetworkSmoother smoother(context_, network);
    const SequenceBeliefs smoothed = smoother.smooth(rows);
    EXPECT_NEAR(smoothed.log_likelihood, log_likelihood, exact_to);
    int visits = 0;
    const auto compare = [&](std::int64_t t, const SlicePosterior& posterior) {
      const auto first = static_cast<int>(t * network.size());
      EXPECT_LT(distance(row_of(smoothed.probabilities, t), whole.marginal(first + 1)), exact_to);
      for (const int node : {0, 1, 2, network.node("near 3")}) {
        std::vector<double> own(network.table(node, t == 0).size());
        std::vector<double> expected = own;
        posterior.family(node, own);
        whole.family(first + node, expected);
        EXPECT_LT(distance(own, expected), exact_to);
      }
      ++visits;
    };
    EXPECT_NEAR(smoother.visit(rows, compare), log_likelihood, exact_to);
    EXPECT_EQ(visits, 6);
  }
}

TEST_P(Dynamic, MostLikelySequenceBeatsEveryOther) {
  for (int seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    const Network network = random_dynamic(seed, GetParam());
    const Sequence rows = random_rows(network, 3, seed);
    const StatePath path = NetworkSmoother(context_, network).most_likely(rows);
    Inference whole = unrolled(network, rows, 3);
    const int states = network.domain(0).size() * 3 * 2;
    double best = -std::numeric_limits<double>::infinity();
    Eigen::MatrixXi best_path;
    for (int number = 0; number < states * states * states; ++number) {
      Eigen::MatrixXi tried(3, 3);
      for (int i = 0, rest = number; i < 9; rest /= network.domain(i++ % 3).size()) {
        std::vector<double> only(network.domain(i % 3).size());
        only[tried(i / 3, i % 3) = rest % static_cast<int>(only.size())] = 1;
        if (i % 3 == 1 && !std::isnan(rows(i / 3, rows.cols() - 5))) {
          const int state = tried(i / 3, 1);
          only[state] =
              rows(i / 3, rows.cols() - 5 + state) / network.settings().classifiers[0].prior[state];
        }
        whole.weigh(i / 3 * network.size() + i % 3, only);
      }
      const double score = whole.collect();
      if (score > best) best_path = tried;
      best = std::max(best, score);
    }
    EXPECT_NEAR(path.log_probability, best, exact_to);
    EXPECT_EQ(path.states, best_path);
  }
}

TEST_P(Dynamic, AGapEqualsSlicesWithoutMeasurements) {
  const Network network = random_dynamic(3, GetParam());
  const std::vector<int> times = {0, 1, 4, 6};
  const std::vector<double> slices = {1, 1, 3, 2};
  const Sequence sparse = random_rows(network, 7, 1)(times, Eigen::all);
  Sequence full = Sequence::Constant(7, sparse.cols(), hidden);
  full(times, Eigen::all) = sparse;
  NetworkSmoother smoother(context_, network);
  const SequenceBeliefs jumped = smoother.smooth(sparse, slices);
  const SequenceBeliefs stepped = smoother.smooth(full);
  EXPECT_NEAR(jumped.log_likelihood, stepped.log_likelihood, exact_to);
  EXPECT_TRUE(jumped.probabilities.isApprox(stepped.probabilities(times, Eigen::all), exact_to));
  // The path leaves the slices between open, so fixing it costs what its probability says.
  const StatePath path = smoother.most_likely(sparse, slices);
  full(times, Eigen::seqN(0, 3)) = path.states.cast<double>();
  if (!path.approximate) {
    EXPECT_NEAR(path.log_probability, smoother.filter(full).log_likelihood, exact_to);
  }
}

TEST_P(Dynamic, AStepAllocatesNothing) {
  const Network network = random_dynamic(1, GetParam());
  const Sequence rows = random_rows(network, 20, 1);
  NetworkFilter filter(context_, network);
  const std::int64_t before = allocations();
  for (int t = 0; t < rows.rows(); ++t) filter.step(row_of(rows, t));
  if (GetParam() == DynamicForm::chain) filter.predict(1'000'000);
  EXPECT_EQ(allocations(), before);
}

class SensorTrees : public OnDevice {};
CREDENT_ON_EVERY_DEVICE(SensorTrees);

/// Compares the filter, with its trees on the context's device, and the smoother to one slice's
/// engine on the unrolled network.
void expect_unrolled_results(Context& context, const Network& network, const Sequence& rows) {
  const NetworkFilterOptions options{.watch = {0}, .device_nodes = 0};
  NetworkFilter filter(context, network, options);
  for (int t = 0; t < rows.rows(); ++t) filter.step(row_of(rows, t));
  Inference whole = unrolled(network, rows, static_cast<int>(rows.rows()));
  const double log_likelihood = whole.run().log_evidence;
  EXPECT_NEAR(filter.belief().log_likelihood, log_likelihood, exact_to);
  const auto last = static_cast<int>((rows.rows() - 1) * network.size());
  EXPECT_LT(distance(filter.probabilities(0), whole.marginal(last)), exact_to);
  EXPECT_NEAR(NetworkSmoother(context, network, options).smooth(rows).log_likelihood,
              log_likelihood, exact_to);
}

TEST_P(SensorTrees, MatchTheUnrolledNetwork) {
  const Network network = random_dynamic(2, DynamicForm::hybrid);
  expect_unrolled_results(context(), network, random_rows(network, 3, 2));
}

TEST_P(SensorTrees, MatchItWithActionsWrittenAsFullTables) {
  NetworkBuilder builder;
  builder.add_discrete("goal", {"a", "b", "c", "d", "e"}, {{0, true}}, std::vector(25, 0.2),
                       {0.1, 0.1, 0.2, 0.2, 0.4});
  const std::vector<std::vector<double>> tables = {
      {0.9, 0.1, 0.9, 0.1, 0.3, 0.7, 0.9, 0.1, 0.9, 0.1},
      {0.2, 0.8, 1, 0, 1, 0, 0.2, 0.8, 1, 0},
      {0.9, 0.1, 0.5, 0.5, 0.3, 0.7, 0.9, 0.1, 0.9, 0.1}};
  for (int i = 0; i < 3; ++i) {
    builder.add_discrete("take " + std::to_string(i), {"no", "yes"}, {{0}}, tables[i]);
    builder.add_continuous("near " + std::to_string(i), 1, {{2 * i + 1}},
                           {normal(0, 1), normal(2, 0.5)});
  }
  const Sequence rows{{hidden, hidden, 1.9, 1, 0.2, hidden, -1},
                      {hidden, 0, hidden, hidden, 2.5, hidden, 1}};
  expect_unrolled_results(context(), builder.build(), rows);
}

TEST(NetworkFilter, AnOutlierThatSuitsAnUnreachableStateKeepsTheOthersApart) {
  Context context;
  const Sequence rows{{hidden, 0, hidden}, {hidden, 1000, hidden}};
  NetworkFilter filter(context, left_to_right());
  filter.step(row_of(rows, 0));
  const double expected = std::log(0.5 / std::sqrt(2 * std::numbers::pi)) - 999.0 * 999 / 2;
  EXPECT_NEAR(filter.step(row_of(rows, 1)), expected, 1e-8);
  EXPECT_NEAR(filter.probabilities(0)[1], 1, 1e-12);
  const SequenceBeliefs smoothed = NetworkSmoother(context, left_to_right()).smooth(rows);
  EXPECT_NEAR(smoothed.log_likelihood, filter.belief().log_likelihood, 1e-8);
  EXPECT_NEAR(smoothed.probabilities(1, 1), 1, 1e-12);
}

TEST(NetworkFilter, NamesTheNodeOfABadValueAndKeepsItsBelief) {
  Context context;
  NetworkFilter filter(context, left_to_right());
  filter.step({});
  const std::vector<double> before = filter.belief().joint;
  const double infinity = std::numeric_limits<double>::infinity();
  EXPECT_REJECTED(filter.step(std::vector{hidden, 0.0, 1.0}), "\"lamp\"");
  EXPECT_REJECTED(filter.step(std::vector{hidden, 0.0, 2.0}), "\"lamp\"");
  EXPECT_REJECTED(filter.step(std::vector{hidden, 0.0, 0.5}), "\"lamp\"");
  EXPECT_REJECTED(filter.step(std::vector{hidden, infinity, 0.0}), "\"reading\"");
  EXPECT_REJECTED(filter.step(std::vector{2.0, 0.0, 0.0}), "\"stage\"");
  EXPECT_REJECTED(filter.step(std::vector{0.0}), "has 1 cells");
  EXPECT_REJECTED(filter.step({}, 1.5), "whole number");
  EXPECT_EQ(filter.belief().joint, before);
  const Sequence rows{{hidden, 0, 0}, {hidden, 0, 1}};
  EXPECT_REJECTED(NetworkSmoother(context, left_to_right()).smooth(rows), "row 2: ");
}

TEST(NetworkFilter, GivesTheTransitionMatrix) {
  Context context;
  const Eigen::Matrix3d expected{{0.5, 0.5, 0}, {0, 0.5, 0.5}, {0, 0, 1}};
  EXPECT_TRUE(NetworkFilter(context, left_to_right()).transition_matrix().isApprox(expected));
}

/// A level whose noise depends on a sticky mode, measured with noise.
Network switching_level(double rough_variance) {
  const Eigen::MatrixXd one = Eigen::MatrixXd::Ones(1, 1);
  NetworkBuilder builder;
  builder.add_discrete("mode", {"calm", "rough"}, {{0, true}}, {0.9, 0.1, 0.2, 0.8}, {0.5, 0.5});
  builder.add_continuous("level", 1, {{0}, {1, true}},
                         {normal(0, 0.1, one), normal(0, rough_variance, one)},
                         {normal(0, 1), normal(0, 1)});
  builder.add_continuous("reading", 1, {{1}}, {normal(0, 0.5, one)});
  return builder.build({.target = 0});
}

TEST(NetworkFilter, AHiddenLevelFollowsTheKalmanFilter) {
  Context context;
  NetworkFilter filter(context, switching_level(0.1), {.watch = {1}, .components = 2});
  double mean = 0;
  double variance = 1;
  for (const double reading : {0.3, 1.2, -0.4, 2.0, 2.5, 1.0}) {
    const double spread = variance + 0.5;
    EXPECT_NEAR(
        filter.step(std::vector{hidden, hidden, reading}),
        -(std::pow(reading - mean, 2) / spread + std::log(2 * std::numbers::pi * spread)) / 2,
        1e-9);
    mean += variance / spread * (reading - mean);
    variance *= 0.5 / spread;
    EXPECT_NEAR(filter.belief().densities[0]->mean()[0], mean, 1e-9);
    EXPECT_NEAR(filter.belief().densities[0]->covariance()(0, 0), variance, 1e-9);
    variance += 0.1;
  }
}

TEST(NetworkFilter, ASwitchingLevelIsExactUntilItSaysSo) {
  Context context;
  const Network network = switching_level(4);
  const Sequence rows{{hidden, hidden, 0.2},
                      {hidden, hidden, 3.0},
                      {hidden, hidden, 2.7},
                      {hidden, hidden, 2.9},
                      {hidden, hidden, -1.0}};
  NetworkFilter wide(context, network, {.components = 16});
  NetworkFilter narrow(context, network, {.components = 2});
  for (int t = 0; t < rows.rows(); ++t) {
    wide.step(row_of(rows, t));
    narrow.step(row_of(rows, t));
  }
  Inference whole = unrolled(network, rows, 5);
  EXPECT_NEAR(wide.belief().log_likelihood, whole.run().log_evidence, exact_to);
  EXPECT_LT(distance(wide.probabilities(0), whole.marginal(12)), exact_to);
  EXPECT_FALSE(wide.belief().approximate);
  EXPECT_TRUE(narrow.belief().approximate);
  EXPECT_LT(distance(narrow.probabilities(0), wide.probabilities(0)), 0.01);
}

}  // namespace
}  // namespace credent::test
