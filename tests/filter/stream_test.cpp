#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "credent/filter/filter_stream.hpp"
#include "tests/support/rejection.hpp"

namespace credent {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Row = std::vector<double>;
using Names = std::vector<std::string>;

constexpr double none = std::numeric_limits<double>::quiet_NaN();
/// Closed forms of a few operations agree to rounding.
constexpr double rounding = 1e-12;

const std::string cart = R"(
states: [x]
controls: [u]
landmarks: {post: {north: {at: 10}, 7: {at: -5}}}
prior: {mean: 0, variance: 1}
transition: {equations: {x: x + u * dt}, noise: {variance: 0.25 * dt}}
sensors: {tape: {equations: {gap: post.at - x}, noise: {variance: 1}}}
)";

/// A level that wanders by 0.1 a step, under a sensor with these further keys.
std::string level(const std::string& sensor) {
  return "states: [x]\nprior: {mean: 0, deviation: 0.1}\n"
         "transition: {equations: {x: 0.9 * x}, noise: {deviation: 0.1}}\n"
         "sensors: {meter: {equations: {y: x}, " +
         sensor + "}}";
}

class Streaming : public testing::Test {
 protected:
  FilterStream open(const std::string& text, const Names& columns, double horizon = 0,
                    const FilterOptions& options = {.method = FilterMethod::ekf}) {
    const System system = parse_system(text);
    return {system, make_filter(context_, system, options), match_rows(system, columns),
            ReplayOptions{.horizon = horizon}};
  }

  /// `level` with a sensor whose white noise is 0.1, and whose bias drifts with a time of 50 steps.
  FilterSummary run_level(const std::string& sensor, double bias_deviation) {
    FilterStream stream = open(level(sensor), {"y", "x"});
    std::mt19937 random(2);
    std::normal_distribution<double> normal;
    const double keep = std::exp(-1.0 / 50);
    double x = 0.1 * normal(random);
    double bias = bias_deviation * normal(random);
    for (int step = 0; step < 20'000; ++step) {
      stream.push(Row{x + bias + 0.1 * normal(random), x});
      x = 0.9 * x + 0.1 * normal(random);
      bias = keep * bias + bias_deviation * std::sqrt(1 - keep * keep) * normal(random);
    }
    return stream.summary();
  }

  Context context_{{.device = DeviceChoice::cpu, .threads = 1}};
};

TEST_F(Streaming, HoldsControlsOverIrregularAndRepeatedUnixTimes) {
  FilterStream stream = open(cart, {"t", "u", "post", "gap"});
  constexpr double start = 1.7e9;
  stream.push(Row{start, 2, none, none});
  stream.push(Row{start + 0.5, none, none, none});
  stream.push(Row{start + 2, 9, none, none});
  stream.push(Row{start + 2, -1, none, none});
  EXPECT_EQ(stream.push(Row{start + 4, 100, none, none}).predictions, 3);
  EXPECT_NEAR(stream.filter().estimate().mean[0], 2 * 2 - 1 * 2, rounding);
  EXPECT_NEAR(stream.filter().estimate().covariance(0, 0), 1 + 0.25 * 4, rounding);
  EXPECT_EQ(stream.summary().steps, 5);
  EXPECT_THAT(stream.summary().warnings(), ElementsAre("no reading of \"gap\" was used"));
}

TEST_F(Streaming, TakesLandmarksByTextOrNumberAndReportsTheRest) {
  FilterStream stream = open(cart, {"t", "u", "post", "gap"});
  const double first = stream.push(Row{0, 0, stream.landmark(0, "north"), 7}).log_likelihood;
  EXPECT_NEAR(first, -(9.0 / 2 + std::log(4 * std::numbers::pi)) / 2, rounding);
  stream.push(Row{0, 0, stream.landmark(0, "7.0"), -8});
  EXPECT_EQ(stream.push(Row{0, 0, stream.landmark(0, "south"), 1}).ignored, 1);
  EXPECT_EQ(stream.push(Row{0, 0, none, 1}).ignored, 1);
  EXPECT_NEAR(stream.filter().estimate().mean[0], (0 + 3 + 3) / 3.0, rounding);
  const FilterSummary summary = stream.summary();
  EXPECT_EQ(summary.used, 2);
  EXPECT_EQ(summary.incomplete, 1);
  EXPECT_THAT(summary.warnings(), Contains(HasSubstr("1 reading of unknown landmarks")));
  EXPECT_THAT(summary.unknown_ids, ElementsAre("south"));
}

TEST_F(Streaming, GoesOnAfterARowThatItRefuses) {
  FilterStream stream = open(level("noise: {deviation: 1}"), {"t", "y"}, 10);
  stream.push(Row{0, 1});
  stream.push(Row{3, 1});
  const double before = stream.filter().estimate().mean[0];
  EXPECT_REJECTED(stream.push(Row{1.5, 1}), "step");
  EXPECT_REJECTED(stream.push(Row{none, 1}), "time is missing");
  EXPECT_REJECTED(stream.push(Row{4, HUGE_VAL}), "infinite");
  EXPECT_REJECTED(stream.push(Row{4}), "1 cells, not 2");
  EXPECT_EQ(stream.filter().estimate().mean[0], before);
  EXPECT_EQ(stream.push(Row{4, 1}).predictions, 4);
}

TEST_F(Streaming, MatchesColumnsInAnyCaseAndSaysWhatIsAbsent) {
  const System system = parse_system(cart);
  const RowLayout layout = match_rows(system, Names{"note", "Gap", "Time", "U", "post", "true_x"});
  EXPECT_THAT(layout.columns, ElementsAre(1, 2, 3, 4, 5));
  EXPECT_EQ(layout.time, 1);
  EXPECT_THAT(layout.truth, ElementsAre(4));
  EXPECT_THAT(match_rows(system, Names{"gap", "u", "post"}).notes,
              ElementsAre(HasSubstr("rows are 1 apart")));
  EXPECT_REJECTED(match_rows(system, Names{"t", "gap", "post"}), "no column \"u\"");
  EXPECT_REJECTED(match_rows(system, Names{"t", "gap", "u"}), "no column \"post\"");
  EXPECT_REJECTED(match_rows(system, Names{"t", "u", "post"}), "sensors measure \"gap\"");
}

TEST_F(Streaming, TellsATemperatureTFromTheTime) {
  const System system =
      parse_system("{states: [T], prior: {deviation: 1}, transition: {noise: {variance: dt}}}");
  const RowLayout layout = match_rows(system, Names{"T"});
  EXPECT_EQ(layout.time, -1);
  EXPECT_THAT(layout.truth, ElementsAre(0));
}

TEST_F(Streaming, ScoresWrappedErrorsOfTheStatesThatAreKnown) {
  FilterStream stream = open(R"(
states: [a, b]
angles: [a]
prior: {mean: [3, 0], deviation: [0.5, 2]}
transition: {equations: {a: a}, noise: {deviation: 0}}
)",
                             {"a", "b"});
  stream.push(Row{3.5 - 2 * std::numbers::pi, none});
  stream.push(Row{2.5, 6});
  const Accuracy accuracy = stream.summary().accuracy.value_or(Accuracy());
  ASSERT_THAT(accuracy.states, ElementsAre("a", "b"));
  EXPECT_NEAR(accuracy.state_rmse[0], 0.5, rounding);
  EXPECT_NEAR(accuracy.rmse, std::hypot(0.5, 6), rounding);
  EXPECT_NEAR(accuracy.nees, (1 + 10) / 2.0, rounding);
  EXPECT_NEAR(accuracy.nll, (11 + 3 * std::log(2 * std::numbers::pi)) / 4 + std::log(0.5) / 2,
              rounding);
  EXPECT_EQ(accuracy.expected_nees, 1.5);
  EXPECT_EQ(accuracy.coverage, 0.5);
}

TEST_F(Streaming, WarnsOnlyOfAWrongModel) {
  EXPECT_THAT(run_level("noise: {deviation: 0.1}", 0).warnings(), IsEmpty());
  EXPECT_THAT(run_level("noise: {deviation: 0.01}", 0).warnings(),
              Contains(HasSubstr("oversized")));
}

TEST_F(Streaming, TellsHeavyTailsFromOversizedInnovations) {
  const auto oversized = [&](double usual, double rare) {
    FilterStream stream = open(level("noise: {deviation: 100}"), {"y"});
    for (int row = 0; row < 200; ++row) stream.push(Row{100 * (row == 100 ? rare : usual)});
    return stream.summary().innovations.at(0).oversized;
  };
  // The first two have the same mean square, 1.72.
  EXPECT_TRUE(oversized(1.31, 1.31));
  EXPECT_FALSE(oversized(1, 12));
  EXPECT_TRUE(oversized(1, 40));
  EXPECT_TRUE(oversized(1, 1e10));
}

TEST_F(Streaming, JudgesNoiseWithoutAVarianceByItsBulk) {
  const auto oversized = [&](double scale) {
    FilterStream stream = open(level("noise: {deviation: 1, degrees: 1}"), {"y"}, 0,
                               {.method = FilterMethod::particle, .particles = {.count = 200}});
    std::mt19937 random(4);
    std::cauchy_distribution<double> cauchy(0, scale);
    for (int row = 0; row < 1000; ++row) stream.push(Row{cauchy(random)});
    return stream.summary().innovations.at(0).oversized;
  };
  EXPECT_FALSE(oversized(1));
  EXPECT_TRUE(oversized(4));
}

TEST_F(Streaming, KeepsTheBitsOfFilteringInOrderOnceTheCovarianceHasSettled) {
  const auto run = [&](bool late) {
    FilterStream stream = open(cart, {"t", "u", "post", "gap"}, 20);
    for (int row = 0; row < 1000; ++row) {
      const int step = late && row % 100 >= 98 ? row ^ 1 : row;
      stream.push(Row{0.25 * step, std::cos(step), 0, std::sin(step)});
    }
    return std::pair(stream.filter().estimate().mean[0], stream.summary().log_likelihood);
  };
  EXPECT_EQ(run(true), run(false));
}

TEST_F(Streaming, WarnsOfAGateThatLocksTheFilterOut) {
  FilterStream stream = open(level("noise: {deviation: 0.1}"), {"y"}, 0, {.gate = 0.001});
  for (int row = 0; row < 200; ++row) stream.push(Row{row % 100 < 12 ? 9.0 : 0.0});
  EXPECT_THAT(stream.summary().warnings(), Contains(HasSubstr("24 of 200 readings, up to 12 in")));
}

TEST_F(Streaming, CoversTheTruthOnceADriftingBiasIsDeclared) {
  const FilterSummary undeclared = run_level("noise: {deviation: 0.1}", 0.5);
  EXPECT_LT(undeclared.accuracy.value_or(Accuracy()).coverage, 0.5);
  EXPECT_THAT(undeclared.warnings(), Contains(HasSubstr("may have a bias")));

  const FilterSummary declared =
      run_level("noise: {deviation: 0.1}, bias: {deviation: 0.5, time: 50}", 0.5);
  // Errors last about ten steps, so the share has a standard error under 0.01.
  EXPECT_NEAR(declared.accuracy.value_or(Accuracy()).coverage, 0.9, 0.03);
  EXPECT_THAT(declared.warnings(), IsEmpty());
}

class LateRows : public Streaming, public testing::WithParamInterface<FilterMethod> {};
INSTANTIATE_TEST_SUITE_P(, LateRows,
                         testing::Values(FilterMethod::kalman, FilterMethod::ekf,
                                         FilterMethod::ukf));

TEST_P(LateRows, GiveTheBitsOfFilteringInOrder) {
  std::mt19937 random(3);
  std::normal_distribution<double> normal;
  std::vector<Row> rows;
  for (int i = 0; i < 300; ++i) {
    // The third row comes before all others, where the prior holds.
    const double delay = i == 2 ? 1 : i % 3 == 0 ? 0.001 * static_cast<double>(random() % 2000) : 0;
    rows.push_back({0.25 * i - delay, i % 5 == 0 ? 0.1 * normal(random) : none, 0,
                    10 + normal(random), normal(random)});
  }
  const Names columns{"t", "u", "post", "gap", "x"};
  FilterStream late = open(cart, columns, 2, {.method = GetParam()});
  for (const Row& row : rows) late.push(row);
  EXPECT_EQ(late.push(Row{70, 5, 0, 3, 0}).arrival, Arrival::too_late);

  std::ranges::stable_sort(rows, {}, [](const Row& row) { return row[0]; });
  FilterStream sorted = open(cart, columns, 0, {.method = GetParam()});
  for (const Row& row : rows) sorted.push(row);

  EXPECT_EQ(late.filter().estimate().mean, sorted.filter().estimate().mean);
  EXPECT_EQ(late.filter().estimate().covariance, sorted.filter().estimate().covariance);
  const FilterSummary summary = late.summary();
  EXPECT_EQ(summary.log_likelihood, sorted.summary().log_likelihood);
  EXPECT_EQ(summary.accuracy.value_or(Accuracy()).nees,
            sorted.summary().accuracy.value_or(Accuracy{.nees = -1}).nees);
  EXPECT_EQ(summary.steps, 300);
  EXPECT_GT(summary.replayed, 50);
  EXPECT_THAT(summary.warnings(), Contains(HasSubstr("1 of 301 rows came too late")));
}

}  // namespace
}  // namespace credent
