#include "tools/common/job_sizes.hpp"

#include <algorithm>

#include "credent/filter/filter.hpp"
#include "credent/learn/fit.hpp"
#include "credent/localize/localizer.hpp"
#include "credent/reduce/optimal_sample.hpp"
#include "credent/reduce/reduce.hpp"

namespace credent {
namespace {

/// A Gaussian at a point: the quadratic form and the exponential.
double term_cost(double dimension) { return dimension * (dimension + 3) / 2 + 12; }

/// Two Gaussians, whose summed covariance is factored first.
double pair_cost(double dimension) {
  return dimension * dimension * dimension / 6 + 4 * term_cost(dimension);
}

double size_of(const Distribution& own) {
  return std::visit([](const auto& one) { return static_cast<double>(one.size()); }, own);
}

double dimension_of(const Distribution& own) {
  return std::visit([](const auto& one) { return one.dimension(); }, own);
}

/// Each step also waits for its result, which counts as two more launches.
Workload steps_of(double steps, double operations, double numbers = 0) {
  return {steps * operations, steps * 3, steps * numbers};
}

}  // namespace

Workload evaluation_work(double rows, const GaussianMixture& mixture) {
  const double dimension = mixture.dimension();
  return {rows * static_cast<double>(mixture.size()) * term_cost(dimension), 1,
          rows * (dimension + 1)};
}

Workload fit_work(double rows, const FitOptions& options) {
  const auto dimension = static_cast<double>(options.column_names.size());
  if (options.method == FitMethod::kde) {
    const std::optional<int> most =
        options.components ? options.components : options.max_components;
    const double centres = most ? std::min<double>(*most, rows) : rows;
    const bool tries =
        !options.bandwidth && options.bandwidth_rule == BandwidthRule::cross_validated;
    return {(tries ? 20 : 1) * rows * centres * term_cost(dimension), 100, rows * dimension};
  }
  const int usual = options.method == FitMethod::lcd ? 512 : 32;
  double components = std::min(options.max_components.value_or(usual), usual);
  if (options.init) components = static_cast<double>(options.init->size());
  if (options.components) components = *options.components;
  const bool chooses = !options.components && !options.init;
  const double passes = options.iterations.value_or(100) * (chooses ? 5.0 : 1.0);
  // A pass evaluates every term, and then adds up its moments.
  return {passes * rows * std::min(components, rows) * 2 * term_cost(dimension), passes * 20,
          rows * dimension};
}

Workload distance_work(const Distribution& f, const Distribution& g,
                       const DistanceOptions& options) {
  const double size = size_of(f) + size_of(g);
  const double dimension = dimension_of(f);
  if (options.metric == Metric::kl || options.metric == Metric::tv) {
    const auto draws = static_cast<double>(options.samples);
    return {draws * size * term_cost(dimension), 10, draws * dimension};
  }
  const bool points = std::holds_alternative<PointSet>(f) && std::holds_alternative<PointSet>(g);
  return {size * size / 2 * (points ? dimension + 12 : pair_cost(dimension)), 10, size * dimension};
}

Workload reduction_work(const GaussianMixture& mixture, const ReduceOptions& options) {
  const auto size = static_cast<double>(mixture.size());
  const double cost = pair_cost(mixture.dimension());
  // Greedy merging is a chain of small steps, so only the passes over all pairs count.
  const double measuring = options.measure_error || options.max_error ? size * size / 2 * cost : 0;
  if (options.method != ReduceMethod::automatic && options.method != ReduceMethod::wd) {
    return {measuring, size};
  }
  const double kept = std::min<double>(options.components.value_or(16), size);
  Workload work = steps_of(options.iterations.value_or(100), 3 * size * kept * cost);
  work.operations += measuring;
  return work;
}

Workload sampling_work(const Distribution& source, const OptimalSampleOptions& options) {
  const double points = options.points.value_or(2048);
  const double dimension = dimension_of(source);
  return steps_of(options.iterations,
                  2 * points * (points + size_of(source)) * term_cost(dimension),
                  2 * points * dimension);
}

Workload filter_work(double steps, int states, const FilterOptions& options) {
  const auto particles = static_cast<double>(options.particles.count.value_or(0));
  return steps_of(steps, particles * (100 + 20 * states));
}

Workload localizer_work(double scans, const LocalizerOptions& options) {
  // A robot that knows its pose uses few of them.
  const double particles = static_cast<double>(options.particles) / (options.fixed_count ? 1 : 100);
  return steps_of(scans, particles * options.laser.beams * 25);
}

Workload batch_work(double filters, double operations, double numbers) {
  return steps_of(unknown_length, filters * operations, filters * numbers);
}

}  // namespace credent
