// Shortest augmenting paths through a full matrix. A step is one pass of vector instructions over a
// column, which does not note where each distance came from: only the final path needs that.

#include "host/solve/dense_assignment.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace credent {
namespace {

class DenseAssignment {
 public:
  explicit DenseAssignment(const Eigen::Ref<const Eigen::MatrixXd>& costs)
      : costs_(costs),
        row_of_(costs.cols(), -1),
        column_of_(costs.rows(), -1),
        free_rows_(costs.rows()),
        prices_(Eigen::ArrayXd::Zero(costs.rows())),
        distances_((costs.rows() + block - 1) / block * block) {
    std::iota(free_rows_.begin(), free_rows_.end(), 0);
  }

  std::vector<int> run() {
    for (int column = 0; column < costs_.cols(); ++column) augment(search(column));
    return std::move(row_of_);
  }

 private:
  static constexpr double far = std::numeric_limits<double>::infinity();
  static constexpr int block = 16;
  using Block = Eigen::Array<double, block, 1>;

  struct Visit {
    int column;
    /// The distance of a row through this column is its cost, less its price, plus this.
    double offset;
    /// The nearest row after this visit.
    int row = -1;
    double distance = 0;
    double price = 0;
  };

  /// Lowers the distances by those through a column, and returns the nearest row.
  int relax(const Visit& visit) {
    const double* costs = costs_.col(visit.column).data();
    const Eigen::Index rows = costs_.rows();
    double least = far;
    Eigen::Index nearest = 0;
    for (Eigen::Index first = 0; first < rows; first += block) {
      auto own = distances_.segment<block>(first);
      if (first + block <= rows) {
        own = own.min(Block::Map(costs + first) - prices_.segment<block>(first) + visit.offset);
      } else {
        for (Eigen::Index i = first; i < rows; ++i) {
          distances_[i] = std::min(distances_[i], costs[i] - prices_[i] + visit.offset);
        }
      }
      if (const double lowest = own.minCoeff(); lowest < least) {
        least = lowest;
        nearest = first;
      }
    }
    while (distances_[nearest] != least) ++nearest;
    if (column_of_[nearest] < 0) return static_cast<int>(nearest);
    // Among equals a free row ends the search.
    const auto free =
        std::ranges::find(free_rows_, least, [&](int row) { return distances_[row]; });
    return free == free_rows_.end() ? static_cast<int>(nearest) : *free;
  }

  /// Dijkstra's, up to a free row, whose distance it returns. An infinite price settles a row.
  double search(int start) {
    distances_.setConstant(far);
    visits_.assign(1, {start, 0});
    while (true) {
      Visit& visit = visits_.back();
      visit.row = relax(visit);
      visit.distance = std::exchange(distances_[visit.row], far);
      visit.price = std::exchange(prices_[visit.row], -far);
      const int column = column_of_[visit.row];
      if (column < 0) return visit.distance;
      visits_.push_back({column, visit.distance - (costs_(visit.row, column) - visit.price)});
    }
  }

  void augment(double length) {
    for (const Visit& visit : visits_) prices_[visit.row] = visit.price - (length - visit.distance);
    std::erase(free_rows_, visits_.back().row);
    // The row of one visit is held by the column of the next.
    for (auto end = visits_.end(); end != visits_.begin();) {
      const int row = end[-1].row;
      end = std::ranges::min_element(visits_.begin(), end, {}, [&](const Visit& visit) {
        return costs_(row, visit.column) + visit.offset;
      });
      row_of_[end->column] = row;
      column_of_[row] = end->column;
    }
  }

  const Eigen::Ref<const Eigen::MatrixXd>& costs_;
  std::vector<int> row_of_;
  std::vector<int> column_of_;
  std::vector<int> free_rows_;
  Eigen::ArrayXd prices_;
  /// In whole blocks.
  Eigen::ArrayXd distances_;
  std::vector<Visit> visits_;
};

}  // namespace

std::vector<int> assign_all_columns(const Eigen::Ref<const Eigen::MatrixXd>& costs) {
  return DenseAssignment(costs).run();
}

}  // namespace credent
