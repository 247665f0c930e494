#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "host/mixture/device_probes.hpp"
#include "host/mixture/probe_families.hpp"
#include "host/reduce/descent.hpp"
#include "host/reduce/refinement.hpp"

namespace credent {
namespace {

Descent descent_from(const Refinement& refinement, const ReduceOptions& options) {
  const Eigen::VectorXd mean = refinement.original->mean();
  const Eigen::MatrixXd covariance = refinement.original->covariance();
  return {parametrise(refinement.result->mixture, options.weak.resolved(mean, covariance).blur,
                      mean, covariance),
          options.iterations.value_or(default_iterations)};
}

DeviceProbes probes_for(Context& context, Refinements group, const ReduceOptions& options) {
  const auto placed = [&](int m) {
    return place_compact_probes(context, {*group[m].original}, options.probes, options.weak);
  };
  return {context, options.probes.given ? 1 : static_cast<int>(group.size()), placed,
          group[0].original->dimension()};
}

Eigen::MatrixXd responses_of_originals(const DeviceProbes& probes, Refinements group) {
  std::vector<Components> originals;
  std::vector<const Components*> list;
  originals.reserve(group.size());
  for (const Refinement& one : group) {
    list.push_back(&originals.emplace_back(components_of(*one.original)));
  }
  return probes.responses(list);
}

/// Takes one step of each descent that is not done.
void descend_on_probes(Context& context, const DeviceProbes& probes, const Eigen::MatrixXd& targets,
                       std::vector<Descent>& descents) {
  std::vector<const Components*> trials;
  std::vector<Components*> gradients;
  for (Descent& descent : descents) {
    const Components& at = descent.parameters().components();
    const bool wanted = !descent.done() && at.means.allFinite() && at.covariances.allFinite();
    trials.push_back(wanted ? &at : nullptr);
    gradients.push_back(&descent.gradient());
  }
  Eigen::MatrixXd gaps = probes.responses(trials) - targets;
  for (Eigen::Index m = 0; m < gaps.cols(); ++m) {
    // Where only rounding error is left, a gradient of zero ends the search.
    if (gaps.col(m).norm() <= 1e-13 * targets.col(m).norm()) gaps.col(m).setZero();
  }
  probes.add_gradients(trials, 2 * gaps, gradients);
  context.for_each(std::ssize(descents), 16, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t m = begin; m < end; ++m) {
      if (descents[m].done()) continue;
      descents[m].advance(trials[m] != nullptr ? gaps.col(m).squaredNorm()
                                               : std::numeric_limits<double>::infinity());
    }
  });
}

void fit_to_probes(Context& context, Refinements group, const ReduceOptions& options) {
  const DeviceProbes probes = probes_for(context, group, options);
  const Eigen::MatrixXd targets = responses_of_originals(probes, group);
  std::vector<Descent> descents;
  descents.reserve(group.size());
  for (const Refinement& one : group) descents.push_back(descent_from(one, options));
  while (!std::ranges::all_of(descents, &Descent::done)) {
    descend_on_probes(context, probes, targets, descents);
  }
  for (std::size_t m = 0; m < group.size(); ++m) {
    const MinimiseSummary& summary = descents[m].minimiser().summary();
    group[m].result->summary = {summary.stop_reason, summary.iterations};
    if (summary.iterations == 0) continue;
    descents[m].parameters().move_to(descents[m].minimiser().x());
    group[m].result->mixture = descents[m].parameters().mixture();
  }
}

}  // namespace

void refine_on_probes(Context& context, Refinements all, const ReduceOptions& options) {
  const std::int64_t most =
      all.size() > 1 ? probes_for(context, all.first(1), options).batch_size(!options.probes.given)
                     : 1;
  for_each_group(context, all, most,
                 [&](Refinements group) { fit_to_probes(context, group, options); });
}

}  // namespace credent
