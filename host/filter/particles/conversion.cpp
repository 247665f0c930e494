#include "host/filter/particles/conversion.hpp"

#include <limits>
#include <utility>
#include <vector>

#include "credent/reduce/optimal_sample.hpp"
#include "credent/reduce/reduce.hpp"
#include "host/filter/particles/cells.hpp"
#include "host/mixture/small_matrix.hpp"

namespace credent {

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
  const std::vector<ParticleCell> cells =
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
