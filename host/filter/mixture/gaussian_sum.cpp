#include "host/filter/mixture/gaussian_sum.hpp"

#include <functional>
#include <utility>

#include "credent/reduce/reduce.hpp"
#include "kernels/body/square_root.hpp"

namespace credent {
namespace {

using kernels::square_root::wrapped;
using kernels::square_root::wrapped_if;

/// ln 1e-16.
constexpr double lost_log_weight = -36.8;
/// Runnalls' method takes quadratic time, so the lightest parts are first merged by label: those
/// that weigh this much together, and all beyond `searched_per_component`.
constexpr double light_weight = 1e-4;
constexpr int searched_per_component = 32;

/// Between the means of a split, in deviations of a part. The sum then ripples by 0.2%.
constexpr double split_spacing = 1.7;
/// How far those means go, in their own deviations.
constexpr double split_reach = 4.2;

/// A reduction works in units of the whole spread. Parts that lie this many times further out than
/// the heavier half, as those that diverge do, would round the others to one point.
constexpr double remote_distance = 1e9;

/// Moves the remote parts of `sum`, whose weights fall, to `remote`.
void take_remote(GaussianSum& sum, GaussianSum& remote) {
  const Eigen::VectorXd centre = sum[0].mean;
  const auto extent = [&](const WeightedGaussian& part, int i) {
    return std::abs(part.mean[i] - centre[i]) + part.factor.row(i).lpNorm<1>();
  };
  Eigen::VectorXd limits = Eigen::VectorXd::Zero(centre.size());
  double left = std::exp(log_total_weight(sum)) / 2;
  for (int k = 0; k < sum.size() && left > 0; left -= std::exp(sum[k++].log_weight)) {
    for (int i = 0; i < centre.size(); ++i) {
      limits[i] = std::max(limits[i], remote_distance * extent(sum[k], i) + std::abs(centre[i]));
    }
  }
  sum.remove_if([&](const WeightedGaussian& part) {
    bool far = false;
    for (int i = 0; i < centre.size(); ++i) far = far || extent(part, i) > limits[i];
    if (far) remote.add() = part;
    return far;
  });
}

}  // namespace

void normalise_sum(GaussianSum& sum) {
  const double total = log_total_weight(sum);
  for (WeightedGaussian& part : sum) part.log_weight -= total;
  sum.remove_if([](const WeightedGaussian& part) { return part.log_weight < lost_log_weight; });
}

void mean_of_parts(std::span<const WeightedGaussian> parts, Eigen::VectorXd& mean) {
  const WeightedGaussian& first = parts.front();
  mean = first.mean;
  if (parts.size() == 1) return;
  const double total = log_total_weight(parts);
  double cosines[max_states] = {};
  mean.setZero();
  for (const WeightedGaussian& part : parts) {
    const double weight = std::exp(part.log_weight - total);
    for (int i = 0; i < mean.size(); ++i) {
      const double offset = part.mean[i] - first.mean[i];
      mean[i] += weight * (is_angle(first.angles, i) ? std::sin(offset) : offset);
      if (is_angle(first.angles, i)) cosines[i] += weight * std::cos(offset);
    }
  }
  for (int i = 0; i < mean.size(); ++i) {
    mean[i] = is_angle(first.angles, i) ? wrapped(first.mean[i] + std::atan2(mean[i], cosines[i]))
                                        : first.mean[i] + mean[i];
  }
}

void merge_parts(std::span<const WeightedGaussian> parts, WeightedGaussian& merged) {
  merged = parts.front();
  if (parts.size() == 1) return;
  merged.log_weight = log_total_weight(parts);
  mean_of_parts(parts, merged.mean);
  const auto n = static_cast<int>(merged.mean.size());
  Eigen::MatrixXd columns(n, n + 1);
  merged.factor.setZero();
  for (const WeightedGaussian& part : parts) {
    const double root = std::exp((part.log_weight - merged.log_weight) / 2);
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) columns(i, j) = root * part.factor(i, j);
      columns(i, n) = root * wrapped_if(merged.angles, i, part.mean[i] - merged.mean[i]);
    }
    widen_factor(columns, merged.factor);
  }
}

void merge_by_label(GaussianSum& sum, int first) {
  std::ranges::sort(sum.from(first), {}, &WeightedGaussian::label);
  WeightedGaussian merged;
  int kept = first;
  for (int begin = first, end = first; begin < sum.size(); begin = end) {
    while (end < sum.size() && sum[end].label == sum[begin].label) ++end;
    merge_parts(sum.from(begin).first(end - begin), merged);
    sum[kept++] = merged;
  }
  sum.shorten(kept);
}

void merge_if_alike(GaussianSum& sum, double distance) {
  if (sum.size() < 2) return;
  const WeightedGaussian& first = sum[0];
  const auto factor = first.factor.triangularView<Eigen::Lower>();
  const auto alike = [&](const WeightedGaussian& part) {
    Eigen::VectorXd shift = part.mean - first.mean;
    wrap_angles(first.angles, shift);
    return factor.solve(shift).norm() < distance &&
           factor.solve(part.factor - first.factor).norm() < distance;
  };
  if (!std::ranges::all_of(sum.from(1), alike)) return;
  WeightedGaussian merged;
  merge_parts(sum.from(0), merged);
  sum[0] = merged;
  sum.shorten(1);
}

void reduce_sum(Context& context, GaussianSum& sum, int components) {
  if (sum.size() <= components) return;
  std::ranges::sort(sum.from(0), std::greater{}, &WeightedGaussian::log_weight);
  GaussianSum remote;
  if (components > 1) take_remote(sum, remote);
  if (!remote.empty()) {
    reduce_sum(context, remote, std::max(components / 8, 1));
    reduce_sum(context, sum, components - remote.size());
    for (const WeightedGaussian& part : remote) sum.add() = part;
    return;
  }

  const double total = log_total_weight(sum);
  int heavy = sum.size();
  for (double tail = 0; heavy > components; --heavy) {
    tail += std::exp(sum[heavy - 1].log_weight - total);
    if (tail > light_weight && heavy <= searched_per_component * components) break;
  }
  merge_by_label(sum, heavy);

  const AngleMask angles = sum[0].angles;
  const GaussianMixture reduced =
      reduce(context, MixtureBatch(context, mixture_of_sum(sum, sum[0].mean)),
             {.method = ReduceMethod::runnalls, .components = components})
          .mixture(0);
  sum.shorten(reduced.size());
  for (int k = 0; k < reduced.size(); ++k) {
    sum[k].log_weight = total + reduced.log_weights()[k];
    sum[k].mean = reduced.means().row(k).transpose();
    sum[k].factor = reduced.covariance_factor(k);
    wrap_angles(angles, sum[k].mean);
  }
}

GaussianMixture mixture_of_sum(const GaussianSum& sum, const Eigen::VectorXd& centre) {
  const auto n = static_cast<int>(centre.size());
  Eigen::VectorXd log_weights(sum.size());
  Eigen::MatrixXd means(sum.size(), n);
  Eigen::MatrixXd factors(n, n * sum.size());
  for (int k = 0; k < sum.size(); ++k) {
    const WeightedGaussian& part = sum[k];
    log_weights[k] = part.log_weight;
    for (int i = 0; i < n; ++i) {
      means(k, i) =
          is_angle(part.angles, i) ? centre[i] + wrapped(part.mean[i] - centre[i]) : part.mean[i];
    }
    std::copy_n(part.factor.data(), n * n, &factors(0, k * n));
  }
  return GaussianMixture::from_factors(std::move(log_weights), std::move(means),
                                       std::move(factors));
}

int split_count(double shrink) {
  const double steps = split_reach * std::sqrt(1 - shrink * shrink) / (split_spacing * shrink);
  return 2 * static_cast<int>(std::lround(steps)) + 1;
}

// The Gaussian is the convolution of a narrow one with the rest, and the trapezoidal rule takes
// that integral.
void split_gaussian(const WeightedGaussian& whole, const Eigen::VectorXd& direction, double shrink,
                    GaussianSum& parts) {
  const Eigen::VectorXd axis = whole.factor.lazyProduct(direction);
  WeightedGaussian narrow = whole;
  narrow.factor.setZero();
  widen_factor(whole.factor - (1 - shrink) * axis.lazyProduct(direction.transpose()),
               narrow.factor);

  const int half = split_count(shrink) / 2;
  const double rest = 1 - shrink * shrink;
  const double fall = std::pow(split_spacing * shrink, 2) / (2 * rest);
  double total = 0;
  double squares = 0;
  for (int j = -half; j <= half; ++j) {
    const double weight = std::exp(-fall * j * j);
    total += weight;
    squares += weight * j * j;
  }
  const double spacing = std::sqrt(rest * total / squares);
  narrow.log_weight -= std::log(total);
  parts.shorten(0);
  for (int j = -half; j <= half; ++j) {
    WeightedGaussian& part = parts.add() = narrow;
    part.log_weight -= fall * j * j;
    part.mean += j * spacing * axis;
    wrap_angles(part.angles, part.mean);
  }
}

}  // namespace credent
