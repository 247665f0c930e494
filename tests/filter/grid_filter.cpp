#include "tests/filter/grid_filter.hpp"

#include <cmath>
#include <numbers>
#include <span>
#include <utility>

namespace credent::test {

double normal_density(double x, double mean, double deviation) {
  const double z = (x - mean) / deviation;
  return std::exp(-z * z / 2) / (deviation * std::sqrt(2 * std::numbers::pi));
}

GridLaw law_of(const GaussianMixture& joint) {
  return [joint](double x, double y) {
    double both = 0;
    double gates = 0;
    for (int k = 0; k < joint.size(); ++k) {
      const auto factor = joint.covariance_factor(k);
      const double gate =
          std::exp(joint.log_weights()[k]) * normal_density(x, joint.means()(k, 0), factor(0, 0));
      const double rise = factor(1, 0) / factor(0, 0) * (x - joint.means()(k, 0));
      both += gate * normal_density(y, joint.means()(k, 1) + rise, factor(1, 1));
      gates += gate;
    }
    return both / gates;
  };
}

GridFilter::GridFilter(double lowest, double highest, int points,
                       const std::function<double(double)>& prior)
    : step_((highest - lowest) / points) {
  for (int i = 0; i < points; ++i) {
    points_.push_back(lowest + (i + 0.5) * step_);
    density_.push_back(prior(points_.back()));
  }
}

void GridFilter::predict(const GridLaw& transition) {
  std::vector<double> next(points_.size());
  for (std::size_t i = 0; i < points_.size(); ++i) {
    if (density_[i] < 1e-12) continue;
    for (std::size_t j = 0; j < points_.size(); ++j) {
      next[j] += density_[i] * step_ * transition(points_[i], points_[j]);
    }
  }
  density_ = std::move(next);
}

double GridFilter::update(const GridLaw& sensor, double measured) {
  double total = 0;
  for (std::size_t i = 0; i < points_.size(); ++i) {
    density_[i] *= sensor(points_[i], measured);
    total += density_[i] * step_;
  }
  for (double& density : density_) density /= total;
  return std::log(total);
}

double GridFilter::total_variation(Filter& filter) const {
  double gaps = 0;
  double outside = 0;
  for (std::size_t i = 0; i < points_.size(); ++i) {
    const double gap = std::exp(filter.log_density(std::span(&points_[i], 1))) - density_[i];
    gaps += std::abs(gap) * step_;
    outside += gap * step_;
  }
  return (gaps + std::abs(outside)) / 2;
}

Context& one_thread() {
  static Context context({.device = DeviceChoice::cpu, .threads = 1});
  return context;
}

MixtureRun::MixtureRun(const std::string& text, const FilterOptions& options, Context& context)
    : system(parse_system(text)),
      values(system.initial_values().begin(), system.initial_values().end()),
      filter(make_mixture_filter(context, system, options)) {}

}  // namespace credent::test
