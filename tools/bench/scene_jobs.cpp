#include <cmath>
#include <memory>
#include <sstream>

#include "credent/track/tracker.hpp"
#include "credent/world/kitchen_simulator.hpp"
#include "credent/world/world.hpp"
#include "host/learn/random.hpp"
#include "tools/bench/jobs.hpp"

namespace credent::bench {
namespace {

/// The targets drive in circles about the points of a grid, so the scans can be repeated.
Work tracking(Context& context) {
  constexpr int targets = 50;
  constexpr int clutter = 100;
  constexpr int lap = 63;
  Random random(0, 0);
  std::vector<Detections> scans(lap);
  for (int scan = 0; scan < lap; ++scan) {
    Eigen::MatrixXd& positions = scans[scan].positions;
    positions.resize(targets + clutter, 2);
    for (double& value : positions.reshaped()) value = 400 * random.uniform();
    for (int i = 0; i < targets; ++i) {
      const int row = i / 7;
      const double angle = 0.1 * scan + i;
      positions(i, 0) = 25 + 50 * (i % 7) + 20 * std::cos(angle) + 3 * random.uniform();
      positions(i, 1) = 25 + 50 * row + 20 * std::sin(angle) + 3 * random.uniform();
    }
  }
  const auto tracker = std::make_shared<Tracker>(context, constant_velocity_model(2));
  return {[=, step = 0]() mutable {
    tracker->step(step, scans[step % lap]);
    ++step;
  }};
}

Work replaying(Context& /*context*/) {
  KitchenSimulator kitchen({.seconds = 10});
  std::vector<std::string> lines;
  while (kitchen.step()) {
    std::istringstream log(kitchen.log());
    for (std::string line; std::getline(log, line);) lines.push_back(line);
  }
  return {[lines] {
            World world;
            for (const std::string& line : lines) world.apply(line);
          },
          static_cast<double>(kitchen.detections())};
}

}  // namespace

std::vector<JobCase> scene_jobs() {
  return {{"track, 50 targets, 100 false detections", "scans", tracking},
          {"world replay, 10 s of the kitchen", "observations", replaying}};
}

}  // namespace credent::bench
