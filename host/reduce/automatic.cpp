#include <cstdint>
#include <optional>
#include <vector>

#include "host/mixture/support.hpp"
#include "host/reduce/refinement.hpp"
#include "host/reduce/weak_fit.hpp"

namespace credent {
namespace {

WeakFit fit_in(const WeakFrame& frame, const Refinement& refinement, int iterations) {
  const GaussianMixture target = frame.enter(support(*refinement.original));
  return {components_of(target), frame.smoothing(),
          parametrise(frame.enter(refinement.result->mixture), frame.smoothing().blur,
                      target.mean(), target.covariance()),
          iterations};
}

/// One mixture on its way through the optimiser.
struct FramedFit {
  WeakFrame frame;
  WeakFit fit;

  FramedFit(const Refinement& refinement, const ReduceOptions& options)
      : frame(options.weak, refinement.original->mean(), refinement.original->covariance(),
              /*points=*/false),
        fit(fit_in(frame, refinement, options.iterations.value_or(default_iterations))) {}

  void finish(ReduceResult& result) const {
    if (fit.improved()) result.mixture = frame.leave(fit.result().mixture());
    result.summary = {fit.summary().stop_reason, fit.summary().iterations, fit.error(),
                      frame.options()};
  }
};

}  // namespace

void refine_weakly(Context& context, Refinements all, const ReduceOptions& options) {
  for_each_group(context, all, std::ssize(all), [&](Refinements group) {
    std::vector<std::optional<FramedFit>> framed(group.size());
    std::vector<WeakFit*> fits(group.size());
    context.for_each(std::ssize(group), 16, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t m = begin; m < end; ++m)
        fits[m] = &framed[m].emplace(group[m], options).fit;
    });
    WeakFit::run(context, fits);
    for (std::size_t m = 0; m < group.size(); ++m) framed[m]->finish(*group[m].result);
  });
}

}  // namespace credent
