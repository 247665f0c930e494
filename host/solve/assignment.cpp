#include "credent/solve/assignment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "credent/core/error.hpp"
#include "host/solve/dense_assignment.hpp"

namespace credent {
namespace {

constexpr double largest_cost = 1e150;

/// Rows left alone weigh more than any cost, without a large number that would round costs away.
struct CountedLength {
  double cost = 0;
  int alone = 0;

  friend CountedLength operator+(CountedLength a, CountedLength b) {
    return {a.cost + b.cost, a.alone + b.alone};
  }
  friend CountedLength operator-(CountedLength a, CountedLength b) {
    return {a.cost - b.cost, a.alone - b.alone};
  }
  friend bool operator<(CountedLength a, CountedLength b) {
    return a.alone != b.alone ? a.alone < b.alone : a.cost < b.cost;
  }
};

/// The allowed pairs, by row.
class AssignmentEdges {
 public:
  struct Edge {
    int column;
    double cost;
  };

  void set(int rows, int columns, std::span<const AssignmentCost> costs) {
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

  [[nodiscard]] std::span<const Edge> of(int row) const {
    return {edges_.data() + starts_[row], edges_.data() + starts_[row + 1]};
  }

 private:
  std::vector<std::size_t> starts_;
  std::vector<Edge> edges_;
};

/// Each row has a column of its own that stands for staying alone. Columns have prices, which fall
/// from 0 once they are taken, and each row holds the one whose cost less its price is least.
template <class Length>
class AugmentingPaths {
 public:
  AugmentingPaths(const AssignmentEdges& edges, Assignment& result, Length far)
      : edges_(edges), result_(result), far_(far) {}

  /// False if a row must stay alone although the cost of that is `far`.
  bool solve(int rows, int columns, Length alone) {
    alone_ = alone;
    result_.column_of.assign(rows, -1);
    result_.row_of.assign(columns, -1);
    row_prices_.resize(rows);
    columns_.assign(columns, {Length{0}, far_});
    free_rows_.clear();
    for (int row = 0; row < rows; ++row) bid(row);
    return std::ranges::all_of(free_rows_, [&](int row) { return add_row(row); });
  }

 private:
  struct Column {
    Length price;
    Length distance;
    int from = -1;
    bool settled = false;
  };
  struct Waiting {
    Length distance;
    int column;

    friend bool operator>(const Waiting& a, const Waiting& b) { return b.distance < a.distance; }
  };
  /// The shortest path so far that ends in a free column, or with −1 leaves `row` alone.
  struct End {
    Length distance;
    int row = -1;
    int column = -1;
  };

  /// Jonker and Volgenant's augmenting row reduction: a row takes its best column, at the price at
  /// which the second best would do as well, and the row that held it bids next.
  void bid(int row) {
    // Close rivals can outbid each other for long, and a search then settles it sooner.
    for (auto bids = std::min<std::size_t>(row_prices_.size(), 1024); bids > 0; --bids) {
      Length best = alone_;
      Length second = alone_;
      int chosen = -1;
      for (const auto& [column, cost] : edges_.of(row)) {
        const Length length = Length{cost} - columns_[column].price;
        second = std::min(second, std::max(best, length));
        chosen = length < best ? column : chosen;
        best = std::min(best, length);
      }
      if (chosen < 0) break;
      const int holder = result_.row_of[chosen];
      if (holder >= 0 && !(best < second && second < far_)) break;
      row_prices_[row] = second < far_ ? second : best;
      columns_[chosen].price = columns_[chosen].price - (row_prices_[row] - best);
      result_.row_of[chosen] = row;
      result_.column_of[row] = chosen;
      if (holder < 0) return;
      result_.column_of[holder] = -1;
      row = holder;
    }
    free_rows_.push_back(row);
  }

  /// Dijkstra's search over reduced costs, which visits only what is nearer than a free column.
  bool add_row(int start) {
    End end{far_};
    waiting_.clear();
    reached_.clear();
    row_prices_[start] = Length{0};
    leave(start, Length{0}, end);
    while (!waiting_.empty() && waiting_.front().distance < end.distance) {
      const int nearest = waiting_.front().column;
      std::pop_heap(waiting_.begin(), waiting_.end(), std::greater{});
      waiting_.pop_back();
      Column& column = columns_[nearest];
      if (column.settled) continue;
      column.settled = true;
      leave(result_.row_of[nearest], column.distance, end);
    }
    if (end.row < 0) return false;

    row_prices_[start] = end.distance;
    for (const int index : reached_) {
      Column& column = columns_[index];
      if (column.settled) {
        const Length gain = end.distance - column.distance;
        Length& row_price = row_prices_[result_.row_of[index]];
        row_price = row_price + gain;
        column.price = column.price - gain;
      }
      column.distance = far_;
      column.settled = false;
    }
    for (int row = end.row, column = end.column;; row = columns_[column].from) {
      if (column >= 0) result_.row_of[column] = row;
      std::swap(result_.column_of[row], column);
      if (row == start) return true;
    }
  }

  void leave(int row, Length so_far, End& end) {
    const Length offset = so_far - row_prices_[row];
    if (offset + alone_ < end.distance) end = {offset + alone_, row, -1};
    for (const auto& [index, cost] : edges_.of(row)) {
      Column& column = columns_[index];
      const Length distance = offset + Length{cost} - column.price;
      if (!(distance < std::min(end.distance, column.distance)) || column.settled) continue;
      if (result_.row_of[index] < 0) {
        end = {distance, row, index};
        continue;
      }
      if (!(column.distance < far_)) reached_.push_back(index);
      column.distance = distance;
      column.from = row;
      waiting_.push_back({distance, index});
      std::push_heap(waiting_.begin(), waiting_.end(), std::greater{});
    }
  }

  const AssignmentEdges& edges_;
  Assignment& result_;
  Length far_;
  Length alone_{0};
  std::vector<Length> row_prices_;
  std::vector<Column> columns_;
  std::vector<int> free_rows_;
  std::vector<Waiting> waiting_;
  std::vector<int> reached_;
};

}  // namespace

class AssignmentSolver::Search {
 public:
  const Assignment& solve(int rows, int columns, std::span<const AssignmentCost> costs,
                          AssignmentGoal goal) {
    edges_.set(rows, columns, costs);
    if (!plain_.solve(rows, columns, goal == AssignmentGoal::most_pairs ? HUGE_VAL : 0)) {
      counted_.solve(rows, columns, {0, 1});
    }
    result_.cost = 0;
    for (int row = 0; row < rows; ++row) {
      if (result_.column_of[row] < 0) continue;
      double least = largest_cost;
      for (const auto& [column, cost] : edges_.of(row)) {
        if (column == result_.column_of[row]) least = std::min(least, cost);
      }
      result_.cost += least;
    }
    return result_;
  }

 private:
  AssignmentEdges edges_;
  Assignment result_;
  AugmentingPaths<double> plain_{edges_, result_, HUGE_VAL};
  AugmentingPaths<CountedLength> counted_{edges_, result_, {0, std::numeric_limits<int>::max()}};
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
