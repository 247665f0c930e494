#pragma once

// The mixture filter's belief: Gaussians that change in place, and may hold angles.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "credent/kernels/context.hpp"
#include "credent/mixture/gaussian_mixture.hpp"
#include "host/filter/gaussian_steps.hpp"
#include "host/filter/mixture/pool.hpp"

namespace credent {

struct WeightedGaussian : FactoredGaussian {
  double log_weight = 0;
  /// The component of the noise that it last met.
  int label = 0;
};

using GaussianSum = Pool<WeightedGaussian>;

/// ln of the summed weights of any entries that have a `log_weight`.
template <class Range>
[[nodiscard]] double log_total_weight(const Range& parts) {
  double top = -std::numeric_limits<double>::infinity();
  for (const auto& part : parts) top = std::max(top, part.log_weight);
  if (std::isinf(top) || std::ssize(parts) == 1) return top;
  double total = 0;
  for (const auto& part : parts) total += std::exp(part.log_weight - top);
  return top + std::log(total);
}

/// Scales the weights to a sum of one, and drops those that are lost in rounding.
void normalise_sum(GaussianSum& sum);

/// The mean of one or more `parts`, circular for angles.
void mean_of_parts(std::span<const WeightedGaussian> parts, Eigen::VectorXd& mean);

/// Gives `merged`, which is none of them, their weight and mean, and their covariance about that.
void merge_parts(std::span<const WeightedGaussian> parts, WeightedGaussian& merged);

/// Among the parts from `first` on, merges those that share a label.
void merge_by_label(GaussianSum& sum, int first = 0);

/// Leaves one part if the means and factors of all differ by under `distance` deviations, as they
/// do once a filter has forgotten why it split them.
void merge_if_alike(GaussianSum& sum, double distance);

/// Leaves at most `components` with the same weight, mean and covariance.
void reduce_sum(Context& context, GaussianSum& sum, int components);

/// Angles lie within half a turn of `centre`.
[[nodiscard]] GaussianMixture mixture_of_sum(const GaussianSum& sum, const Eigen::VectorXd& centre);

/// How many parts `split_gaussian` makes.
[[nodiscard]] int split_count(double shrink);

/// Replaces `parts` by a row of Gaussians with the weight, mean and covariance of `whole`. Each is
/// `shrink` times as wide along `whole.factor` · `direction`, for a direction of length one.
void split_gaussian(const WeightedGaussian& whole, const Eigen::VectorXd& direction, double shrink,
                    GaussianSum& parts);

}  // namespace credent
