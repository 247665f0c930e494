#include "host/learn/curve_tangents.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/mixture/small_matrix.hpp"

namespace credent {
namespace {

/// A gate's deviation, in spacings h. A tangent then misses a curvature c by this mean and
/// deviation, in units of c·h².
constexpr double gate_width = 0.35;
constexpr double mean_miss = 0.066;
constexpr double miss_deviation = 0.085;
/// The spacing aims at a miss of this share of the noise.
constexpr double allowed_miss = 0.2;
/// The noise is that of the points within about a kernel length, and of this many typical ones.
constexpr double typical_residuals = 12;

/// The edges of cells that each have one tangent.
Eigen::VectorXd cell_edges(const GaussianProcess& process, int most) {
  const auto inputs = process.scaled_inputs().col(0);
  // The range of uniform inputs ends about one spacing beyond the outermost.
  const double margin = 2 * (inputs.maxCoeff() - inputs.minCoeff()) / inputs.size();
  const double lowest = inputs.minCoeff() - margin;
  const double range = inputs.maxCoeff() + margin - lowest;
  const auto steps = static_cast<int>(std::clamp(10 * range, 16.0, 2000.0));
  const double step = range / steps;
  const Eigen::VectorXd squares =
      process.trace(Eigen::VectorXd::LinSpaced(steps, lowest + step / 2, lowest + range - step / 2))
          .curvatures.rowwise()
          .squaredNorm();

  // Tangents up to each step. The curvature is smoothed, so that neighbours have similar gates.
  Eigen::VectorXd counts = Eigen::VectorXd::Zero(steps + 1);
  for (int i = 0; i < steps; ++i) {
    const int first = std::max(i - 3, 0);
    const double curvature =
        std::sqrt(squares.segment(first, std::min(i + 4, steps) - first).mean());
    const double density =
        std::sqrt(miss_deviation * curvature / (allowed_miss * process.noise_deviation()));
    counts[i + 1] = counts[i] + step * std::max(density, 2.0);
  }
  const auto cells = static_cast<int>(std::clamp<double>(std::ceil(counts[steps]), 1, most));
  Eigen::VectorXd edges(cells + 1);
  for (int k = 0, i = 0; k <= cells; ++k) {
    const double count = counts[steps] * k / cells;
    while (i + 1 < steps && counts[i + 1] < count) ++i;
    edges[k] = lowest + step * (i + (count - counts[i]) / (counts[i + 1] - counts[i]));
  }
  return edges;
}

}  // namespace

GaussianMixture curve_tangents(const GaussianProcess& process, int most) {
  const Eigen::VectorXd edges = cell_edges(process, most);
  const Eigen::Index count = edges.size() - 1;
  const Eigen::VectorXd spacings = edges.tail(count) - edges.head(count);
  const Eigen::VectorXd centres = edges.head(count) + spacings / 2;
  const GaussianProcess::Trace trace = process.trace(centres);
  const Eigen::VectorXd doubts = process.relative_variances(trace);
  const Eigen::MatrixXd residuals = process.standardised_residuals();
  const Eigen::MatrixXd typical = residuals.transpose().lazyProduct(residuals) / residuals.rows();

  const Eigen::Index outputs = residuals.cols();
  const Eigen::Index d = 1 + outputs;
  Eigen::MatrixXd means(count, d);
  Eigen::MatrixXd factors = Eigen::MatrixXd::Zero(d, d * count);
  for (Eigen::Index k = 0; k < count; ++k) {
    const Eigen::VectorXd bend = trace.curvatures.row(k).transpose() * spacings[k] * spacings[k];
    means.row(k) << centres[k], trace.means.row(k) + mean_miss * bend.transpose();
    const auto shares = trace.correlations.col(k);
    const Eigen::MatrixXd weighted = shares.asDiagonal() * residuals;
    Eigen::MatrixXd noise =
        weighted.transpose().lazyProduct(residuals) + typical_residuals * typical;
    noise *= doubts[k] / (shares.sum() + typical_residuals);
    noise += miss_deviation * miss_deviation * bend.lazyProduct(bend.transpose());
    noise.diagonal().array() += 1e-12 * (1 + noise.trace());

    auto factor = factors.middleCols(k * d, d);
    factor.col(0) << 1, trace.slopes.row(k).transpose();
    factor.col(0) *= gate_width * spacings[k];
    factor.bottomRightCorner(outputs, outputs) = small::lower_factor(noise);
  }
  return GaussianMixture::from_factors(spacings.array().log(), std::move(means),
                                       std::move(factors));
}

}  // namespace credent
