#pragma once

#include <Eigen/Core>
#include <utility>

#include "host/reduce/parametrisation.hpp"
#include "host/solve/stepwise_minimiser.hpp"

namespace credent {

/// The iterations of an optimiser for which none were given.
inline constexpr int default_iterations = 200;

/// L-BFGS over a `Parametrisation`, one evaluation at a time.
class Descent {
 public:
  Descent(Parametrisation parameters, int iterations)
      : parameters_(std::move(parameters)),
        minimiser_(parameters_.size(),
                   {.max_iterations = iterations, .gradient_tolerance = 0, .memory = 20}),
        gradient_(zeros_like(parameters_.components())) {}

  [[nodiscard]] bool done() const { return minimiser_.done(); }
  /// Its components are where to evaluate next.
  [[nodiscard]] Parametrisation& parameters() { return parameters_; }
  [[nodiscard]] const Parametrisation& parameters() const { return parameters_; }
  [[nodiscard]] const StepwiseMinimiser& minimiser() const { return minimiser_; }
  /// Zeros, to which the caller adds the gradient there.
  [[nodiscard]] Components& gradient() { return gradient_; }

  /// Takes the value there, and moves on unless the minimiser is done.
  void advance(double value) {
    parameters_.pull_back(gradient_, free_gradient_);
    minimiser_.advance(value, free_gradient_);
    gradient_.log_weights.setZero();
    gradient_.means.setZero();
    gradient_.covariances.setZero();
    if (!done()) parameters_.move_to(minimiser_.trial());
  }

 private:
  Parametrisation parameters_;
  StepwiseMinimiser minimiser_;
  Components gradient_;
  Eigen::VectorXd free_gradient_;
};

}  // namespace credent
