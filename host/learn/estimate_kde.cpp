// The method `kde`: one kernel per row.

#include <fmt/core.h>

#include "host/learn/kernel_centres.hpp"
#include "host/learn/selector.hpp"

namespace credent {
namespace {

/// Unless the options ask for more, a model holds at most this many numbers.
constexpr int most_numbers = 1 << 23;

double validated_bandwidth(const Problem& problem, int most) {
  Selector selector(problem, 1 << 15, Selector::Keep::scores);
  std::vector<PointSet> centres;
  for (const Fold& fold : selector.folds()) {
    centres.push_back(kernel_centres(fold.training, most, problem.options.seed));
  }
  const Sample& first = selector.folds().front().training;
  const auto generator_of = [&](double bandwidth) {
    const auto prepare = [&centres, bandwidth](const Sample& training, int fold) {
      return [&, bandwidth, fold](int) {
        return place_kernels(training.frame(), centres[fold], bandwidth);
      };
    };
    return Generator{{fmt::format("kde, bandwidth {:.3g}", bandwidth)}, prepare};
  };
  const std::vector<double> bandwidths =
      search_bandwidths(selector, rule_of_thumb(first), generator_of);
  const int chosen = selector.race().best();
  selector.report(chosen);
  // More kernels than a fold had can be narrower, at the rate of the rule of thumb.
  const double growth = static_cast<double>(std::min<Eigen::Index>(problem.all.size(), most)) /
                        static_cast<double>(centres.front().size());
  return bandwidths[chosen] * std::pow(growth, -1.0 / (first.dimension() + 4));
}

}  // namespace

Fitted estimate_kde(const Problem& problem) {
  const FitOptions& options = problem.options;
  const int d = problem.all.dimension();
  const int most = options.components.value_or(
      options.max_components.value_or(std::min(100'000, most_numbers / (d * d))));
  if (problem.all.size() > most) {
    problem.summary.notes.push_back(
        fmt::format("{} kernels stand for the {} rows", most, problem.all.size()));
  }
  double bandwidth = options.bandwidth.value_or(rule_of_thumb(problem.all));
  if (!options.bandwidth && options.bandwidth_rule == BandwidthRule::cross_validated) {
    bandwidth = validated_bandwidth(problem, most);
  }
  return {place_kernels(problem.all.frame(), kernel_centres(problem.all, most, options.seed),
                        bandwidth)};
}

}  // namespace credent
