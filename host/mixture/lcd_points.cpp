// The mean gaps of lcd.hpp in which point sets take part.

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "host/mixture/lcd.hpp"
#include "host/mixture/small_matrix.hpp"

namespace credent {
namespace {

/// A pair of tiles fills a GPU, and one tile stays in the first cache of a CPU.
Eigen::Index point_tile_rows(Context& context, int dimension) {
  if (context.device_kind() != "cpu") return 1 << 13;
  return dimension <= 16 ? 256 : 128;
}

/// The points as (x − `origin`) · `scale`, with their weights, `rows` at a time.
std::vector<DeviceRows> upload_tiles(Context& context, const PointSet& set, Eigen::Index rows,
                                     const Eigen::RowVectorXd& origin, double scale) {
  std::vector<DeviceRows> tiles;
  for (Eigen::Index first = 0; first < set.size(); first += rows) {
    const Eigen::Index count = std::min(rows, set.size() - first);
    tiles.emplace_back(context, (set.points().middleRows(first, count).rowwise() - origin) * scale,
                       set.weights().segment(first, count), Precision::float64);
  }
  return tiles;
}

/// Along its principal axes a component is diagonal at every width.
double gap_along_axes(Context& context, const GaussianMixture& f, int k, const PointSet& g,
                      const Quadrature& widths) {
  constexpr Eigen::Index piece = 2048;
  const int d = f.dimension();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> axes(f.covariance(k));
  TermSet terms(static_cast<int>(widths.nodes.size()), d, /*diagonal=*/true);
  const Eigen::VectorXd origin = Eigen::VectorXd::Zero(d);
  Eigen::MatrixXd factor = Eigen::MatrixXd::Zero(d, d);
  for (int n = 0; n < terms.size(); ++n) {
    const double spread = 2 * widths.nodes[n] * widths.nodes[n];
    double excess = 0;  // det(I + Σ / 2b²) − 1
    for (int i = 0; i < d; ++i) {
      const double variance = std::max(0.0, axes.eigenvalues()[i]);
      excess = std::min(1e300, excess + (1 + excess) * (variance / spread));
      factor(i, i) = std::sqrt(variance + spread);
    }
    terms.set_peak(n, -0.5 * std::log1p(excess), origin, factor);
  }
  double sum = 0;
  for (Eigen::Index first = 0; first < g.size(); first += piece) {
    context.poll();
    const Eigen::Index count = std::min(piece, g.size() - first);
    const Eigen::MatrixXd turned = small::times(
        g.points().middleRows(first, count).rowwise() - f.means().row(k), axes.eigenvectors());
    const DeviceRows rows(context, turned, g.weights().segment(first, count), Precision::float64);
    sum += widths.weights.dot(rows.gaps(terms));
  }
  return sum;
}

}  // namespace

double mean_gap(Context& context, const GaussianMixture& f, const PointSet& g,
                const Quadrature& widths) {
  if (f.dimension() <= 4 || context.device_kind() != "cpu" || f.axis_aligned()) {
    const DeviceRows rows(context, g.points(), g.weights(), Precision::float64);
    return f.weights().dot(data_gaps(rows, f, widths));
  }
  Eigen::VectorXd gaps(f.size());
  context.for_each(f.size(), 1, [&](std::int64_t begin, std::int64_t end) {
    for (auto k = static_cast<int>(begin); k < end; ++k) {
      gaps[k] = gap_along_axes(context, f, k, g, widths);
    }
  });
  return f.weights().dot(gaps);
}

double mean_gap(Context& context, const PointSet& f, const PointSet& g, double b_max) {
  const Eigen::RowVectorXd low =
      f.points().colwise().minCoeff().cwiseMin(g.points().colwise().minCoeff());
  const Eigen::RowVectorXd high =
      f.points().colwise().maxCoeff().cwiseMax(g.points().colwise().maxCoeff());
  // The box's point nearest to zero: measuring from there costs no coordinate any digits.
  const Eigen::RowVectorXd origin = low.cwiseMax(0).cwiseMin(high);
  const double scale = 0.5 / b_max;
  const double reach = ((high - low) * scale).squaredNorm();
  const bool same = f.size() == g.size() && f.points() == g.points() && f.weights() == g.weights();
  const Eigen::Index rows = point_tile_rows(context, f.dimension());
  const std::vector<DeviceRows> left = upload_tiles(context, f, rows, origin, scale);
  const std::vector<DeviceRows> right = upload_tiles(context, g, rows, origin, scale);
  const std::int64_t across = std::ssize(right);
  const std::int64_t pairs = same ? across * (across + 1) / 2 : std::ssize(left) * across;
  double sum = 0;
  for (std::int64_t i = 0, done = 0; i < std::ssize(left); ++i) {
    context.report("comparing points", static_cast<double>(done) / static_cast<double>(pairs));
    const auto weights = f.weights().segment(i * rows, left[i].size());
    // A set's gaps to itself are symmetric, so half of the tiles suffice.
    const std::int64_t first = same ? i : 0;
    Eigen::VectorXd parts(across - first);
    context.for_each(parts.size(), 1, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t j = begin; j < end; ++j) {
        context.poll();
        parts[j] = weights.dot(right[first + j].point_gaps(left[i], reach));
      }
    });
    sum += same ? 2 * parts.sum() - parts[0] : parts.sum();
    done += parts.size();
  }
  return 0.5 * b_max * b_max * sum;
}

}  // namespace credent
