#include "host/reduce/reducer.hpp"

#include <algorithm>
#include <utility>

#include "host/reduce/refinement.hpp"

namespace credent {
namespace {

ReduceResult greedy_result(const GaussianMixture& original, GaussianMixture reduced) {
  const int steps = original.size() - reduced.size();
  return {std::move(reduced), {.iterations = steps}};
}

/// What the kernel's `prune` gives, without sorting or copying the components that go.
GaussianMixture heaviest_of(const GaussianMixture& mixture, std::int64_t count) {
  if (count == mixture.size()) return mixture;
  std::vector<std::pair<double, int>> ranked(mixture.size());
  for (int k = 0; k < mixture.size(); ++k) ranked[k] = {-mixture.log_weights()[k], k};
  std::nth_element(ranked.begin(), ranked.begin() + count, ranked.end());
  std::sort(ranked.begin(), ranked.begin() + count);
  std::vector<int> kept(count);
  for (std::int64_t i = 0; i < count; ++i) kept[i] = ranked[i].second;
  return mixture.subset(kept);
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
  } else if (options.method != ReduceMethod::prune) {
    greedy_.emplace(context, MixtureBatch(context, mixtures),
                    kernel_rule(options.method).value_or(kernels::GreedyRule::runnalls));
    if (options.max_error && context.device_kind() == "cpu") greedy_->remember_steps();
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
  } else {
    for (const GaussianMixture& original : mixtures_) {
      results.emplace_back(greedy_result(original, heaviest_of(original, counts[results.size()])));
    }
  }
  return results;
}

std::vector<ReduceResult> Reducer::refined(std::vector<GaussianMixture> starts) const {
  std::vector<ReduceResult> results;
  std::vector<Refinement> refinements;
  results.reserve(starts.size());
  for (GaussianMixture& start : starts) {
    const GaussianMixture& original = mixtures_[results.size()];
    if (is_greedy(options_->method)) {
      results.push_back(greedy_result(original, std::move(start)));
    } else if (start.size() >= original.log_weights().array().isFinite().count()) {
      results.push_back({std::move(start), {.error = 0.0}});
    } else {
      refinements.push_back({&original, &results.emplace_back(ReduceResult{std::move(start)})});
    }
  }
  if (refinements.empty()) return results;
  const auto refine = options_->method == ReduceMethod::wd ? refine_on_probes : refine_weakly;
  refine(*context_, refinements, *options_);
  return results;
}

}  // namespace credent
