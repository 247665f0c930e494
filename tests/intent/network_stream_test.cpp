#include "credent/intent/network_stream.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "credent/intent/network_smoother.hpp"
#include "credent/kernels/context.hpp"
#include "tests/filter/allocations.hpp"
#include "tests/intent/random_dynamic.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

constexpr double blank = std::numeric_limits<double>::quiet_NaN();

/// A door that opens at 0.3 and closes at 0.1 per second, with a classifier and a light.
Network door(double step_seconds) {
  NetworkBuilder builder;
  builder.add_node({"door",
                    builder.add_domain({{"shut", "open"}, {}}),
                    {{0, true}},
                    builder.add_parameters({.rates = {-0.3, 0.3, 0.1, -0.1}}),
                    builder.add_parameters({.probabilities = {1, 0}})});
  builder.add_discrete("light", {"dark", "bright"}, {{0}}, {0.8, 0.2, 0.3, 0.7});
  return builder.build(
      {.step_seconds = step_seconds, .classifiers = {{0, {"p", "q"}, {0.8, 0.2}}}});
}

double opened_after(double seconds) { return 0.75 * -std::expm1(-0.4 * seconds); }

class TimedRows : public testing::Test {
 protected:
  NetworkStream stream(const Network& network, double horizon = 0) {
    return NetworkStream(NetworkFilter(context_, network), {.horizon = horizon});
  }

  Context context_{{.device = DeviceChoice::cpu}};
};

TEST_F(TimedRows, ReplayEqualsFilteringInOrder) {
  for (const double step_seconds : {0.0, 0.1}) {
    const Network network = random_dynamic(7, DynamicForm::chain, step_seconds);
    constexpr int count = 300;
    Sequence rows = random_rows(network, count, 7);
    // Rows that share a slice must not contradict each other.
    for (int node = 0; node < network.size(); ++node) {
      if (network.discrete(node)) rows.col(value_offsets(network)[node]).setConstant(blank);
    }
    std::mt19937_64 engine(7);
    std::vector<double> times(count);
    std::vector<double> arrivals(count);
    for (int i = 0; i < count; ++i) {
      times[i] = (i > 0 ? times[i - 1] : 0) + 0.003 * static_cast<double>(1 + engine() % 90);
      arrivals[i] = times[i] + static_cast<double>(engine() % 200) / 100;
    }
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    NetworkStream in_order = stream(network);
    const auto push = [&](NetworkStream& own, int i) {
      return own.push(times[i], row_of(rows, i), std::vector{times[i] - 0.5, blank});
    };
    for (const int i : order) push(in_order, i);
    std::ranges::sort(order, {}, [&](int i) { return arrivals[i]; });
    NetworkStream late = stream(network, 2);
    int replayed = 0;
    for (const int i : order) replayed += push(late, i) == Arrival::replayed ? 1 : 0;
    EXPECT_GT(replayed, count / 2);
    EXPECT_EQ(late.belief().joint, in_order.belief().joint);
    EXPECT_EQ(late.belief().log_likelihood, in_order.belief().log_likelihood);
    EXPECT_EQ(push(late, 0), Arrival::too_late);

    Sequence starts = Sequence::Constant(count, 2, blank);
    for (int i = 0; i < count; ++i) starts(i, 0) = times[i] - 0.5;
    const SlicedRows sliced = slice_rows(network, times, rows, starts);
    EXPECT_NEAR(
        NetworkSmoother(context_, network).filter(sliced.rows, sliced.slices).log_likelihood,
        late.belief().log_likelihood, 1e-8);
    EXPECT_EQ(sliced.replaced, late.replaced());
  }
}

TEST_F(TimedRows, SensorsThatReportApartShareTheirSlice) {
  const Network network = random_dynamic(8, DynamicForm::chain, 0.5);
  Sequence rows = random_rows(network, 6, 8);
  rows.middleRows(2, 2).setConstant(blank);
  NetworkStream apart = stream(network);
  for (const int t : {0, 1, 4, 5}) {
    for (int part = 0; part < 2; ++part) {
      Sequence half = rows.row(t);
      half.middleCols(part * 20, part == 0 ? 20 : rows.cols() - 20).setConstant(blank);
      apart.push(100 + 0.5 * t + 0.1 * part, row_of(half, 0));
    }
  }
  Inference whole = unrolled(network, rows, 6);
  EXPECT_NEAR(apart.belief().log_likelihood, whole.run().log_evidence, 1e-10);
  EXPECT_LT(distance(apart.belief().marginals, whole.marginal(5 * network.size() + 1)), 1e-10);
  EXPECT_EQ(apart.replaced(), 0);
}

TEST_F(TimedRows, RatesFollowTheClosedFormAtAnyTime) {
  NetworkStream own = stream(door(1));
  for (const double time : {0.0, 1e-9, 0.013, 0.7, 9.1, 1e9}) {
    own.push(time, {});
    EXPECT_NEAR(own.belief().marginals[1], opened_after(time), 1e-13 * opened_after(time));
    EXPECT_NEAR(own.predict(2.5).marginals[1], opened_after(time + 2.5), 1e-13);
  }
}

TEST_F(TimedRows, RatesSmoothAcrossIrregularGaps) {
  const Sequence rows{{blank, blank}, {blank, blank}, {1, blank}};
  const SequenceBeliefs smoothed =
      NetworkSmoother(context_, door(0.5)).smooth(rows, std::vector{0.0, 1.4, 5.2});
  const double stays_open = 1 - opened_after(2.6) / 3;
  EXPECT_NEAR(smoothed.probabilities(1, 1), opened_after(0.7) * stays_open / opened_after(3.3),
              1e-13);
  EXPECT_NEAR(smoothed.log_likelihood, std::log(opened_after(3.3)), 1e-13);
}

TEST_F(TimedRows, ABatchIsDividedByItsPriorAndCountsOnlyItsNewPart) {
  const std::vector<double> batch = {blank, blank, 0.5, 0.5};
  const auto odds = [](const NetworkBelief& belief) {
    return belief.marginals[1] / belief.marginals[0];
  };
  NetworkStream own = stream(door(1));
  own.push(0, {});
  double predicted = odds(own.predict(4));
  own.push(4, batch, std::vector{0.0});
  EXPECT_NEAR(odds(own.belief()), 4 * predicted, 1e-12);
  predicted = odds(own.predict(2));
  own.push(6, batch, std::vector{2.0});
  EXPECT_NEAR(odds(own.belief()), 2 * predicted, 1e-12);
  EXPECT_REJECTED(own.push(7, batch, std::vector{8.0}), "cannot start at 8");
  EXPECT_REJECTED(own.push(7, std::vector{blank, blank, 0.5, blank}), "node \"door\"");
  EXPECT_EQ(own.time(), 6);
}

TEST_F(TimedRows, ALaterValueInASliceReplacesTheEarlierOne) {
  NetworkStream own = stream(door(1));
  own.push(0, std::vector{blank, 0.0});
  own.push(0, std::vector{blank, 1.0});
  EXPECT_NEAR(own.belief().log_likelihood, std::log(0.2), 1e-14);
  EXPECT_EQ(own.replaced(), 1);
}

TEST_F(TimedRows, APushAllocatesNothing) {
  for (const Network& network : {door(1), random_dynamic(1, DynamicForm::chain, 1)}) {
    NetworkStream own = stream(network);
    const std::vector<double> row(row_width(network), blank);
    const std::int64_t before = allocations();
    for (const double time : {0.0, 0.0, 1.0, 1.2, 77.0, 1e6}) own.push(time, row);
    EXPECT_EQ(allocations(), before);
  }
}

}  // namespace
}  // namespace credent::test
