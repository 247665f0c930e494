#include "host/reduce/weak_discrete.hpp"

#include <utility>

#include "host/mixture/device_probes.hpp"
#include "host/reduce/descent.hpp"
#include "host/reduce/optimiser.hpp"

namespace credent {

ReduceResult fit_to_probes(Context& context, const GaussianMixture& original,
                           const GaussianMixture& start, const ReduceOptions& options) {
  const WeakOptions weak = options.weak.resolved(original.mean(), original.covariance());
  const DeviceProbes probes(context, place_probes(context, {original}, options.probes, weak),
                            original.dimension());
  const Eigen::VectorXd target = probes.responses(components_of(original));
  const auto objective = [&](const Components& at, Components& gradient) {
    const Eigen::VectorXd gaps = probes.responses(at) - target;
    probes.add_gradient(at, 2 * gaps, gradient);
    return gaps.squaredNorm();
  };
  auto [mixture, summary] = optimise_mixture(context, start, weak.blur, objective,
                                             options.iterations.value_or(default_iterations));
  return {std::move(mixture), {summary.stop_reason, summary.iterations}};
}

}  // namespace credent
