#include "credent/solve/branch_and_bound.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "credent/core/error.hpp"
#include "host/solve/job_graph.hpp"

namespace credent {
namespace {

constexpr double no_sequence = std::numeric_limits<double>::infinity();

template <class T>
std::span<T> stage_block(std::vector<T>& blocks, int stage, int size) {
  return {blocks.data() + static_cast<std::size_t>(stage) * size, static_cast<std::size_t>(size)};
}

}  // namespace

class BranchAndBound::Search {
 public:
  Search(const BranchAndBound& shape, const StagedProblem& problem)
      : shape_(shape), problem_(problem) {}

  /// Costs and ranks the children of the walk's state at `stage`.
  void expand(Walk& walk, int stage, int previous) const {
    const std::span<double> costs = stage_block(walk.costs, stage, shape_.choices_);
    const std::span<int> order = stage_block(walk.order, stage, shape_.choices_);
    problem_.step_costs(stage, previous, state(walk, stage), costs);
    ++walk.expansions;
    for (double& cost : costs) cost = std::isnan(cost) ? no_sequence : cost;
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(),
              [&](int a, int b) { return std::pair(costs[a], a) < std::pair(costs[b], b); });
  }

  /// Searches below the child of that rank. False if it is pruned, as all later ones then are.
  bool descend(Walk& walk, int stage, int rank, double spent) {
    const int choice = stage_block(walk.order, stage, shape_.choices_)[rank];
    spent += stage_block(walk.costs, stage, shape_.choices_)[choice];
    // Summed in the order of a real sequence, so that rounding cannot lift it above one.
    const double bound =
        std::accumulate(shape_.least_.begin() + stage + 1, shape_.least_.end(), spent);
    // A tie with another walk is kept: which of them wins must not depend on timing.
    if (bound >= walk.best_cost || bound > shared_.load(std::memory_order_relaxed)) return false;
    walk.path[stage] = choice;
    if (stage + 1 == shape_.stages_) {
      record(walk, spent);
      return true;
    }
    problem_.advance(stage, choice, state(walk, stage), state(walk, stage + 1));
    expand(walk, stage + 1, choice);
    for (int next = 0; next < shape_.choices_ && descend(walk, stage + 1, next, spent);) ++next;
    return true;
  }

  /// Takes the root's children from rank 1 on, each with a copy of `walk`.
  void descend_in_jobs(Executor& executor, Walk& walk) {
    std::vector<Walk> walks(shape_.choices_ - 1, walk);
    run_job_graph(executor, walks.size(), [&](std::size_t job) {
      return [this, &own = walks[job], rank = static_cast<int>(job) + 1] {
        own.expansions = 0;
        descend(own, 0, rank, 0);
      };
    });
    for (const Walk& other : walks) {
      walk.expansions += other.expansions;
      if (other.best_cost >= walk.best_cost) continue;
      walk.best_cost = other.best_cost;
      walk.best = other.best;
    }
  }

 private:
  std::span<double> state(Walk& walk, int stage) const {
    return stage_block(walk.states, stage, shape_.state_size_);
  }

  void record(Walk& walk, double cost) {
    walk.best_cost = cost;
    walk.best = walk.path;
    double known = shared_.load(std::memory_order_relaxed);
    while (cost < known && !shared_.compare_exchange_weak(known, cost)) {
    }
  }

  const BranchAndBound& shape_;
  const StagedProblem& problem_;
  std::atomic<double> shared_ = no_sequence;
};

BranchAndBound::BranchAndBound(int stages, int choices, int state_size)
    : stages_(stages), choices_(choices), state_size_(state_size) {
  if (stages < 1 || choices < 1 || state_size < 0) {
    throw InvalidArgument("a search needs at least one stage and one choice");
  }
  const auto depth = static_cast<std::size_t>(stages);
  least_.resize(depth);
  walk_.states.resize(depth * state_size);
  walk_.costs.resize(depth * choices);
  walk_.order.resize(depth * choices);
  walk_.path.resize(depth);
  walk_.best.resize(depth);
}

CheapestSequence BranchAndBound::search(const StagedProblem& problem, std::span<const double> state,
                                        int previous, Executor* executor) {
  if (std::ssize(state) != state_size_) {
    throw InvalidArgument("the state does not have the size that the search was made for");
  }
  for (int stage = 1; stage < stages_; ++stage) least_[stage] = problem.least_cost(stage);
  std::ranges::copy(state, walk_.states.begin());
  walk_.best_cost = no_sequence;
  walk_.expansions = 0;
  Search search(*this, problem);
  search.expand(walk_, 0, previous);
  if (executor != nullptr && executor->threads() > 1) {
    search.descend(walk_, 0, 0, 0);
    search.descend_in_jobs(*executor, walk_);
  } else {
    for (int rank = 0; rank < choices_ && search.descend(walk_, 0, rank, 0);) ++rank;
  }
  if (walk_.best_cost == no_sequence) {
    throw InvalidArgument("no sequence of choices has a finite cost");
  }
  return {walk_.best, walk_.best_cost, walk_.expansions};
}

}  // namespace credent
