#include "host/mixture/divergence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "credent/core/error.hpp"
#include "credent/mixture/evaluate.hpp"

namespace credent {
namespace {

/// The integrand over f + g, given ln(f / g). It is never negative and grows at most linearly.
/// For `kl` it is that of f ln(f / g) − f + g, whose added terms integrate to zero.
double relative_integrand(Metric metric, double log_ratio) {
  const double size = std::abs(log_ratio);
  // How much of the greater density the lesser one lacks, and the greater one's share of both.
  const double gap = size < 0.1 ? -std::expm1(-size) : 1 - std::exp(-size);
  const double share = 1 / (2 - gap);
  if (metric == Metric::tv) return gap * share / 2;
  return std::max(0.0,
                  share * (log_ratio > 0 ? size - gap : gap - std::min(size, 40.0) * (1 - gap)));
}

double gaussian_kl(const GaussianMixture& f, const GaussianMixture& g) {
  const auto g_factor = g.covariance_factor(0).triangularView<Eigen::Lower>();
  const Eigen::MatrixXd relative = g_factor.solve(f.covariance_factor(0));
  const Eigen::MatrixXd offset = g_factor.solve((f.means() - g.means()).transpose());
  return std::max(0.0, 0.5 * (relative.squaredNorm() - f.dimension() + offset.squaredNorm()) -
                           relative.diagonal().array().log().sum());
}

/// Both quadrature and draws need many float64 numbers within each component.
void check_resolved(const GaussianMixture& mixture) {
  for (int k = 0; k < mixture.size(); ++k) {
    for (int j = 0; j < mixture.dimension(); ++j) {
      const double deviation = mixture.covariance_factor(k)(j, j);
      if (deviation >= 1e-13 * std::abs(mixture.means()(k, j))) continue;
      throw InvalidArgument(fmt::format(
          "a component of deviation {:.3g} at {:.3g} is too narrow for float64; shift the data "
          "towards zero or use the metric lcd or isd",
          deviation, mixture.means()(k, j)));
    }
  }
}

struct Panel {
  double low;
  double high;
};

/// Out to nine deviations of each component, and at most a quarter deviation wide there.
std::vector<Panel> first_panels(const GaussianMixture& f, const GaussianMixture& g) {
  std::vector<double> edges;
  for (const GaussianMixture* mixture : {&f, &g}) {
    for (int k = 0; k < mixture->size(); ++k) {
      // With multiples of a power of two, similar components share their edges, and points far
      // from the origin are not rounded.
      const double deviation = mixture->covariance_factor(k)(0, 0);
      const double step = std::ldexp(1.0, std::ilogb(deviation / 4));
      const double middle = std::round(mixture->means()(k, 0) / step);
      const auto steps = static_cast<int>(9 * deviation / step);
      for (int i = -steps; i <= steps; ++i) edges.push_back((middle + i) * step);
    }
  }
  std::ranges::sort(edges);
  std::vector<Panel> panels;
  for (std::size_t i = 1; i < edges.size(); ++i) {
    if (edges[i] > edges[i - 1]) panels.push_back({edges[i - 1], edges[i]});
  }
  return panels;
}

constexpr int panel_points = 9;

/// The integrand at equally spaced points of each panel, times its width: one column per panel.
Eigen::MatrixXd panel_values(Context& context, const GaussianMixture& f, const GaussianMixture& g,
                             Metric metric, const std::vector<Panel>& panels) {
  Eigen::VectorXd x(panel_points * std::ssize(panels));
  for (Eigen::Index i = 0; i < x.size(); ++i) {
    const auto [low, high] = panels[i / panel_points];
    x[i] = std::lerp(low, high, static_cast<double>(i % panel_points) / (panel_points - 1));
  }
  const Eigen::VectorXd log_f = log_density(context, f, x);
  const Eigen::VectorXd log_g = log_density(context, g, x);
  Eigen::MatrixXd values(panel_points, panels.size());
  for (Eigen::Index i = 0; i < x.size(); ++i) {
    const auto [low, high] = panels[i / panel_points];
    values(i) = (high - low) * (std::exp(log_f[i]) + std::exp(log_g[i])) *
                relative_integrand(metric, log_f[i] - log_g[i]);
  }
  return values;
}

/// Halves each panel until Boole's rule on it agrees with the rule on its halves. That finds the
/// kinks: of |f − g| where the densities cross, and of ln g between distant components.
double integrate_line(Context& context, const GaussianMixture& f, const GaussianMixture& g,
                      Metric metric) {
  using Rule = Eigen::Matrix<double, 1, panel_points>;
  const Rule whole = Rule{7, 0, 32, 0, 12, 0, 32, 0, 7} / 90;
  const Rule halves = Rule{7, 32, 12, 32, 14, 32, 12, 32, 7} / 180;

  std::vector<Panel> panels = first_panels(f, g);
  double sum = 0;
  while (!panels.empty()) {
    const Eigen::MatrixXd values = panel_values(context, f, g, metric, panels);
    std::vector<Panel> unsettled;
    for (Eigen::Index i = 0; i < values.cols(); ++i) {
      const auto [low, high] = panels[i];
      const double middle = std::midpoint(low, high);
      const double integral = halves.dot(values.col(i));
      const double error = std::abs(integral - whole.dot(values.col(i)));
      if (error > 1e-11 * integral + 1e-16 && low < middle && middle < high) {
        unsettled.insert(unsettled.end(), {{low, middle}, {middle, high}});
      } else {
        sum += integral;
      }
    }
    panels = std::move(unsettled);
  }
  return sum;
}

DistanceResult integrate_draws(Context& context, const GaussianMixture& f, const GaussianMixture& g,
                               const DistanceOptions& options) {
  // On a CPU the draws stay in the cache.
  const std::int64_t piece = context.device_kind() == "cpu" ? 1 << 13 : 1 << 16;
  const std::int64_t each = options.samples / 2;
  const auto count = static_cast<double>(each);
  DistanceResult result;
  double variance = 0;
  std::int64_t drawn = 0;
  for (const GaussianMixture* source : {&f, &g}) {
    double sum = 0;
    double squares = 0;
    for (std::int64_t first = 0; first < each; first += piece) {
      context.report("drawing", static_cast<double>(drawn) / (2 * count));
      const Eigen::MatrixXd x = sample(context, *source, std::min(piece, each - first),
                                       {.seed = options.seed, .first = drawn});
      drawn += x.rows();
      const Eigen::VectorXd log_ratios = log_density(context, f, x) - log_density(context, g, x);
      for (const double log_ratio : log_ratios) {
        const double value = relative_integrand(options.metric, log_ratio);
        sum += value;
        squares += value * value;
      }
    }
    result.distance += sum / count;
    variance += std::max(0.0, squares - sum * sum / count) / (count * (count - 1));
  }
  result.standard_error = std::sqrt(variance);
  return result;
}

}  // namespace

DistanceResult divergence(Context& context, const GaussianMixture& f, const GaussianMixture& g,
                          const DistanceOptions& options) {
  if (options.samples < 100) throw InvalidArgument("samples must be at least 100");
  DistanceResult result;
  if (options.metric == Metric::kl && f.size() == 1 && g.size() == 1) {
    result.distance = gaussian_kl(f, g);
  } else {
    check_resolved(f);
    check_resolved(g);
    result = f.dimension() == 1 ? DistanceResult{integrate_line(context, f, g, options.metric)}
                                : integrate_draws(context, f, g, options);
  }
  if (options.metric == Metric::tv) result.distance = std::min(result.distance, 1.0);
  result.normalised =
      options.metric == Metric::kl ? std::sqrt(-std::expm1(-result.distance)) : result.distance;
  return result;
}

}  // namespace credent
