#include <algorithm>
#include <cmath>
#include <utility>

#include "credent/mixture/probes.hpp"
#include "host/mixture/device_probes.hpp"
#include "host/mixture/distributions.hpp"

namespace credent {
namespace {

/// Distributions in the form that `DeviceProbes` reads.
struct ProbedList {
  explicit ProbedList(std::span<const Distribution> distributions) {
    values.reserve(distributions.size());
    for (const Distribution& one : distributions) {
      pointers.push_back(&values.emplace_back(parameters_of(one)));
    }
  }

  std::vector<Components> values;
  std::vector<const Components*> pointers;
};

void compare_on_probes(const DeviceProbes& set, const ProbedList& f, const ProbedList& g,
                       WithGradient gradient, std::span<WeakDistance> results) {
  const Eigen::MatrixXd of_f = set.responses(f.pointers);
  const Eigen::MatrixXd of_g = set.responses(g.pointers);
  const Eigen::MatrixXd gaps = of_g - of_f;
  std::vector<Components*> gradients;
  for (Eigen::Index m = 0; m < gaps.cols(); ++m) {
    const double gap = gaps.col(m).blueNorm();
    results[m].distance = std::exp(2 * (set.log_unit(m) + std::log(gap)));
    if (gap > 0) {
      results[m].normalised = gap / std::hypot(of_f.col(m).blueNorm(), of_g.col(m).blueNorm());
    }
    if (gradient == WithGradient::no) continue;
    results[m].gradient = zeros_like(g.values[m]);
    gradients.push_back(&results[m].gradient);
  }
  if (gradient == WithGradient::no) return;
  set.add_gradients(g.pointers, 2 * std::exp(2 * set.log_unit(0)) * gaps, gradients);
}

}  // namespace

Eigen::VectorXd responses(Context& context, const Distribution& f, const Probes& probes) {
  const DeviceProbes set(context, probes, dimension_of(f));
  return set.responses(ProbedList({&f, 1}).pointers) * std::exp(set.log_unit(0));
}

WeakDistance probe_distance(Context& context, const Distribution& f, const Distribution& g,
                            const Probes& probes, WithGradient gradient) {
  return std::move(probe_distances(context, {&f, 1}, {&g, 1}, probes, gradient).front());
}

std::vector<WeakDistance> probe_distances(Context& context, std::span<const Distribution> f,
                                          std::span<const Distribution> g, const Probes& probes,
                                          WithGradient gradient) {
  check_pairs(f, g);
  if (f.empty()) return {};
  const DeviceProbes set(context, probes, dimension_of(f[0]));
  std::vector<WeakDistance> results(f.size());
  const std::size_t most = set.batch_size(/*own_sets=*/false);
  for (std::size_t first = 0; first < f.size(); first += most) {
    const std::size_t count = std::min(most, f.size() - first);
    compare_on_probes(set, ProbedList(f.subspan(first, count)), ProbedList(g.subspan(first, count)),
                      gradient, std::span(results).subspan(first, count));
  }
  return results;
}

}  // namespace credent
