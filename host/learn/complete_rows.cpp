#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "credent/core/error.hpp"
#include "credent/mixture/conditional.hpp"
#include "host/learn/columns.hpp"
#include "host/learn/incomplete_rows.hpp"

namespace credent {
namespace {

/// What the observed cells of one column show.
struct Observed {
  /// Ascending.
  std::vector<double> values;
  double mean = 0;
  /// 1 for a constant column.
  double scale = 1;
  /// To which the values are rounded, or 0.
  double step = 0;

  [[nodiscard]] double value_at(double standardised) const {
    if (values.front() == values.back()) return values.front();
    const double value = mean + scale * standardised;
    if (step == 0) return value;
    // A rounded value that occurs in the column must match it to the last bit.
    const double rounded = values.front() + step * std::round((value - values.front()) / step);
    const auto match = std::ranges::lower_bound(values, rounded - step / 2);
    return match != values.end() && *match < rounded + step / 2 ? *match : rounded;
  }
};

Observed observe(const Eigen::MatrixXd& rows, int column, const FitOptions& options) {
  std::vector<double> cells;
  for (const double cell : rows.col(column)) {
    if (!std::isnan(cell)) cells.push_back(cell);
  }
  if (cells.empty()) {
    throw InvalidArgument(fmt::format("column \"{}\" has no value; select the other columns",
                                      column_name(options, column)));
  }
  const Eigen::Map<const Eigen::VectorXd> values(cells.data(), std::ssize(cells));
  sort_numbers(cells);
  if (cells.front() == cells.back()) return {.values = {cells[0]}, .mean = cells[0]};
  const ColumnScale measured = measure_column(values);
  const Eigen::VectorXd offsets = values.array() - values.mean();
  return {.values = cells,
          .mean = values.mean(),
          .scale = offsets.blueNorm() / std::sqrt(cells.size()),
          .step = measured.rounded ? measured.resolution : 0};
}

/// By EM from the standard normal density.
GaussianMixture likeliest_gaussian(const IncompleteRows& rows, int d) {
  constexpr int most_passes = 100;
  constexpr double tolerance = 1e-5;
  constexpr double ridge = 1e-10;
  Eigen::MatrixXd covariance = Eigen::MatrixXd::Identity(d, d);
  GaussianMixture gaussian(Eigen::VectorXd::Ones(1), Eigen::MatrixXd::Zero(1, d), {covariance});
  double previous = -std::numeric_limits<double>::infinity();
  for (int pass = 0; pass < most_passes; ++pass) {
    const MomentSums sums = rows.responsibilities(gaussian);
    const double likelihood = sums.log_likelihood() / sums.mass(0);
    if (likelihood - previous < tolerance) break;
    previous = likelihood;
    const Eigen::VectorXd shift = sums.first(0) / sums.mass(0);
    sums.second(0, covariance);
    covariance = covariance / sums.mass(0) - shift * shift.transpose();
    covariance.diagonal().array() += ridge * (1 + covariance.trace());
    gaussian = {gaussian.weights(), gaussian.means() + shift.transpose(), {covariance}};
  }
  return gaussian;
}

}  // namespace

Eigen::MatrixXd complete_rows(Context& context, const Eigen::MatrixXd& rows,
                              const Eigen::VectorXd& weights, const FitOptions& options) {
  if (!rows.hasNaN()) return rows;
  const auto d = static_cast<int>(rows.cols());
  std::vector<Observed> columns;
  Eigen::MatrixXd standardised(rows.rows(), d);
  for (int j = 0; j < d; ++j) {
    columns.push_back(observe(rows, j, options));
    standardised.col(j) = (rows.col(j).array() - columns[j].mean) / columns[j].scale;
  }
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(d, d);
  const GaussianMixture gaussian = likeliest_gaussian(
      {context, Eigen::VectorXd::Zero(d), identity, /*diagonal=*/false, standardised, weights}, d);

  Eigen::MatrixXd result = complete(context, gaussian, standardised, {.seed = options.seed});
  for (int j = 0; j < d; ++j) {
    for (double& cell : result.col(j)) cell = columns[j].value_at(cell);
  }
  return rows.array().isNaN().select(result, rows);
}

Eigen::MatrixXd complete_rows_from(Context& context, const Eigen::MatrixXd& rows,
                                   const GaussianMixture& guide, const FitOptions& options) {
  Eigen::MatrixXd result = complete(context, guide, rows, {.seed = options.seed});
  for (int j = 0; j < guide.dimension(); ++j) {
    const Observed column = observe(rows, j, options);
    for (double& cell : result.col(j)) cell = column.value_at((cell - column.mean) / column.scale);
  }
  return rows.array().isNaN().select(result, rows);
}

}  // namespace credent
