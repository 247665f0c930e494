#pragma once

#include "credent/filter/model.hpp"

/// The univariate growth model of Gordon, Salmond and Smith (1993). Its sensor sees only the square
/// of the state, so the belief often has two modes.
struct Growth {
  static constexpr int states = 1;
  /// The time at the end of the step.
  static constexpr int values = 1;
  static constexpr int outputs[] = {1};

  template <class X, class Noise>
  CREDENT_FN static void prior(X* x, const double* /*values*/, const Noise& noise) {
    x[0] = 2 * noise.normal(0);
  }

  template <class X, class Noise>
  CREDENT_FN static void transition(X* x, const double* time, const Noise& noise) {
    const X pull = 25 * x[0] / (1 + x[0] * x[0]);
    x[0] = 0.5 * x[0] + pull + 8 * cos(1.2 * time[0]) + sqrt(10.0) * noise.normal(0);
  }

  template <class X>
  CREDENT_FN static X log_likelihood(int /*sensor*/, const X* x, const double* /*values*/,
                                     const double* measured) {
    return log_normal(measured[0], x[0] * x[0] / 20, 1.0);
  }

  static double log_peak(int /*sensor*/, const double* /*values*/) { return -0.92; }
};
