#include "host/filter/particles/conversion.hpp"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "credent/reduce/optimal_sample.hpp"
#include "credent/reduce/reduce.hpp"

namespace credent {

GaussianMixture to_mixture(Context& context, ParticleSet& particles, const Eigen::VectorXd& quantum,
                           int components) {
  constexpr int stand_ins = 1000;
  PointSet points = particles.deviations();
  if (points.size() > stand_ins) {
    points = optimal_sample(context, points, {.points = stand_ins, .iterations = 0}).points;
  }
  const Estimate& estimate = particles.summary().estimate;
  Smoothing smoothing(points.dimension());
  smoothing.choose(estimate.covariance, quantum);

  // Particles can lie in a subspace, which a Gaussian cannot.
  Eigen::MatrixXd kernel = smoothing.spread * smoothing.spread.transpose();
  kernel.diagonal().array() += 1e-12 * estimate.covariance.diagonal().array() +
                               std::numeric_limits<float>::min();
  const Eigen::MatrixXd means = points.points() * smoothing.shrink.transpose();
  const GaussianMixture kernels(points.weights(), means, std::vector(points.size(), kernel));
  return reduce(context, kernels, {.method = ReduceMethod::runnalls, .components = components})
      .mixture.transformed(Eigen::MatrixXd::Identity(means.cols(), means.cols()), estimate.mean);
}

void resample_weakly(Context& context, ParticleSet& particles, WeakOptions options) {
  // The next update undoes any finer placement.
  constexpr int iterations = 15;
  const Eigen::VectorXd& mean = particles.summary().estimate.mean;
  if (options.window_mean.size() == 1) options.window_mean.setConstant(mean.size(), double{options.window_mean[0]});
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
