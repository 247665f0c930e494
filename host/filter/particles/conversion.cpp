#include "host/filter/particles/conversion.hpp"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "credent/reduce/optimal_sample.hpp"
#include "credent/reduce/reduce.hpp"
#include "host/mixture/small_matrix.hpp"

namespace credent {
namespace {

/// Some of the particles.
struct Cell {
  /// `scales` makes the states' variances comparable.
  Cell(PointSet members, double share, const Eigen::VectorXd& scales)
      : points(std::move(members)),
        weight(share),
        mean(points.mean()),
        covariance(points.covariance()),
        scatter(weight * covariance.diagonal().cwiseProduct(scales).maxCoeff(&axis)) {}

  bool operator<(const Cell& other) const { return scatter < other.scatter; }

  PointSet points;
  double weight;
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
  /// The state along which it scatters most.
  int axis = 0;
  double scatter;
};

/// Cuts the cell of the most scatter at its mean, up to `count` - 1 times. Cells of equal weight
/// would not do: one of them would span the gap between two modes.
std::vector<Cell> cut_into_cells(PointSet points, const Eigen::VectorXd& variances, int count) {
  const Eigen::VectorXd scales = (variances.array() > 0).select(variances.cwiseInverse(), 0);
  std::vector<Cell> cells;
  cells.emplace_back(std::move(points), 1, scales);
  for (int cut = 1; cut < count && cells.front().scatter > 0; ++cut) {
    std::pop_heap(cells.begin(), cells.end());
    const Cell whole = std::move(cells.back());
    cells.pop_back();
    const Eigen::MatrixXd& members = whole.points.points();
    std::vector<Eigen::Index> sides[2];
    for (Eigen::Index n = 0; n < members.rows(); ++n) {
      if (whole.points.weights()[n] == 0) continue;
      sides[members(n, whole.axis) < whole.mean[whole.axis] ? 0 : 1].push_back(n);
    }
    for (const std::vector<Eigen::Index>& rows : sides) {
      if (rows.empty()) continue;
      PointSet part(members(rows, Eigen::all), whole.points.weights()(rows));
      const double weight = whole.weight * part.total_weight();
      cells.emplace_back(std::move(part), weight, scales);
      std::push_heap(cells.begin(), cells.end());
    }
  }
  return cells;
}

}  // namespace

GaussianMixture to_mixture(Context& context, ParticleSet& particles, const Eigen::VectorXd& quantum,
                           int components) {
  constexpr int most_cells = 1000;
  PointSet points = particles.deviations();
  const Estimate& estimate = particles.summary().estimate;
  const int d = points.dimension();
  ParticleSmoothing smoothing(d);
  smoothing.choose(estimate.covariance, quantum);

  // Particles can lie in a subspace, which a Gaussian cannot.
  Eigen::MatrixXd kernel = small::times(smoothing.spread, smoothing.spread.transpose());
  kernel.diagonal().array() +=
      1e-9 * estimate.covariance.diagonal().array() + std::numeric_limits<float>::min();
  const std::vector<Cell> cells =
      cut_into_cells(std::move(points), estimate.covariance.diagonal(), most_cells);
  Eigen::VectorXd weights(cells.size());
  Eigen::MatrixXd means(cells.size(), d);
  std::vector<Eigen::MatrixXd> covariances;
  for (Eigen::Index k = 0; k < weights.size(); ++k) {
    weights[k] = cells[k].weight;
    means.row(k) = small::times(smoothing.shrink, cells[k].mean).transpose();
    covariances.emplace_back(small::congruent(smoothing.shrink, cells[k].covariance) + kernel);
  }
  return reduce(context, GaussianMixture(weights, means, covariances),
                {.method = ReduceMethod::runnalls, .components = components})
      .mixture.transformed(Eigen::MatrixXd::Identity(d, d), estimate.mean);
}

void resample_weakly(Context& context, ParticleSet& particles, WeakOptions options) {
  // The next update undoes any finer placement.
  constexpr int iterations = 15;
  const Eigen::VectorXd& mean = particles.summary().estimate.mean;
  if (options.window_mean.size() == 1)
    options.window_mean.setConstant(mean.size(), double{options.window_mean[0]});
  if (options.window_mean.size() == mean.size()) options.window_mean -= mean;
  const OptimalSample sample = optimal_sample(context, particles.deviations(),
                                              {.points = static_cast<int>(particles.count()),
                                               .equal_weights = true,
                                               .iterations = iterations,
                                               .weak = std::move(options),
                                               .seed = particles.draw_word()});
  particles.replace(sample.points.points());
}

}  // namespace credent
