#include "host/reduce/automatic.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "host/mixture/support.hpp"
#include "host/reduce/weak_fit.hpp"

namespace credent {
namespace {

/// A GPU takes as many mixtures at once as have this many numbers in their starts. The optimiser
/// keeps about 500 bytes for each.
constexpr std::int64_t numbers_per_group = 1 << 20;

/// One mixture on its way through the optimiser.
struct Refinement {
  WeakFrame frame;
  std::optional<WeakFit> fit;

  Refinement(const GaussianMixture& original, const GaussianMixture& start,
             const ReduceOptions& options)
      : frame(options.weak, original.mean(), original.covariance(), /*points=*/false) {
    const GaussianMixture target = frame.enter(support(original));
    Parametrisation parameters = parametrise(frame.enter(support(start)), frame.smoothing().blur,
                                             target.mean(), target.covariance());
    fit.emplace(components_of(target), frame.smoothing(), std::move(parameters),
                options.iterations.value_or(default_iterations));
  }

  void finish(ReduceResult& result) {
    if (fit->improved()) result.mixture = frame.leave(fit->result().mixture());
    result.summary = {fit->summary().stop_reason, fit->summary().iterations, fit->error(),
                      frame.options()};
  }
};

/// `results` arrive holding the starts.
void refine_together(Context& context, std::span<const GaussianMixture> originals,
                     std::span<ReduceResult> results, const ReduceOptions& options) {
  std::vector<std::optional<Refinement>> refinements(results.size());
  context.for_each(std::ssize(results), 16, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      if (results[i].mixture.size() >= originals[i].size()) continue;
      refinements[i].emplace(originals[i], results[i].mixture, options);
    }
  });
  std::vector<WeakFit*> fits;
  for (auto& refinement : refinements) {
    if (refinement) fits.push_back(&*refinement->fit);
  }
  WeakFit::run(context, fits);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (refinements[i]) refinements[i]->finish(results[i]);
  }
}

}  // namespace

std::vector<ReduceResult> refine_weakly(Context& context,
                                        std::span<const GaussianMixture> originals,
                                        std::span<const GaussianMixture> starts,
                                        const ReduceOptions& options) {
  std::vector<ReduceResult> results;
  std::int64_t largest = 1;
  for (const GaussianMixture& start : starts) {
    results.push_back({start, {.error = 0.0}});
    largest = std::max(largest, std::int64_t{start.size()} *
                                    kernels::field_count(start.dimension(), /*diagonal=*/false));
  }
  // A core is fastest with one mixture in its cache.
  const bool on_cpu = context.device_kind() == "cpu";
  const std::int64_t group = on_cpu ? 1 : std::max<std::int64_t>(1, numbers_per_group / largest);
  const std::int64_t count = std::ssize(results);
  context.for_each(count, on_cpu ? 1 : count, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t first = begin; first < end; first += group) {
      const std::int64_t size = std::min(group, end - first);
      refine_together(context, originals.subspan(first, size),
                      std::span(results).subspan(first, size), options);
    }
  });
  return results;
}

}  // namespace credent
