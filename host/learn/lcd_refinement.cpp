#include "host/learn/lcd_refinement.hpp"

#include <limits>

#include "credent/solve/minimise.hpp"
#include "host/learn/finishing.hpp"
#include "host/mixture/lcd.hpp"

namespace credent {

LcdObjective::LcdObjective(const Sample& sample, const GaussianMixture& start, Quadrature widths)
    : sample_(sample),
      parameters_(start, sample.frame().diagonal(),
                  (start.weights() / start.weights().maxCoeff()).array().max(1e-2).rsqrt()),
      widths_(std::move(widths)) {}

GaussianMixture LcdObjective::mixture(const Eigen::VectorXd& parameters) const {
  return floored(sample_.frame(), parameters_.mixture(parameters));
}

double LcdObjective::operator()(const Eigen::VectorXd& parameters,
                                Eigen::VectorXd& gradient) const {
  if (!parameters_.valid(parameters)) return std::numeric_limits<double>::infinity();
  const GaussianMixture current = parameters_.mixture(parameters);
  const GapGradient gap =
      gap_gradient(sample_.rows(), current, widths_, sample_.frame().diagonal());
  const Eigen::VectorXd weights = current.weights();
  const double mean_slope = weights.dot(gap.weights);
  for (int k = 0; k < current.size(); ++k) {
    parameters_.pull_back(parameters, k, weights[k] * (gap.weights[k] - mean_slope),
                          gap.means.row(k).transpose(),
                          2 * gap.covariances[k] * current.covariance_factor(k), gradient);
  }
  return gap.value;
}

Fitted refine_lcd(const Sample& sample, const GaussianMixture& start, const Quadrature& widths,
                  int max_iterations) {
  const LcdObjective objective(sample, start, widths);
  int evaluations = 0;
  const auto reporting = [&](const Eigen::VectorXd& parameters, Eigen::VectorXd& gradient) {
    sample.context().report("refining", ++evaluations / (1.0 + max_iterations));
    return objective(parameters, gradient);
  };
  const MinimiseResult result =
      minimise(reporting, Eigen::VectorXd::Zero(objective.size()),
               {.max_iterations = max_iterations, .value_tolerance = 1e-10, .memory = 20});
  return {objective.mixture(result.x), result.summary.iterations, result.summary.stop_reason};
}

}  // namespace credent
