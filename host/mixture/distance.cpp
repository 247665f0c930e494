#include "credent/mixture/distance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "credent/core/error.hpp"
#include "credent/mixture/probes.hpp"
#include "host/mixture/distributions.hpp"
#include "host/mixture/divergence.hpp"
#include "host/mixture/lcd.hpp"
#include "host/mixture/probe_families.hpp"
#include "host/mixture/small_matrix.hpp"
#include "host/mixture/support.hpp"

namespace credent {
namespace {

/// The root mean square distance from the mean.
double spread(const PointSet& set) {
  const Eigen::MatrixXd offsets = set.points().rowwise() - set.mean().transpose();
  return (set.weights().cwiseSqrt().asDiagonal() * offsets).blueNorm();
}

double spread(const GaussianMixture& mixture) {
  const Eigen::VectorXd weights = mixture.weights();
  double result = spread(PointSet(mixture.means(), weights));
  for (int k = 0; k < mixture.size(); ++k) {
    result = std::hypot(result, std::sqrt(weights[k]) * mixture.covariance_factor(k).norm());
  }
  return result;
}

/// Every mass counts by its weight, so that a light and broad component does not set the scale.
double default_b_max(const Distribution& f, const Distribution& g) {
  const auto mean_of = [](const auto& side) { return side.mean(); };
  const auto spread_of = [](const auto& side) { return spread(side); };
  const double reach = (std::visit(mean_of, f) - std::visit(mean_of, g)).blueNorm() +
                       std::max(std::visit(spread_of, f), std::visit(spread_of, g));
  return reach == 0 ? 1 : 10 * reach;
}

/// A lower bound on every component's deviation in every direction; infinite for points.
double narrowest_deviation(const Distribution& side) {
  double narrowest = std::numeric_limits<double>::infinity();
  if (!std::holds_alternative<GaussianMixture>(side)) return narrowest;
  const GaussianMixture mixture = support(std::get<GaussianMixture>(side));
  for (int k = 0; k < mixture.size(); ++k) {
    narrowest = std::min(narrowest, 1 / small::lower_inverse(mixture.covariance_factor(k)).norm());
  }
  return narrowest;
}

/// G of lcd.hpp for any two distributions.
struct MeanGap {
  Context& context;
  double b_max;
  /// Empty between two point sets.
  Quadrature widths;

  double operator()(const PointSet& f, const PointSet& g) const {
    return mean_gap(context, f, g, b_max);
  }
  double operator()(const GaussianMixture& f, const GaussianMixture& g) const {
    return mean_gap(context, f, g, widths);
  }
  double operator()(const GaussianMixture& f, const PointSet& g) const {
    return mean_gap(context, f, g, widths);
  }
  double operator()(const PointSet& f, const GaussianMixture& g) const { return (*this)(g, f); }
};

DistanceResult lcd_distance(Context& context, const Distribution& f, const Distribution& g,
                            int dimension, std::optional<double> given_b_max) {
  const double b_max = given_b_max ? *given_b_max : default_b_max(f, g);
  if (!(b_max > 1e-140 && b_max < 1e140)) {
    throw InvalidArgument(fmt::format("b_max is {}, but must be from 1e-140 to 1e140", b_max));
  }
  MeanGap gap{context, b_max};
  if (std::holds_alternative<GaussianMixture>(f) || std::holds_alternative<GaussianMixture>(g)) {
    const double narrowest = std::min(narrowest_deviation(f), narrowest_deviation(g));
    // Widths below a billionth of B hold less than rounding error.
    gap.widths = accurate_widths(std::clamp(narrowest, 1e-9 * b_max, b_max), b_max);
  }
  const double own = std::visit(gap, f, f) + std::visit(gap, g, g);
  const double excess = std::max(0.0, 2 * std::visit(gap, f, g) - own);
  return {.distance = std::pow(std::numbers::pi, 0.5 * dimension) * excess,
          .normalised = excess > 0 ? std::sqrt(excess / std::max(excess, b_max * b_max - own)) : 0,
          .b_max = b_max};
}

DistanceResult isd(Context& context, const GaussianMixture& f, const GaussianMixture& g) {
  const double log_unit = std::max(log_peak_overlap(f), log_peak_overlap(g));
  const double own = mean_overlap(context, f, f, log_unit) + mean_overlap(context, g, g, log_unit);
  const double excess = std::max(0.0, own - 2 * mean_overlap(context, f, g, log_unit));
  return {.distance = std::exp(log_unit + std::log(excess)), .normalised = std::sqrt(excess / own)};
}

}  // namespace

void check_same_dimension(const Distribution& f, const Distribution& g) {
  if (dimension_of(f) != dimension_of(g)) {
    throw InvalidArgument(
        fmt::format("cannot compare {} dimensions with {}", dimension_of(f), dimension_of(g)));
  }
}

DistanceResult distance(Context& context, const Distribution& f, const Distribution& g,
                        const DistanceOptions& options) {
  check_same_dimension(f, g);
  if (options.metric != Metric::wsd && (!options.weak.empty() || options.probes)) {
    throw InvalidArgument("probes, a blur and a window belong to the metric wsd");
  }
  if (options.metric == Metric::lcd) {
    return lcd_distance(context, f, g, dimension_of(f), options.b_max);
  }
  if (options.b_max) throw InvalidArgument("b_max belongs to the metric lcd");
  if (options.metric == Metric::wsd) {
    const WeakDistance weak =
        options.probes ? placed_probe_distance(context, f, g, *options.probes, options.weak)
                       : weak_distance(context, f, g, options.weak);
    return {.distance = weak.distance, .normalised = weak.normalised, .weak = weak.options};
  }
  const auto* f_mixture = std::get_if<GaussianMixture>(&f);
  const auto* g_mixture = std::get_if<GaussianMixture>(&g);
  if (f_mixture == nullptr || g_mixture == nullptr) {
    throw InvalidArgument(
        "points have no density, which this metric needs; use the metric lcd or wsd, or fit them "
        "first");
  }
  if (options.metric == Metric::isd) return isd(context, support(*f_mixture), support(*g_mixture));
  return divergence(context, support(*f_mixture), support(*g_mixture), options);
}

}  // namespace credent
