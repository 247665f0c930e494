#include "credent/reduce/reduce.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/mixture/weak_distance.hpp"
#include "host/core/stopwatch.hpp"
#include "host/mixture/weak_terms.hpp"
#include "host/reduce/fewest.hpp"
#include "host/reduce/limits.hpp"
#include "host/reduce/reducer.hpp"

namespace credent {
namespace {

using Attempts = std::vector<std::optional<ReduceResult>>;

/// The fewest of `size` components that the count and the budget allow.
int lowest_count(const ReduceOptions& options, int size) {
  const int steps = is_greedy(options.method) ? options.iterations.value_or(size) : size;
  return std::max(std::min(least_components(options), size), size - steps);
}

/// Fills in the errors that are missing, in one launch.
void measure_errors(Context& context, std::span<const GaussianMixture> originals,
                    const WeakOptions& options, Attempts& attempts) {
  std::vector<ReduceSummary*> waiting;
  std::vector<Distribution> before;
  std::vector<Distribution> after;
  for (std::size_t m = 0; m < attempts.size(); ++m) {
    std::optional<ReduceResult>& attempt = attempts[m];
    if (!attempt) continue;
    ReduceSummary& summary = attempt->summary;
    if (attempt->mixture.size() == originals[m].size()) summary.error = 0;
    if (!summary.error) {
      waiting.push_back(&summary);
      before.emplace_back(originals[m]);
      after.emplace_back(attempt->mixture);
    } else if (summary.weak.empty()) {
      summary.weak = options.resolved(originals[m].mean(), originals[m].covariance());
    }
  }
  if (waiting.empty()) return;
  std::vector<WeakDistance> distances = weak_distances(context, before, after, options);
  for (std::size_t i = 0; i < waiting.size(); ++i) {
    waiting[i]->error = distances[i].normalised;
    waiting[i]->weak = std::move(distances[i].options);
  }
}

/// The errors of several reductions that have the moments of one original. They share its frame,
/// and so its overlap with itself, which is most of the work.
class ErrorMeter {
 public:
  ErrorMeter(const GaussianMixture& original, const WeakOptions& options)
      : frame_(options, original.mean(), original.covariance(), /*points=*/false),
        original_(components_of(frame_.enter(original))) {}

  /// Leaves out an error that float64 cannot give.
  void measure(Context& context, ReduceResult& result) {
    if (result.summary.error) return;
    const Components reduced = components_of(frame_.enter(result.mixture));
    WeakTerms terms(context, {{&original_, &reduced, {frame_.smoothing()}, log_own_}},
                    /*gradient=*/false);
    terms.evaluate();
    const SquaredGap gap = terms.gap(0, 0);
    if (!(gap.own > 0 && std::isfinite(gap.excess))) return;
    log_own_ = terms.log_own_f(0);
    result.summary.error = gap.normalised();
    result.summary.weak = frame_.options();
  }

 private:
  WeakFrame frame_;
  Components original_;
  std::optional<double> log_own_;
};

bool keeps_moments(ReduceMethod method) {
  return method != ReduceMethod::prune && method != ReduceMethod::williams &&
         method != ReduceMethod::wc;
}

/// Searches for all mixtures side by side. One whose search is over asks for its own size.
Attempts fewest_within(Context& context, Reducer& reducer,
                       std::span<const GaussianMixture> mixtures, const ReduceOptions& options,
                       std::vector<std::int64_t> counts) {
  Attempts best;
  std::vector<FewestSearch> searches;
  for (std::size_t m = 0; m < mixtures.size(); ++m) {
    best.emplace_back(ReduceResult{mixtures[m]});
    searches.emplace_back(static_cast<int>(counts[m]), mixtures[m].size());
  }
  std::optional<ErrorMeter> meter;
  while (!std::ranges::all_of(searches, &FewestSearch::done)) {
    for (std::size_t m = 0; m < mixtures.size(); ++m) {
      counts[m] = searches[m].done() ? mixtures[m].size() : searches[m].next();
    }
    Attempts attempts = reducer.at(counts);
    if (mixtures.size() == 1 && keeps_moments(options.method) && attempts[0]) {
      if (!meter) meter.emplace(mixtures[0], options.weak);
      meter->measure(context, *attempts[0]);
    }
    measure_errors(context, mixtures, options.weak, attempts);
    for (std::size_t m = 0; m < mixtures.size(); ++m) {
      if (searches[m].done()) continue;
      std::optional<ReduceResult>& attempt = attempts[m];
      const bool meets = attempt && attempt->summary.error <= options.max_error;
      searches[m].record(meets);
      if (meets) best[m] = std::move(attempt);
    }
    context.poll();
  }
  return best;
}

[[noreturn]] void refuse_inverse(std::size_t mixture, std::size_t mixtures) {
  throw InvalidArgument(fmt::format(
      "{}the weak-continuous method merged to a component that is wider than the window, which "
      "transforms back to a negative variance; widen the window, keep more components or choose "
      "another method",
      mixtures > 1 ? fmt::format("mixture {}: ", mixture) : ""));
}

}  // namespace

ReduceResult reduce(Context& context, const GaussianMixture& mixture,
                    const ReduceOptions& options) {
  return std::move(reduce(context, std::span(&mixture, 1), options).front());
}

std::vector<ReduceResult> reduce(Context& context, std::span<const GaussianMixture> mixtures,
                                 const ReduceOptions& options) {
  const Stopwatch stopwatch;
  check_limits(options);
  if (mixtures.empty()) return {};
  if (!options.weak.empty()) {
    // Options that do not fit are refused before any work, and by every method.
    static_cast<void>(options.weak.resolved(mixtures[0].mean(), mixtures[0].covariance()));
  }
  std::vector<std::int64_t> counts;
  for (const GaussianMixture& mixture : mixtures) {
    counts.push_back(lowest_count(options, mixture.size()));
  }
  Reducer reducer(context, mixtures, options);
  Attempts attempts = options.max_error ? fewest_within(context, reducer, mixtures, options, counts)
                                        : reducer.at(counts);
  if (options.max_error || options.measure_error) {
    measure_errors(context, mixtures, options.weak, attempts);
  }

  std::vector<ReduceResult> results;
  results.reserve(attempts.size());
  const double seconds = stopwatch.seconds();
  for (std::optional<ReduceResult>& attempt : attempts) {
    const std::int64_t lowest = counts[results.size()];
    if (!attempt) refuse_inverse(results.size(), attempts.size());
    ReduceSummary& summary = attempt->summary;
    if (lowest > least_components(options)) summary.stop_reason = StopReason::out_of_budget;
    if (attempt->mixture.size() > lowest) summary.stop_reason = StopReason::converged;
    summary.seconds = seconds;
    summary.device = context.device_kind();
    results.push_back(std::move(*attempt));
  }
  return results;
}

MixtureBatch reduce(Context& context, const MixtureBatch& mixtures, const ReduceOptions& options) {
  check_limits(options);
  const std::optional<kernels::GreedyRule> rule = kernel_rule(options.method);
  if (rule && !options.max_error) {
    std::vector<std::int64_t> counts(mixtures.size());
    for (int m = 0; m < mixtures.size(); ++m) {
      counts[m] = lowest_count(options, mixtures.components(m));
    }
    return GreedyReduction(context, mixtures, *rule).at(counts);
  }
  std::vector<GaussianMixture> reduced;
  reduced.reserve(mixtures.size());
  for (ReduceResult& result : reduce(context, mixtures.mixtures(), options)) {
    reduced.push_back(std::move(result.mixture));
  }
  return {context, reduced};
}

}  // namespace credent
