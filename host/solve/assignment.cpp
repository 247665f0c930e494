#include "credent/solve/assignment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

#include "credent/core/error.hpp"
#include "host/solve/dense_assignment.hpp"

namespace credent {
namespace {

constexpr double largest_cost = 1e150;

/// Rows left alone weigh more than any cost, without a large number that would round costs away.
struct PathLength {
  int alone = 0;
  double cost = 0;

  friend PathLength operator+(PathLength a, PathLength b) {
    return {a.alone + b.alone, a.cost + b.cost};
  }
  friend PathLength operator-(PathLength a, PathLength b) {
    return {a.alone - b.alone, a.cost - b.cost};
  }
  friend bool operator<(PathLength a, PathLength b) {
    return a.alone != b.alone ? a.alone < b.alone : a.cost < b.cost;
  }
};

constexpr PathLength unreached{std::numeric_limits<int>::max(), 0};

}  // namespace

/// Each row has a column of its own that stands for staying alone, so a path always exists.
class AssignmentSolver::Search {
 public:
  const Assignment& solve(int rows, int columns, std::span<const AssignmentCost> costs,
                          AssignmentGoal goal) {
    sort_by_row(rows, columns, costs);
    alone_ = {goal == AssignmentGoal::most_pairs ? 1 : 0, 0};
    result_.column_of.assign(rows, -1);
    result_.row_of.assign(columns, -1);
    row_prices_.assign(rows, {});
    columns_.assign(columns, {});
    for (int row = 0; row < rows; ++row) add_row(row);

    result_.cost = 0;
    for (int row = 0; row < rows; ++row) {
      if (result_.column_of[row] < 0) continue;
      double least = largest_cost;
      for (const Edge& edge : edges_of(row)) {
        if (edge.column == result_.column_of[row]) least = std::min(least, edge.cost);
      }
      result_.cost += least;
    }
    return result_;
  }

 private:
  struct Edge {
    int column;
    double cost;
  };
  struct Column {
    PathLength price;
    PathLength distance = unreached;
    int from = -1;
    bool settled = false;
  };
  struct Waiting {
    PathLength distance;
    int column;

    friend bool operator>(const Waiting& a, const Waiting& b) { return b.distance < a.distance; }
  };
  /// The shortest path so far that ends in a free column, or with −1 leaves `row` alone.
  struct End {
    PathLength distance = unreached;
    int row = -1;
    int column = -1;
  };

  void sort_by_row(int rows, int columns, std::span<const AssignmentCost> costs) {
    if (rows < 0 || columns < 0) {
      throw InvalidArgument(fmt::format("an assignment cannot be {} × {}", rows, columns));
    }
    starts_.assign(rows + std::size_t{2}, 0);
    for (const auto& [row, column, cost] : costs) {
      if (row < 0 || row >= rows || column < 0 || column >= columns) {
        throw InvalidArgument(fmt::format("the pair ({}, {}) lies outside the {} × {} assignment",
                                          row, column, rows, columns));
      }
      if (!(cost >= -largest_cost)) {
        throw InvalidArgument(fmt::format(
            "the pair ({}, {}) costs {}, but must cost at least -1e150", row, column, cost));
      }
      if (cost <= largest_cost) ++starts_[row + 2];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    edges_.resize(starts_.back());
    for (const auto& [row, column, cost] : costs) {
      if (cost <= largest_cost) edges_[starts_[row + 1]++] = {column, cost};
    }
  }

  [[nodiscard]] std::span<const Edge> edges_of(int row) const {
    return {edges_.data() + starts_[row], edges_.data() + starts_[row + 1]};
  }

  /// Dijkstra's search over reduced costs, which visits only what is nearer than a free column.
  void add_row(int start) {
    End end;
    waiting_.clear();
    reached_.clear();
    leave(start, {}, end);
    while (!waiting_.empty() && waiting_.front().distance < end.distance) {
      const int nearest = waiting_.front().column;
      std::pop_heap(waiting_.begin(), waiting_.end(), std::greater{});
      waiting_.pop_back();
      Column& column = columns_[nearest];
      if (column.settled) continue;
      column.settled = true;
      leave(result_.row_of[nearest], column.distance, end);
    }

    row_prices_[start] = end.distance;
    for (const int index : reached_) {
      Column& column = columns_[index];
      if (column.settled) {
        const PathLength gain = end.distance - column.distance;
        PathLength& row_price = row_prices_[result_.row_of[index]];
        row_price = row_price + gain;
        column.price = column.price - gain;
      }
      column.distance = unreached;
      column.settled = false;
    }
    for (int row = end.row, column = end.column;; row = columns_[column].from) {
      if (column >= 0) result_.row_of[column] = row;
      std::swap(result_.column_of[row], column);
      if (row == start) break;
    }
  }

  void leave(int row, PathLength so_far, End& end) {
    const PathLength offset = so_far - row_prices_[row];
    if (offset + alone_ < end.distance) end = {offset + alone_, row, -1};
    for (const Edge& edge : edges_of(row)) {
      Column& column = columns_[edge.column];
      const PathLength distance = offset + PathLength{0, edge.cost} - column.price;
      if (!(distance < end.distance) || column.settled) continue;
      if (result_.row_of[edge.column] < 0) {
        end = {distance, row, edge.column};
      } else if (distance < column.distance) {
        if (column.distance.alone == unreached.alone) reached_.push_back(edge.column);
        column.distance = distance;
        column.from = row;
        waiting_.push_back({distance, edge.column});
        std::push_heap(waiting_.begin(), waiting_.end(), std::greater{});
      }
    }
  }

  std::vector<std::size_t> starts_;
  std::vector<Edge> edges_;
  PathLength alone_;
  std::vector<PathLength> row_prices_;
  std::vector<Column> columns_;
  std::vector<Waiting> waiting_;
  std::vector<int> reached_;
  Assignment result_;
};

AssignmentSolver::AssignmentSolver() : search_(std::make_unique<Search>()) {}
AssignmentSolver::AssignmentSolver(AssignmentSolver&& other) noexcept = default;
AssignmentSolver& AssignmentSolver::operator=(AssignmentSolver&& other) noexcept = default;
AssignmentSolver::~AssignmentSolver() = default;

const Assignment& AssignmentSolver::solve(int rows, int columns,
                                          std::span<const AssignmentCost> costs,
                                          AssignmentGoal goal) {
  return search_->solve(rows, columns, costs, goal);
}

Assignment solve_assignment(const Eigen::Ref<const Eigen::MatrixXd>& costs, AssignmentGoal goal) {
  const auto rows = static_cast<int>(costs.rows());
  const auto columns = static_cast<int>(costs.cols());
  // A sum is quick, and NaN fails it.
  if (goal == AssignmentGoal::most_pairs && costs.cwiseAbs().sum() <= largest_cost) {
    const bool is_tall = rows >= columns;
    Assignment found;
    std::vector<int>& fewer = is_tall ? found.row_of : found.column_of;
    std::vector<int>& more = is_tall ? found.column_of : found.row_of;
    fewer = is_tall ? assign_all_columns(costs) : assign_all_columns(costs.transpose());
    more.assign(std::max(rows, columns), -1);
    for (int i = 0; i < std::ssize(fewer); ++i) {
      more[fewer[i]] = i;
      found.cost += is_tall ? costs(fewer[i], i) : costs(i, fewer[i]);
    }
    return found;
  }
  std::vector<AssignmentCost> allowed;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      if (!(costs(row, column) > largest_cost))
        allowed.push_back({row, column, costs(row, column)});
    }
  }
  return AssignmentSolver().solve(rows, columns, allowed, goal);
}

}  // namespace credent
