#include "host/plot/view.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace credent::plot {
namespace {

using Eigen::Index;

constexpr double min_tail = 0.01;
/// Rows that stand in for the data when quantiles are taken.
constexpr Index quantile_sample_size = 20'000;

/// Of a mixture in one dimension, by bisection.
double quantile(const GaussianMixture& mixture, double probability) {
  const Eigen::ArrayXd weights = mixture.weights();
  const Eigen::ArrayXd means = mixture.means().col(0);
  Eigen::ArrayXd deviations(mixture.size());
  for (int k = 0; k < mixture.size(); ++k) deviations[k] = mixture.covariance_factor(k)(0, 0);
  Range bracket{(means - 8 * deviations).minCoeff(), (means + 8 * deviations).maxCoeff()};
  while (bracket.width() > deviations.minCoeff() / 100) {
    const double middle = bracket.low / 2 + bracket.high / 2;
    if (middle <= bracket.low || middle >= bracket.high) break;
    const Eigen::ArrayXd z = (means - middle) / deviations / std::numbers::sqrt2;
    const double below = (weights * z.unaryExpr([](double v) { return std::erfc(v) / 2; })).sum();
    (below < probability ? bracket.low : bracket.high) = middle;
  }
  return bracket.low;
}

/// Extends `bulk` to that of `values`, and then to the values that lie not far beyond.
Range with_values(Range bulk, Eigen::VectorXd values, double tail) {
  std::sort(values.begin(), values.end());
  const auto cut = static_cast<Index>(tail * static_cast<double>(values.size()));
  bulk = joined(bulk, {values[cut], values[values.size() - 1 - cut]});
  const Range fences = bulk.widened(bulk.width() / 3);
  for (const double value : values) {
    if (fences.contains(value)) bulk = joined(bulk, {value, value});
  }
  return bulk;
}

}  // namespace

Range joined(Range a, Range b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

std::vector<Index> stratified_rows(const Eigen::VectorXd& weights, Index count) {
  std::vector<Index> rows;
  const auto target = [&] {
    const auto slice = static_cast<double>(rows.size());
    return (slice + std::fmod(0.5 + slice * std::numbers::phi, 1.0)) / static_cast<double>(count);
  };
  double passed = 0;
  double next = target();
  for (Index row = 0; row < weights.size(); ++row) {
    passed += weights[row];
    for (; std::ssize(rows) < count && next < passed; next = target()) rows.push_back(row);
  }
  return rows;
}

std::vector<Index> rows_to_draw(const PointSet& data, Index limit) {
  std::vector<Index> rows;
  for (Index row = 0; row < data.size() && std::ssize(rows) <= limit; ++row) {
    if (data.weights()[row] > 0) rows.push_back(row);
  }
  if (std::ssize(rows) <= limit) return rows;
  rows = stratified_rows(data.weights(), limit);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return rows;
}

std::vector<Range> view_ranges(const GaussianMixture& mixture, const PointSet* data, int columns) {
  std::vector<Index> sample;
  double tail = min_tail;
  if (data != nullptr) {
    sample = stratified_rows(data->weights(), quantile_sample_size);
    const double one_row = data->weights().squaredNorm();
    tail = std::clamp(2.5 * one_row, min_tail, 0.15);
  }
  std::vector<Range> ranges;
  for (int column = 0; column < columns; ++column) {
    const GaussianMixture marginal = mixture.marginal({column});
    Range range{quantile(marginal, tail), quantile(marginal, 1 - tail)};
    // The model is cut at the same share as the data, since it may have a component on an outlier.
    // The margin gives back what that takes from the outermost contour.
    range = range.widened(range.width() * (0.06 + 4 * tail));
    if (data != nullptr) range = with_values(range, data->points()(sample, column), tail);
    // The second margin keeps neighbouring pixels apart in float64.
    ranges.push_back(range.widened(std::max(0.03 * range.width(), 1e-12 * std::abs(range.low))));
  }
  return ranges;
}

}  // namespace credent::plot
