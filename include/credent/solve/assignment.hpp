#pragma once

// Linear assignment by shortest augmenting paths (Crouse, 2016).

#include <Eigen/Core>
#include <memory>
#include <span>
#include <vector>

namespace credent {

/// A pair that may be chosen. A cost above 1e150 forbids it, as does leaving it out.
struct AssignmentCost {
  int row = 0;
  int column = 0;
  double cost = 0;
};

enum class AssignmentGoal {
  /// As many pairs as possible, and among those choices the cheapest.
  most_pairs,
  /// The least sum, where staying alone costs nothing. Only negative costs are worth choosing.
  least_cost,
};

/// No row and no column is in two pairs.
struct Assignment {
  /// The partner of each row and of each column, or −1.
  std::vector<int> column_of;
  std::vector<int> row_of;
  /// The sum over the chosen pairs.
  double cost = 0;
};

/// Keeps its memory, so it allocates only for a problem larger than all before.
class AssignmentSolver {
 public:
  AssignmentSolver();
  AssignmentSolver(AssignmentSolver&& other) noexcept;
  AssignmentSolver& operator=(AssignmentSolver&& other) noexcept;
  ~AssignmentSolver();

  /// `costs` may be in any order, and the cheapest counts of a pair that is listed twice. The
  /// result is valid until the next call. Throws InvalidArgument for a pair out of range, or a
  /// cost that is NaN or below −1e150.
  const Assignment& solve(int rows, int columns, std::span<const AssignmentCost> costs,
                          AssignmentGoal goal = AssignmentGoal::most_pairs);

 private:
  class Search;
  std::unique_ptr<Search> search_;
};

/// The same for a matrix of any shape, in which infinity forbids a pair.
[[nodiscard]] Assignment solve_assignment(const Eigen::Ref<const Eigen::MatrixXd>& costs,
                                          AssignmentGoal goal = AssignmentGoal::most_pairs);

}  // namespace credent
