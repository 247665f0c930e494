#include "credent/solve/assignment.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "tests/solve/draws.hpp"
#include "tests/support/rejection.hpp"

namespace credent {
namespace {

constexpr double forbidden = std::numeric_limits<double>::infinity();

/// The least of (rows left alone × `penalty`, cost) over all choices for the rows from `row` on.
std::pair<int, double> cheapest(const Eigen::MatrixXd& costs, int penalty, int row, int taken) {
  if (row == costs.rows()) return {0, 0};
  auto best = cheapest(costs, penalty, row + 1, taken);
  best.first += penalty;
  for (int column = 0; column < costs.cols(); ++column) {
    if ((taken >> column & 1) != 0 || costs(row, column) == forbidden) continue;
    auto rest = cheapest(costs, penalty, row + 1, taken | 1 << column);
    rest.second += costs(row, column);
    best = std::min(best, rest);
  }
  return best;
}

TEST(LinearAssignment, MatchesEnumerationForEveryShapeAndGoal) {
  Draws draws(1);
  for (int trial = 0; trial < 1500; ++trial) {
    Eigen::MatrixXd costs = 3 * draws.normals(trial % 7, trial / 7 % 7);
    const double sparsity = draws.uniform();
    for (double& cost : costs.reshaped()) {
      if (trial % 3 == 0) cost = std::round(cost);  // ties
      if (draws.uniform() < sparsity) cost = forbidden;
    }
    for (const auto goal : {AssignmentGoal::most_pairs, AssignmentGoal::least_cost}) {
      const int penalty = goal == AssignmentGoal::most_pairs ? 1 : 0;
      const Assignment found = solve_assignment(costs, goal);
      int alone = 0;
      double cost = 0;
      for (int row = 0; row < costs.rows(); ++row) {
        const int column = found.column_of[row];
        alone += column < 0 ? 1 : 0;
        if (column < 0) continue;
        ASSERT_EQ(found.row_of[column], row);
        cost += costs(row, column);
      }
      EXPECT_EQ(costs.cols() - std::ranges::count(found.row_of, -1), costs.rows() - alone);
      const auto expected = cheapest(costs, penalty, 0, 0);
      ASSERT_EQ(alone * penalty, expected.first) << costs;
      ASSERT_NEAR(cost, expected.second, 1e-12) << costs;
      ASSERT_NEAR(found.cost, cost, 1e-12);
    }
  }
}

TEST(LinearAssignment, AFullMatrixCostsWhatItsListOfPairsCosts) {
  Draws draws(2);
  for (int trial = 0; trial < 60; ++trial) {
    Eigen::MatrixXd costs = 5 * draws.normals(3 + 7 * trial % 50, 1 + 11 * trial % 47);
    if (trial % 2 == 0) costs = costs.array().round();
    std::vector<AssignmentCost> pairs;
    for (int row = 0; row < costs.rows(); ++row) {
      for (int column = 0; column < costs.cols(); ++column) {
        pairs.push_back({row, column, costs(row, column)});
      }
    }
    const auto rows = static_cast<int>(costs.rows());
    const double least = AssignmentSolver().solve(rows, static_cast<int>(costs.cols()), pairs).cost;
    // Sums of up to 50 terms, in another order.
    ASSERT_NEAR(solve_assignment(costs).cost, least, 1e-11);
  }
}

// By the rearrangement inequality; every new row moves all before it.
TEST(LinearAssignment, PairsLargeWithSmallWhenCostsAreProducts) {
  const Eigen::VectorXd sizes = Eigen::VectorXd::LinSpaced(120, 1, 120);
  const Assignment found = solve_assignment(sizes * sizes.transpose());
  for (int row = 0; row < 120; ++row) EXPECT_EQ(found.column_of[row], 119 - row);
}

TEST(LinearAssignment, FollowsAPathThroughALongSparseChain) {
  constexpr int size = 100'000;
  std::vector<AssignmentCost> costs{{size - 1, 0, 7}, {size - 1, 0, 5}};
  for (int row = 0; row + 1 < size; ++row) {
    costs.push_back({row, row, 0});
    costs.push_back({row, row + 1, 1});
  }
  AssignmentSolver solver;
  EXPECT_EQ(solver.solve(size, size, costs).cost, size - 1 + 5);
  EXPECT_EQ(solver.solve(size, size, costs, AssignmentGoal::least_cost).cost, 0);
}

TEST(LinearAssignment, NamesABadPair) {
  AssignmentSolver solver;
  const std::vector<AssignmentCost> outside{{0, 2, 1}};
  EXPECT_REJECTED(solver.solve(2, 2, outside), "(0, 2) lies outside");
  EXPECT_REJECTED(solve_assignment(Eigen::MatrixXd::Constant(1, 1, std::nan(""))), "costs nan");
  EXPECT_REJECTED(solve_assignment(Eigen::MatrixXd::Constant(1, 1, -forbidden)), "costs -inf");
}

}  // namespace
}  // namespace credent
