#pragma once

#include "credent/filter/model.hpp"

/// A C++ model with all that is optional: a rover (x, y, heading, speed, range bias) east of a
/// wall.
struct Rover {
  static constexpr int states = 5;
  static constexpr unsigned long long angles = 1 << 2;
  /// Range and bearing to an anchor, and a compass.
  static constexpr int outputs[] = {2, 1};

  enum Value { start_x, start_y, start_heading, heading_spread, anchor_x, anchor_y, wall_x };
  static constexpr int values = 7;

  template <class X, class Noise>
  CREDENT_FN static void prior(X* x, const double* value, const Noise& noise) {
    x[0] = value[start_x] + (2 * noise.uniform(0) - 1);
    x[1] = value[start_y] + 0.5 * noise.normal(1);
    x[2] = value[start_heading] + value[heading_spread] * noise.normal(2);
    x[3] = 0.1;
    x[4] = 0.05 * noise.normal(3);
  }

  template <class X, class Noise>
  CREDENT_FN static void transition(X* x, const double* /*value*/, const Noise& noise) {
    x[0] += x[3] * cos(x[2]) + 0.02 * noise.normal(0);
    x[1] += x[3] * sin(x[2]) + 0.02 * noise.normal(1);
    x[2] += 0.05 + 0.02 * noise.normal(2);
    x[4] += 0.005 * noise.normal(3);
  }

  template <class X>
  CREDENT_FN static X log_likelihood(int sensor, const X* x, const double* value,
                                     const double* measured) {
    if (sensor == 1) return log_normal_angle(measured[0], x[2], 0.1);
    const X east = value[anchor_x] - x[0];
    const X north = value[anchor_y] - x[1];
    const X range = hypot(east, north);
    return log_normal(measured[0], range + x[4], 0.1 + 0.01 * range) +
           log_normal_angle(measured[1], atan2(north, east) - x[2], 0.1);
  }

  template <class X>
  CREDENT_FN static X log_map(const X* x, const double* value) {
    return if_less(x[0], value[wall_x], -HUGE_VAL, 0.0);
  }
};
