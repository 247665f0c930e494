#include <cmath>

#include "credent/mixture/probes.hpp"
#include "host/mixture/device_probes.hpp"

namespace credent {
namespace {

Components probed_components(const Distribution& f) {
  return std::visit([](const auto& side) { return components_of(side); }, f);
}

}  // namespace

Eigen::VectorXd responses(Context& context, const Distribution& f, const Probes& probes) {
  const Components components = probed_components(f);
  const DeviceProbes set(context, probes, components.dimension());
  return set.responses(components) * std::exp(set.log_unit());
}

WeakDistance probe_distance(Context& context, const Distribution& f, const Distribution& g,
                            const Probes& probes, WithGradient gradient) {
  check_same_dimension(f, g);
  const Components first = probed_components(f);
  const Components second = probed_components(g);
  const DeviceProbes set(context, probes, first.dimension());
  const Eigen::VectorXd of_f = set.responses(first);
  const Eigen::VectorXd of_g = set.responses(second);
  const Eigen::VectorXd gaps = of_g - of_f;
  const double gap = gaps.blueNorm();
  WeakDistance result{
      .distance = std::exp(2 * (set.log_unit() + std::log(gap))),
      .normalised = gap > 0 ? gap / std::hypot(of_f.blueNorm(), of_g.blueNorm()) : 0};
  if (gradient == WithGradient::yes) {
    result.gradient = zeros_like(second);
    set.add_gradient(second, 2 * std::exp(2 * set.log_unit()) * gaps, result.gradient);
  }
  return result;
}

}  // namespace credent
