// The method `em`: maximum likelihood from a k-means start.

#include <fmt/core.h>

#include "host/learn/kmeans.hpp"
#include "host/learn/selector.hpp"

namespace credent {
namespace {

/// A cell of a few rows would start with a flat covariance and never recover.
constexpr Regularisation start_regularisation{.shrinkage = 1};

GaussianMixture validated_start(const Problem& problem) {
  Selector selector(problem, 1 << 17, Selector::Keep::models);
  search_sizes(selector, problem.max_components(), [&](int size) {
    const auto prepare = [&problem, size](const Sample& training, int) {
      GaussianMixture start =
          kmeans(training, size, Random(problem.options.seed, 2), start_regularisation);
      return [&training, start = std::move(start)](int) {
        return run_em(training, start, {.max_passes = 200, .tolerance = 3e-4}).mixture;
      };
    };
    return std::vector<Generator>{{{fmt::format("em {}", size)}, prepare}};
  });
  const int chosen = selector.race().smallest_tied();
  selector.report(chosen);
  return selector.model(chosen);
}

}  // namespace

Fitted estimate_em(const Problem& problem) {
  const FitOptions& options = problem.options;
  if (options.init) return final_em(problem, problem.all.frame().enter(*options.init), {});
  if (!options.components) return final_em(problem, validated_start(problem), {});
  const Random random(options.seed, 2);
  return final_em(problem, kmeans(problem.all, *options.components, random, start_regularisation),
                  {});
}

}  // namespace credent
