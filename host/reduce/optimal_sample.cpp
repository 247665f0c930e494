#include "credent/reduce/optimal_sample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "credent/core/error.hpp"
#include "host/core/stopwatch.hpp"
#include "host/reduce/fewest.hpp"
#include "host/reduce/limits.hpp"
#include "host/reduce/sampler.hpp"

namespace credent {
namespace {

/// Where the search for an error bound gives up, unless a number of points is given.
constexpr int default_most_points = 2048;

void check_sample_options(const OptimalSampleOptions& options) {
  if (!options.points && !options.max_error) {
    throw InvalidArgument("an optimal sample needs a number of points or an error bound");
  }
  if (options.points && (*options.points < 1 || *options.points > max_optimal_points)) {
    throw InvalidArgument(fmt::format("an optimal sample has from 1 to {} points, not {}",
                                      max_optimal_points, *options.points));
  }
  check_limits({.max_error = options.max_error, .iterations = options.iterations});
}

std::vector<OptimalSample> samples_of_size(Context& context, std::span<const Sampler> samplers,
                                           int count) {
  std::vector<std::optional<WeakFit>> fits;
  std::vector<WeakFit*> running;
  fits.reserve(samplers.size());
  for (const Sampler& sampler : samplers) {
    if (auto& fit = fits.emplace_back(sampler.start(count))) running.push_back(&*fit);
  }
  WeakFit::run(context, running);
  std::vector<OptimalSample> results;
  results.reserve(samplers.size());
  for (std::size_t i = 0; i < fits.size(); ++i)
    results.push_back(samplers[i].finish(count, fits[i]));
  return results;
}

OptimalSample smallest_sample(Context& context, const Sampler& sampler, int most, double bound) {
  std::optional<OptimalSample> best;
  bool met = false;
  // The search only doubles until it passes the most, so a bound out of reach fails early.
  for (FewestSearch search(std::min(most, sampler.spanning_count()), 4 * most); !search.done();) {
    if (met && search.next() >= most) {
      search.record(true);
      continue;
    }
    const int count = std::min(search.next(), most);
    OptimalSample result = std::move(samples_of_size(context, {&sampler, 1}, count)[0]);
    const bool meets = result.summary.error <= bound;
    if (meets || !met) best = std::move(result);
    met = met || meets;
    if (!met && count == most) break;
    search.record(meets);
  }
  best.value().summary.stop_reason = met ? StopReason::converged : StopReason::out_of_budget;
  return std::move(best).value();
}

}  // namespace

OptimalSample optimal_sample(Context& context, const Distribution& source,
                             const OptimalSampleOptions& options) {
  return std::move(optimal_samples(context, {&source, 1}, options).front());
}

std::vector<OptimalSample> optimal_samples(Context& context, std::span<const Distribution> sources,
                                           const OptimalSampleOptions& options) {
  const Stopwatch stopwatch;
  check_sample_options(options);
  std::vector<Sampler> samplers;
  samplers.reserve(sources.size());
  for (const Distribution& source : sources) {
    check_same_dimension(sources[0], source);
    samplers.emplace_back(context, source, options);
  }
  std::vector<OptimalSample> results;
  if (options.max_error) {
    for (const Sampler& sampler : samplers) {
      results.push_back(smallest_sample(
          context, sampler, options.points.value_or(default_most_points), *options.max_error));
    }
  } else {
    results = samples_of_size(context, samplers, *options.points);
  }
  for (OptimalSample& result : results) {
    result.summary.seconds = stopwatch.seconds();
    result.summary.device = context.device_kind();
  }
  return results;
}

}  // namespace credent
