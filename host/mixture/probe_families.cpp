#include "host/mixture/probe_families.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string_view>
#include <vector>

#include "credent/core/error.hpp"
#include "credent/mixture/evaluate.hpp"
#include "host/mixture/checks.hpp"
#include "host/mixture/distributions.hpp"
#include "host/mixture/fourth_moments.hpp"

namespace credent {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double open_bound = std::numeric_limits<double>::infinity();

Index checked_probe_count(double count, std::string_view family) {
  if (count > max_probes) {
    throw InvalidArgument(
        fmt::format("that makes {:.0f} {}, but the limit is {} probes", count, family, max_probes));
  }
  return static_cast<Index>(count);
}

/// Where probes are drawn from: a few of the components at even steps of their weight, blurred, and
/// a tenth from one Gaussian over them all, so that no region is left out.
GaussianMixture probe_density(const std::vector<Distribution>& all, const BlendMoments& whole,
                              const MatrixXd& blur) {
  constexpr int picks = 256;
  std::vector<double> weights = {0.1 * picks * std::ssize(all)};
  std::vector<double> means(whole.mean.begin(), whole.mean.end());
  std::vector<MatrixXd> covariances = {whole.covariance + blur};
  for (const Distribution& side : all) {
    const Components own = parameters_of(side);
    double steps = 0.5;
    for (Index k = 0; k < own.size(); ++k) {
      steps += picks * std::exp(own.log_weights[k]);
      if (steps < 1) continue;
      weights.push_back(std::floor(steps));
      steps -= weights.back();
      means.insert(means.end(), own.means.row(k).begin(), own.means.row(k).end());
      covariances.push_back(own.are_points() ? blur : MatrixXd(own.covariance(k) + blur));
    }
  }
  const Index count = std::ssize(weights);
  return {VectorXd::Map(weights.data(), count),
          MatrixXd::Map(means.data(), whole.mean.size(), count).transpose(), covariances};
}

/// Each weight squared is the window squared over the count and the density of the positions.
GaussianProbes weighted_bells(Context& context, const MatrixXd& positions,
                              const GaussianMixture& density, const WeakOptions& weak) {
  const GaussianMixture window(VectorXd::Ones(1), weak.window_mean.transpose(),
                               {weak.window_variance});
  const VectorXd log_weights =
      log_density(context, window, positions).array() -
      0.5 * (log_density(context, density, positions).array() + std::log(positions.rows()));
  return {{log_weights, positions, weak.blur}};
}

BoxProbes open_histogram(const VectorXd& centre, const VectorXd& deviations, int count) {
  const auto d = static_cast<double>(centre.size());
  const int cells = std::max(2, static_cast<int>(std::pow(count + 0.5, 1 / d)));
  std::vector<VectorXd> edges;
  for (Index i = 0; i < centre.size(); ++i) {
    VectorXd& own =
        edges.emplace_back(centre[i] + deviations[i] * Eigen::ArrayXd::LinSpaced(cells + 1, -3, 3));
    own[0] = -open_bound;
    own[cells] = open_bound;
  }
  return cell_probes(edges);
}

void check_probe_options(const ProbeOptions& options) {
  if (options.count < 0 || options.count > max_probes) {
    throw InvalidArgument(fmt::format("the number of probes is {}, but must be from 1 to {}",
                                      options.count, max_probes));
  }
}

/// A coordinate that does not vary takes its scale from the window.
VectorXd probe_scales(const BlendMoments& whole, const WeakOptions& resolved) {
  return (whole.covariance.diagonal().array() > 0)
      .select(whole.covariance.diagonal(), resolved.window_variance.diagonal())
      .cwiseSqrt();
}

}  // namespace

BoxProbes cell_probes(const std::vector<VectorXd>& edges) {
  const Index d = std::ssize(edges);
  check_dimension(d);
  double cells = 1;
  for (const VectorXd& own : edges) {
    if (own.size() < 2)
      throw InvalidArgument("a histogram needs two or more edges in each dimension");
    cells *= static_cast<double>(own.size() - 1);
  }
  const Index count = checked_probe_count(cells, "cells");
  BoxProbes boxes{MatrixXd(count, d), MatrixXd(count, d)};
  for (Index l = 0; l < count; ++l) {
    for (Index i = d - 1, rest = l; i >= 0; rest /= edges[i--].size() - 1) {
      const Index cell = rest % (edges[i].size() - 1);
      boxes.lower(l, i) = edges[i][cell];
      boxes.upper(l, i) = edges[i][cell + 1];
    }
  }
  return boxes;
}

BoxProbes segment_probes(const MatrixXd& corners) {
  return {MatrixXd::Constant(corners.rows(), corners.cols(), -open_bound), corners};
}

BoxProbes window_probes(const MatrixXd& centres, const VectorXd& half_widths) {
  check_columns(centres, static_cast<int>(half_widths.size()));
  return {centres.rowwise() - half_widths.transpose(), centres.rowwise() + half_widths.transpose()};
}

PolynomialProbes moment_probes(int degree, const VectorXd& centre, const VectorXd& scale) {
  const Index d = centre.size();
  check_dimension(d);
  if (degree < 0 || degree > 6) throw InvalidArgument("the degree of moments must be from 0 to 6");
  double monomials = 1;
  for (int n = 1; n <= degree; ++n) monomials = monomials * static_cast<double>(d + n) / n;
  Eigen::MatrixXi powers = Eigen::MatrixXi::Zero(checked_probe_count(monomials, "moments"), d);
  // Counts like an odometer whose digits sum to `degree` at most.
  for (Index l = 1; l < powers.rows(); ++l) {
    powers.row(l) = powers.row(l - 1);
    Index i = d - 1;
    while (powers.row(l).sum() == degree) powers(l, i--) = 0;
    ++powers(l, i);
  }
  return {powers, centre, scale};
}

Probes place_probes(Context& context, const std::vector<Distribution>& distributions,
                    const ProbeOptions& options, const WeakOptions& weak) {
  Probes probes = place_compact_probes(context, distributions, options, weak);
  if (auto* placed = std::get_if<GaussianProbes>(&probes); placed != nullptr && !options.given) {
    placed->bells.covariances = placed->bells.covariances.replicate(1, placed->bells.size()).eval();
  }
  return probes;
}

Probes place_compact_probes(Context& context, const std::vector<Distribution>& distributions,
                            const ProbeOptions& options, const WeakOptions& weak) {
  if (options.given) return *options.given;
  if (distributions.empty()) throw InvalidArgument("probes need a distribution to be placed on");
  check_probe_options(options);
  std::vector<const Distribution*> parts;
  parts.reserve(distributions.size());
  for (const Distribution& part : distributions) parts.push_back(&part);
  const BlendMoments whole = blend_moments(parts);
  const VectorXd& centre = whole.mean;
  const auto d = static_cast<int>(centre.size());
  const WeakOptions resolved = weak.resolved(centre, whole.covariance);
  const int count = options.count > 0 ? options.count : std::min(256 * d * d, 4096);
  const VectorXd deviations = probe_scales(whole, resolved);
  if (options.family == ProbeFamily::cells) return open_histogram(centre, deviations, count);
  if (options.family == ProbeFamily::moments) return moment_probes(4, centre, deviations);

  if (resolved.blur.diagonal().minCoeff() <= 0)
    throw InvalidArgument("these probes need a blur above zero");
  const GaussianMixture density = probe_density(distributions, whole, resolved.blur);
  const MatrixXd positions = sample(context, density, count, {.seed = options.seed});
  if (options.family == ProbeFamily::segments) return segment_probes(positions);
  if (options.family == ProbeFamily::windows) {
    return window_probes(positions, (3 * resolved.blur.diagonal()).cwiseSqrt());
  }
  return weighted_bells(context, positions, density, resolved);
}

WeakDistance placed_probe_distance(Context& context, const Distribution& f, const Distribution& g,
                                   const ProbeOptions& options, const WeakOptions& weak) {
  if (options.given || options.family != ProbeFamily::moments || context.device_kind() != "cpu") {
    return probe_distance(context, f, g, place_compact_probes(context, {f, g}, options, weak));
  }
  check_probe_options(options);
  const BlendMoments whole = blend_moments(std::array{&f, &g});
  const VectorXd scales = probe_scales(whole, weak.resolved(whole.mean, whole.covariance));
  const VectorXd of_f = moments_to_fourth(context, parameters_of(f), whole.mean, scales);
  const VectorXd of_g = moments_to_fourth(context, parameters_of(g), whole.mean, scales);
  const double gap = (of_g - of_f).blueNorm();
  return {gap * gap, gap / std::hypot(of_f.blueNorm(), of_g.blueNorm())};
}

}  // namespace credent
