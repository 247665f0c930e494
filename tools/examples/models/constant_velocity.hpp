#pragma once

#include "credent/filter/model.hpp"

/// A target in the plane with white acceleration, and a sensor of its position. The state is
/// (x, vx, y, vy), as in ../constant-velocity.yaml.
struct ConstantVelocity {
  static constexpr int states = 4;
  static constexpr int outputs[] = {2};

  enum Value { dt, start_x, start_y };
  static constexpr int values = 3;

  /// The acceleration's spectral density, and the sensor's deviation.
  static constexpr double q = 0.1;
  static constexpr double sigma = 1;

  template <class X, class Noise>
  CREDENT_FN static void prior(X* x, const double* value, const Noise& noise) {
    x[0] = value[start_x] + 2 * noise.normal(0);
    x[1] = 1 + 0.5 * noise.normal(1);
    x[2] = value[start_y] + 2 * noise.normal(2);
    x[3] = 1 + 0.5 * noise.normal(3);
  }

  template <class X, class Noise>
  CREDENT_FN static void transition(X* x, const double* value, const Noise& noise) {
    drift(x[0], x[1], value[dt], noise.normal(0), noise.normal(1));
    drift(x[2], x[3], value[dt], noise.normal(2), noise.normal(3));
  }

  template <class X>
  CREDENT_FN static X log_likelihood(int /*sensor*/, const X* x, const double* /*value*/,
                                     const double* measured) {
    return log_normal(measured[0], x[0], sigma) + log_normal(measured[1], x[2], sigma);
  }

  static double log_peak(int /*sensor*/, const double* /*value*/) {
    return -2 * log(2.5066 * sigma);
  }

  /// The noise is a and b times the Cholesky factor of q · [t³/3, t²/2; t²/2, t].
  template <class X>
  CREDENT_FN static void drift(X& position, X& velocity, double t, const X& a, const X& b) {
    const double spread = sqrt(q * t);
    position += t * velocity + spread * t * sqrt(1.0 / 3) * a;
    velocity += spread * sqrt(0.75) * a + spread / 2 * b;
  }
};
