#include "host/reduce/reducer.hpp"

#include <utility>

#include "host/reduce/automatic.hpp"
#include "host/reduce/weak_discrete.hpp"

namespace credent {
namespace {

ReduceResult greedy_result(const GaussianMixture& original, GaussianMixture reduced) {
  const int steps = original.size() - reduced.size();
  return {std::move(reduced), {.iterations = steps}};
}

}  // namespace

std::optional<kernels::GreedyRule> kernel_rule(ReduceMethod method) {
  if (method == ReduceMethod::prune) return kernels::GreedyRule::prune;
  if (method == ReduceMethod::west) return kernels::GreedyRule::west;
  if (method == ReduceMethod::salmond) return kernels::GreedyRule::salmond;
  if (method == ReduceMethod::runnalls) return kernels::GreedyRule::runnalls;
  if (method == ReduceMethod::williams) return kernels::GreedyRule::williams;
  return std::nullopt;
}

bool is_greedy(ReduceMethod method) { return kernel_rule(method) || method == ReduceMethod::wc; }

Reducer::Reducer(Context& context, std::span<const GaussianMixture> mixtures,
                 const ReduceOptions& options)
    : context_(&context), mixtures_(mixtures), options_(&options) {
  if (options.method == ReduceMethod::wc) {
    continuous_.emplace(context, mixtures, options.weak);
  } else {
    greedy_.emplace(context, MixtureBatch(context, mixtures),
                    kernel_rule(options.method).value_or(kernels::GreedyRule::runnalls));
  }
}

std::vector<std::optional<ReduceResult>> Reducer::at(std::span<const std::int64_t> counts) {
  std::vector<std::optional<ReduceResult>> results;
  results.reserve(counts.size());
  if (greedy_) {
    for (ReduceResult& result : refined(greedy_->at(counts).mixtures())) {
      results.emplace_back(std::move(result));
    }
  } else if (continuous_) {
    for (std::optional<GaussianMixture>& mixture : continuous_->at(counts)) {
      const GaussianMixture& original = mixtures_[results.size()];
      results.emplace_back();
      if (mixture) results.back() = greedy_result(original, std::move(*mixture));
    }
  }
  return results;
}

std::vector<ReduceResult> Reducer::refined(std::vector<GaussianMixture> starts) const {
  if (options_->method == ReduceMethod::automatic) {
    return refine_weakly(*context_, mixtures_, starts, *options_);
  }
  std::vector<ReduceResult> results;
  results.reserve(starts.size());
  for (GaussianMixture& start : starts) {
    const GaussianMixture& original = mixtures_[results.size()];
    const bool optimise = options_->method == ReduceMethod::wd && start.size() < original.size();
    results.push_back(optimise ? fit_to_probes(*context_, original, start, *options_)
                               : greedy_result(original, std::move(start)));
  }
  return results;
}

}  // namespace credent
