#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "credent/core/error.hpp"
#include "credent/intent/kitchen.hpp"
#include "credent/intent/network_stream.hpp"
#include "credent/intent/selection_tuning.hpp"
#include "credent/kernels/context.hpp"
#include "tests/intent/planted.hpp"

namespace credent {
namespace {

class SelectingFilter : public testing::Test {
 protected:
  SelectingFilter() {
    rows_.col(0).setConstant(NAN);
    for (int action = 1; action < rows_.cols(); action += 2) rows_.col(action).setConstant(NAN);
  }

  NetworkFilter filter(const SelectionOptions& options) {
    return {context_, network_, {.selection = options}};
  }
  [[nodiscard]] std::span<const double> row(int index) const {
    return {rows_.row(index).data(), static_cast<std::size_t>(rows_.cols())};
  }
  double accuracy(NetworkFilter& filter) const {
    double right = 0;
    for (int index = 0; index < rows_.rows(); ++index) {
      filter.step(row(index));
      const std::span<const double> belief = filter.probabilities(0);
      right += std::ranges::max_element(belief) - belief.begin() == truth_(index, 0) ? 1 : 0;
    }
    return right / rows_.rows();
  }

  Context context_{{.device = DeviceChoice::cpu, .threads = 1}};
  Network network_ = test::Planted{.intentions = 16, .situations = 4}.network();
  Sequence truth_ = sample_sequence(network_, 2000, 3);
  Sequence rows_ = truth_;
};

/// Of a network whose nodes have one column each.
void expect_full_filter_without_sensors(Context& context, const Network& network,
                                        const Sequence& rows) {
  const SelectionOptions options{.mode = SelectionMode::on, .recheck = 0.2};
  NetworkFilter selecting(context, network, {.selection = options});
  NetworkFilter full(context, network);
  const SubmodelSelector selector(network, options);
  for (const auto& row : rows.rowwise()) {
    std::vector<double> cells(row.begin(), row.end());
    const std::int64_t rechecks = selecting.belief().selection.rechecks;
    const double log_likelihood = selecting.step(cells);
    const SelectionRecord& record = selecting.belief().selection;
    const int used = record.rechecks > rechecks ? selector.full() : record.submodel;
    for (int node = 0; node < network.size(); ++node) {
      if (!selector.evaluated(used)[node]) cells[node] = NAN;
    }
    // The same terms, summed in another order.
    ASSERT_NEAR(log_likelihood, full.step(cells), 1e-9);
    for (std::size_t state = 0; state < full.belief().joint.size(); ++state) {
      ASSERT_NEAR(selecting.belief().joint[state], full.belief().joint[state], 1e-9);
    }
  }
  EXPECT_GT(selecting.belief().selection.rechecks, 0);
  EXPECT_GT(selecting.belief().selection.switches, 0);
  EXPECT_TRUE(selecting.belief().selection.approximate);
  EXPECT_FALSE(full.belief().selection.approximate);
}

TEST_F(SelectingFilter, EqualsTheFullFilterWithoutTheSensorsItLeftOut) {
  expect_full_filter_without_sensors(context_, network_, rows_.topRows(400));
}

TEST_F(SelectingFilter, DoesSoWithMergedCombinationsThatARowMayGive) {
  const Network kitchen = kitchen_network();
  const int combination = kitchen.node("combination");
  std::vector<Sequence> rows{sample_sequence(kitchen, 400, 1)};
  const Eigen::VectorXd combinations = rows[0].col(combination);
  blank_inferred(kitchen, {}, rows);
  for (int index = 0; index < 400; index += 7) rows[0](index, combination) = combinations[index];
  expect_full_filter_without_sensors(context_, kitchen, rows[0]);
}

TEST_F(SelectingFilter, LosesUnderThreePointsForUnderHalfOfTheWork) {
  NetworkFilter full = filter({});
  const double best = accuracy(full);
  ASSERT_GT(best, 0.9);
  for (const auto criterion :
       {SelectionCriterion::total_variation, SelectionCriterion::jensen_shannon,
        SelectionCriterion::hmm_distance}) {
    NetworkFilter selecting = filter({.mode = SelectionMode::on, .criterion = criterion});
    EXPECT_GT(accuracy(selecting), best - 0.03);
    EXPECT_LT(selecting.belief().selection.work / rows_.rows(), 0.5);
  }
}

TEST_F(SelectingFilter, AlwaysEvaluatesTheTreeOfAWatchedNode) {
  NetworkFilter selecting(context_, network_, {.watch = {1}, .selection = {SelectionMode::on}});
  for (int index = 0; index < 200; ++index) {
    rows_(index, 2) = 9;
    selecting.step(row(index));
    ASSERT_GT(selecting.probabilities(1)[1], 0.99);
  }
}

TEST_F(SelectingFilter, ReplaysLateRowsAsIfTheyHadComeInOrder) {
  NetworkStream in_order(filter({.mode = SelectionMode::on}));
  NetworkStream shuffled(filter({.mode = SelectionMode::on}), {.horizon = 10});
  for (int index = 0; index < 200; ++index) {
    in_order.push(index, row(index));
    shuffled.push(index ^ 3, row(index ^ 3));
  }
  EXPECT_EQ(shuffled.belief().joint, in_order.belief().joint);
  EXPECT_EQ(shuffled.belief().selection.work, in_order.belief().selection.work);
}

TEST_F(SelectingFilter, TunesToTheCheapestBudgetWithinTheTolerance) {
  const std::vector<Sequence> held_out{rows_.topRows(300), rows_.bottomRows(300)};
  const SelectionTuning tuning = tune_selection(context_, network_, held_out, {}, 0.04);
  ASSERT_EQ(tuning.options.mode, SelectionMode::on);
  const auto chosen = std::ranges::find(tuning.trials, tuning.options.budget, &BudgetTrial::budget);
  ASSERT_NE(chosen, tuning.trials.end());
  EXPECT_LE(chosen->disagreement, 0.04);
  EXPECT_GE(tuning.trials.size(), 4U);
  for (const BudgetTrial& trial : tuning.trials) {
    EXPECT_TRUE(trial.disagreement > 0.04 || trial.work >= chosen->work);
  }
  // Free of charge, the full model is always chosen.
  EXPECT_EQ(
      tune_selection(context_, network_, held_out, {.selection = {.model_cost = 0}}).options.mode,
      SelectionMode::off);
  EXPECT_THROW((void)tune_selection(context_, network_, {}), InvalidArgument);
}

}  // namespace
}  // namespace credent
