#pragma once

// A simulated robot in a flat.

#include <algorithm>
#include <cmath>
#include <functional>

#include "credent/localize/localizer.hpp"
#include "tools/bench/floor_plan.hpp"

namespace credent::test {

/// Two unlike rooms, each with a pillar and a cupboard.
inline const bench::FloorPlan flat{{{0, 0, 7, 5},
                                    {2.6, 2.2, 3.4, 2.6},
                                    {5.6, 3.6, 7, 5},
                                    {7, 0, 17, 5},
                                    {11.8, 2, 12.2, 3},
                                    {7, 0, 10, 0.6}}};

inline Pose in_first_room(double step) { return bench::on_circle(step, 3, 2.5); }
inline Pose in_second_room(double step) { return bench::on_circle(step, 12, 2.6); }

/// In metres, with a radian counted as one.
inline double miss(const Pose& estimate, const Pose& truth) {
  const Pose gap = between(truth, estimate);
  return std::hypot(gap.x, gap.y, gap.heading);
}

/// Scans are exact, so what is left is the rounding to a cell of 0.05 m.
inline constexpr double within_a_cell = 0.05;

/// A robot whose wheels overstate each step by 5%, and pull to the left.
struct Robot {
  Localizer localizer;
  Pose truth;
  Pose odometry{-40, 7, 2};
  std::function<Scan(const Pose&)> sense = [](const Pose& pose) { return flat.scan(pose); };

  const Localization& move_to(const Pose& pose) {
    const Pose step = between(truth, pose);
    odometry = compose(odometry, {1.05 * step.x, 1.05 * step.y, step.heading + 0.05 * step.x});
    truth = pose;
    return localizer.update(odometry, sense(truth));
  }

  /// Returns the largest miss from the fifth step on.
  double circle(int steps, Pose (*path)(double) = in_first_room) {
    double worst = 0;
    for (int step = 0; step < steps; ++step) {
      const double own = miss(move_to(path(step)).pose, path(step));
      if (step >= 4) worst = std::max(worst, own);
    }
    return worst;
  }
};

inline Robot started(Context& context, LocalizerOptions options = {}, double side = 0.05) {
  options.start = in_first_room(0);
  return {Localizer(context, flat.map(side), options), in_first_room(0)};
}

}  // namespace credent::test
