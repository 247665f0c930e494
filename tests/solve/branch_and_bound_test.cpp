#include "credent/solve/branch_and_bound.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "credent/core/error.hpp"

namespace credent {
namespace {

/// Costs that depend on all earlier choices, in quarters if `coarse`, so that many tie.
class Scrambled : public StagedProblem {
 public:
  explicit Scrambled(bool coarse) : coarse_(coarse) {}

  void step_costs(int stage, int previous, std::span<const double> state,
                  std::span<double> costs) const override {
    for (std::size_t choice = 0; choice < costs.size(); ++choice) {
      const double noise = std::abs(std::sin(state[0] * (choice + 1.5) + previous));
      costs[choice] = least_cost(stage) + (coarse_ ? std::round(4 * noise) / 4 : noise);
    }
  }
  void advance(int /*stage*/, int choice, std::span<const double> state,
               std::span<double> next) const override {
    next[0] = 1.7 * state[0] + choice;
  }
  [[nodiscard]] double least_cost(int stage) const override { return 0.25 * stage; }

  [[nodiscard]] double enumerate(int stage, int stages, int choices, int previous, double state,
                                 double spent) const {
    if (stage == stages) return spent;
    std::vector<double> costs(choices);
    step_costs(stage, previous, {&state, 1}, costs);
    double best = std::numeric_limits<double>::infinity();
    for (int choice = 0; choice < choices; ++choice) {
      best = std::min(best, enumerate(stage + 1, stages, choices, choice, 1.7 * state + choice,
                                      spent + costs[choice]));
    }
    return best;
  }

 private:
  bool coarse_;
};

TEST(BranchAndBound, MatchesEnumerationOnAnyNumberOfThreads) {
  Executor executor(2);
  for (int seed = 0; seed < 300; ++seed) {
    const int stages = 1 + seed % 5;
    const int choices = 1 + seed % 7;
    const Scrambled problem(seed % 2 == 0);
    const double state = seed + 0.5;
    BranchAndBound serial(stages, choices, 1);
    BranchAndBound parallel(stages, choices, 1);
    const CheapestSequence found = serial.search(problem, {&state, 1}, -1);
    EXPECT_EQ(found.cost, problem.enumerate(0, stages, choices, -1, state, 0)) << seed;
    const CheapestSequence shared = parallel.search(problem, {&state, 1}, -1, &executor);
    EXPECT_TRUE(std::ranges::equal(found.choices, shared.choices)) << seed;
  }
}

TEST(BranchAndBound, ExpandsAFractionOfTheTree) {
  const double state = 3;
  BranchAndBound search(7, 10, 1);
  // The tree has 1,111,111 inner nodes.
  EXPECT_LT(search.search(Scrambled(false), {&state, 1}, -1).expansions, 5000);
}

TEST(BranchAndBound, RefusesProblemsWithoutAnAnswer) {
  EXPECT_THROW(BranchAndBound(0, 3, 1), InvalidArgument);
  const double state = std::nan("");
  BranchAndBound search(2, 3, 1);
  EXPECT_THROW(search.search(Scrambled(false), {&state, 1}, -1), InvalidArgument);
  EXPECT_THROW(search.search(Scrambled(false), {}, -1), InvalidArgument);
}

}  // namespace
}  // namespace credent
