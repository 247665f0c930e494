#include "host/reduce/strata.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

namespace credent {
namespace {

void split(const Eigen::MatrixXd& points, std::span<Eigen::Index> rows, Eigen::Index depth) {
  if (rows.size() < 2) return;
  const double* column = points.col(depth % points.cols()).data();
  const auto half = std::ssize(rows) / 2;
  // Ties go by row, so that the order is the same in every standard library.
  std::nth_element(rows.begin(), rows.begin() + half, rows.end(),
                   [column](Eigen::Index a, Eigen::Index b) {
                     return std::pair(column[a], a) < std::pair(column[b], b);
                   });
  split(points, rows.first(half), depth + 1);
  split(points, rows.subspan(half), depth + 1);
}

}  // namespace

Strata::Strata(const Eigen::MatrixXd& points, const Eigen::VectorXd& weights)
    : order_(points.rows()) {
  std::iota(order_.begin(), order_.end(), 0);
  if (points.cols() > 0) split(points, order_, 0);
  running_weights_.reserve(order_.size());
  double total = 0;
  for (const Eigen::Index row : order_) running_weights_.push_back(total += weights[row]);
}

std::vector<Eigen::Index> Strata::picks(Eigen::Index count) const {
  std::vector<Eigen::Index> rows(count);
  const double step = running_weights_.back() / static_cast<double>(count);
  for (Eigen::Index i = 0; i < count; ++i) {
    const auto place = std::ranges::lower_bound(running_weights_, (i + 0.5) * step);
    rows[i] = order_[place - running_weights_.begin()];
  }
  return rows;
}

}  // namespace credent
