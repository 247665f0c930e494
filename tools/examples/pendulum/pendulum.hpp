#pragma once

#include "credent/filter/model.hpp"

/// A pendulum of one metre, whose sensor sees how far the bob is to the side.
struct Pendulum {
  /// The angle and its rate.
  static constexpr int states = 2;
  static constexpr unsigned long long angles = 1;
  /// The length of the step.
  static constexpr int values = 1;
  static constexpr int outputs[] = {1};

  template <class X, class Noise>
  CREDENT_FN static void prior(X* x, const double* /*values*/, const Noise& noise) {
    x[0] = 0.5 * noise.normal(0);
    x[1] = 0.1 * noise.normal(1);
  }

  template <class X, class Noise>
  CREDENT_FN static void transition(X* x, const double* values, const Noise& noise) {
    const double dt = values[0];
    x[1] += -9.81 * dt * sin(x[0]) + 0.1 * sqrt(dt) * noise.normal(0);
    x[0] += dt * x[1];
  }

  template <class X>
  CREDENT_FN static X log_likelihood(int /*sensor*/, const X* x, const double* /*values*/,
                                     const double* measured) {
    return log_normal(measured[0], sin(x[0]), 0.05);
  }
};
