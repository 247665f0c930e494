// The method `lcd`: Krauthausen's Algorithm 1, with Algorithm 3's search for bandwidth and λ.

#include <fmt/core.h>

#include <memory>

#include "credent/core/error.hpp"
#include "host/learn/conditional_lcd/estimate.hpp"
#include "host/learn/kernel_centres.hpp"
#include "host/learn/lcd_refinement.hpp"
#include "host/learn/lcd_weights.hpp"
#include "host/learn/selector.hpp"

namespace credent {
namespace {

/// The QP's matrices are dense, and its time grows with the cube.
constexpr int most_centres = 4096;

struct Hyperparameters {
  double bandwidth;
  double lambda;
};

Quadrature widths_for(const Problem& problem, double bandwidth) {
  return fitting_widths(problem.all.dimension(), bandwidth / 2, problem.options.lcd.b_max);
}

LcdWeights pose(const Problem& problem, AllRows& rows, const PointSet& centres, double bandwidth) {
  return {rows, place_kernels(rows.frame(), centres, bandwidth), widths_for(problem, bandwidth),
          problem.options.lcd.regulariser};
}

Hyperparameters choose(const Problem& problem, int count) {
  const FitOptions& options = problem.options;
  std::optional<double> bandwidth = options.bandwidth;
  if (options.bandwidth_rule == BandwidthRule::rule_of_thumb) {
    bandwidth = bandwidth.value_or(rule_of_thumb(problem.all));
  }
  if (bandwidth && options.lcd.lambda) return {*bandwidth, *options.lcd.lambda};

  // In order, so that each solve starts close to its solution.
  const std::vector<double> lambdas = options.lcd.lambda ? std::vector{*options.lcd.lambda}
                                                         : std::vector{0.01, 0.06, 0.3, 2.0, 10.0};
  Selector selector(problem, 1 << 17, Selector::Keep::scores);
  std::vector<PointSet> centres;
  for (const Fold& fold : selector.folds()) {
    centres.push_back(kernel_centres(fold.training, count, options.seed));
  }
  const auto generator_of = [&](double width) {
    Generator generator;
    for (const double lambda : lambdas) {
      generator.names.push_back(fmt::format("lcd, bandwidth {:.3g}, lambda {:g}", width, lambda));
    }
    generator.prepare = [&, width](const Sample& training, int fold) {
      SampleRows rows(training);
      auto weights = std::make_shared<LcdWeights>(pose(problem, rows, centres[fold], width));
      return [&lambdas, weights](int member) { return weights->solve(lambdas[member]).mixture; };
    };
    return generator;
  };
  std::vector<double> bandwidths;
  if (bandwidth) {
    selector.run({generator_of(*bandwidth)});
  } else {
    bandwidths =
        search_bandwidths(selector, rule_of_thumb(selector.folds().front().training), generator_of);
  }
  const int chosen = selector.race().smallest_tied();
  selector.report(chosen);
  return {bandwidth ? *bandwidth : bandwidths[chosen], lambdas[chosen % lambdas.size()]};
}

}  // namespace

Fitted estimate_lcd(const Problem& problem) {
  const FitOptions& options = problem.options;
  const int count = options.components.value_or(problem.max_components());
  if (std::min<Eigen::Index>(count, problem.all.size()) > most_centres) {
    throw InvalidArgument(
        fmt::format("the method lcd takes at most {} components, not {}", most_centres, count));
  }
  if (options.given > 0) return estimate_conditional_lcd(problem);
  const auto [bandwidth, lambda] = choose(problem, count);
  problem.all.context().report("fitting", 0);
  const PointSet centres = kernel_centres(problem.all, count, options.seed);
  Fitted estimate = pose(problem, problem.everything, centres, bandwidth).solve(lambda);
  if (!options.lcd.refine) return estimate;
  return refine_lcd(problem.all, estimate.mixture, widths_for(problem, bandwidth / 2),
                    options.iterations.value_or(200));
}

}  // namespace credent
