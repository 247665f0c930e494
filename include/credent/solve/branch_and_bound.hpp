#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "credent/core/executor.hpp"

namespace credent {

/// Choices made one after another, each of which has a cost and changes a state, such as a belief.
/// Members may be called from several threads at once.
class StagedProblem {
 public:
  virtual ~StagedProblem() = default;

  /// Writes the cost of each choice. `previous` is the choice of the stage before.
  virtual void step_costs(int stage, int previous, std::span<const double> state,
                          std::span<double> costs) const = 0;
  /// Writes the state of the next stage.
  virtual void advance(int stage, int choice, std::span<const double> state,
                       std::span<double> next) const = 0;
  /// No step of that stage costs less. The higher it is, the more is pruned.
  [[nodiscard]] virtual double least_cost(int stage) const = 0;
};

struct CheapestSequence {
  /// One for each stage; valid until the next search.
  std::span<const int> choices;
  double cost = 0;
  /// Calls of `step_costs`. With several threads their number depends on timing.
  std::int64_t expansions = 0;
};

/// Depth-first search, cheapest child first, that prunes a branch once its cost and the least costs
/// of the remaining stages reach those of the best complete sequence.
class BranchAndBound {
 public:
  /// Throws InvalidArgument unless there is a stage and a choice.
  BranchAndBound(int stages, int choices, int state_size);

  /// Allocates nothing without an `executor`. With one, the first branch sets a bound and the
  /// others run as jobs that share it; the sequence is the same. Throws InvalidArgument if none has
  /// a finite cost.
  CheapestSequence search(const StagedProblem& problem, std::span<const double> state, int previous,
                          Executor* executor = nullptr);

 private:
  /// The stack of one walk, with a block for each stage, and the best that it found.
  struct Walk {
    std::vector<double> states;
    std::vector<double> costs;
    std::vector<int> order;
    std::vector<int> path;
    std::vector<int> best;
    double best_cost = 0;
    std::int64_t expansions = 0;
  };
  class Search;

  int stages_;
  int choices_;
  int state_size_;
  std::vector<double> least_;
  Walk walk_;
};

}  // namespace credent
