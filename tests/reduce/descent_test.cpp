#include "host/reduce/descent.hpp"

#include <cmath>
#include <limits>
#include <vector>

#include "credent/mixture/weak_distance.hpp"
#include "host/reduce/parametrisation.hpp"
#include "host/solve/stepwise_minimiser.hpp"
#include "tests/mixture/examples.hpp"
#include "tests/reduce/examples.hpp"

namespace credent::test {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Fixed numbers from −1 to 1 without a pattern that a gradient could hide in.
MatrixXd wobble(Eigen::Index rows, Eigen::Index columns, double phase) {
  const VectorXd steps = VectorXd::LinSpaced(rows * columns, phase, phase + 7.7 * rows * columns);
  return steps.array().square().sin().matrix().reshaped(rows, columns);
}

/// For a value that is linear in the components, so that only the parametrisation is tested.
void expect_gradient_of_differences(Parametrisation parameters) {
  Components slope = parameters.components();
  slope.log_weights = wobble(slope.size(), 1, 1);
  slope.means = wobble(slope.size(), slope.dimension(), 2);
  for (Eigen::Index k = 0; k < slope.size() && !slope.are_points(); ++k) {
    const MatrixXd half = wobble(slope.dimension(), slope.dimension(), 3 + k);
    slope.covariance(k) = half + half.transpose();
  }
  const auto value = [&](const VectorXd& x) {
    parameters.move_to(x);
    const Components& at = parameters.components();
    return at.log_weights.dot(slope.log_weights) + at.means.cwiseProduct(slope.means).sum() +
           at.covariances.cwiseProduct(slope.covariances).sum();
  };
  const VectorXd x = 0.2 * wobble(parameters.size(), 1, 4);
  VectorXd gradient;
  parameters.move_to(x);
  parameters.pull_back(slope, gradient);
  for (Eigen::Index i = 0; i < x.size(); ++i) {
    // Central differences err by about step², and by rounding over step.
    const VectorXd step = 1e-5 * VectorXd::Unit(x.size(), i);
    EXPECT_NEAR(gradient[i], (value(x + step) - value(x - step)) / 2e-5, 1e-7 * gradient.norm());
  }
}

TEST(Parametrisation, HasTheGradientOfFiniteDifferences) {
  for (const int d : {1, 2, 3, 4, 5}) {
    SCOPED_TRACE(d);
    const GaussianMixture start = random_mixture(d, 4, d);
    const GaussianMixture target = random_mixture(d, 3, 10 + d);
    const MatrixXd blur = 0.1 * start.covariance();
    expect_gradient_of_differences(parametrise(start, blur, target.mean(), target.covariance()));
    const Components points = components_of(random_points(d, 9, d));
    for (const int outer : {d, d + 2}) {
      for (const bool free_weights : {false, true}) {
        expect_gradient_of_differences({{points.log_weights, points.means, {}, blur, free_weights},
                                        wobble(outer, 1, 5),
                                        wobble(outer, d, 6)});
      }
    }
  }
}

TEST(Parametrisation, StartsAtTheStartAndKeepsTheMomentsEverywhere) {
  const GaussianMixture start = random_mixture(3, 5, 1);
  Parametrisation parameters =
      parametrise(start, MatrixXd::Identity(3, 3), start.mean(), start.covariance());
  // All tolerances are rounding.
  EXPECT_TRUE(parameters.mixture().means().isApprox(start.means(), 1e-13));
  EXPECT_TRUE(
      parameters.mixture().covariance_factors().isApprox(start.covariance_factors(), 1e-13));
  parameters.move_to(wobble(parameters.size(), 1, 1));
  expect_same_moments(parameters.mixture(), start, 1e-12);
}

TEST(Descent, FindsTheMixtureThatItsObjectiveAsksFor) {
  Context context({.device = DeviceChoice::cpu});
  // Both have the mean 0.5 and the variance 1.25.
  const GaussianMixture truth = line_mixture({0.25, 0.75}, {-1, 1}, {0.2, 0.6});
  const GaussianMixture start = line_mixture({0.5, 0.5}, {-0.3, 1.3}, {0.61, 0.61});
  const WeakOptions options = WeakOptions::isotropic(0.1, 0, 9);
  Descent descent(parametrise(start, options.blur, start.mean(), start.covariance()), 200);
  while (!descent.done()) {
    const WeakDistance result =
        weak_distance(context, truth, descent.parameters().mixture(), options, WithGradient::yes);
    descent.gradient() = result.gradient;
    descent.advance(result.distance);
  }
  EXPECT_EQ(descent.minimiser().summary().stop_reason, StopReason::converged);
  // A minimum is found to the root of the value's rounding.
  const GaussianMixture found = descent.parameters().mixture();
  EXPECT_TRUE(found.means().isApprox(truth.means(), 1e-5));
  EXPECT_TRUE(found.weights().isApprox(truth.weights(), 1e-5));
}

TEST(StepwiseMinimiser, SolvesRosenbrocksProblemInsideAWall) {
  StepwiseMinimiser minimiser(2, {});
  while (!minimiser.done()) {
    const double x = minimiser.trial()[0] - 1.2;
    const double y = minimiser.trial()[1] + 1;
    const double valley = y - x * x;
    minimiser.advance(y > 1.2 ? std::numeric_limits<double>::quiet_NaN()
                              : (1 - x) * (1 - x) + 100 * valley * valley,
                      column({2 * (x - 1) - 400 * x * valley, 200 * valley}));
  }
  EXPECT_EQ(minimiser.summary().stop_reason, StopReason::converged);
  // The gradient tolerance of 1e-10 over the least curvature, 0.4.
  EXPECT_TRUE(minimiser.x().isApprox(column({2.2, 0}), 1e-8));
  EXPECT_LT(minimiser.summary().evaluations, 100);
}

}  // namespace
}  // namespace credent::test
