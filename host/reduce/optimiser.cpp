#include "host/reduce/optimiser.hpp"

#include <limits>

#include "host/mixture/support.hpp"
#include "host/reduce/descent.hpp"

namespace credent {

OptimisedMixture optimise_mixture(Executor& executor, const GaussianMixture& start,
                                  const Eigen::MatrixXd& blur, const MixtureObjective& objective,
                                  int iterations) {
  Descent descent(parametrise(support(start), blur, start.mean(), start.covariance()), iterations);
  const StepwiseMinimiser& minimiser = descent.minimiser();
  while (!minimiser.done()) {
    executor.poll();
    const Components& at = descent.parameters().components();
    descent.advance(at.means.allFinite() && at.covariances.allFinite()
                        ? objective(at, descent.gradient())
                        : std::numeric_limits<double>::infinity());
  }
  if (minimiser.summary().iterations == 0) return {start, minimiser.summary()};
  descent.parameters().move_to(minimiser.x());
  return {descent.parameters().mixture(), minimiser.summary()};
}

}  // namespace credent
