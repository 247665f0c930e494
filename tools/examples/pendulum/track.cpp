// Follows a simulated pendulum with the model in pendulum.hpp, then learns where it spends its
// time.

#include <array>
#include <cmath>
#include <exception>
#include <iostream>
#include <random>

#include "credent/learn/fit.hpp"
#include "pendulum_model.hpp"

int main() try {
  credent::Context context;
  std::cout << "device: " << context.device_name() << '\n';
  if (!context.fallback_reason().empty()) {
    std::cout << "no GPU: " << context.fallback_reason() << '\n';
  }

  constexpr int steps = 1000;
  constexpr double dt = 0.01;
  const auto filter = credent::make_particle_filter(context, pendulum_model(), std::array{dt});

  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  double angle = 0.8;
  double rate = 0;
  double squared_errors = 0;
  Eigen::MatrixXd track(steps, 2);
  for (int step = 0; step < steps; ++step) {
    rate += -9.81 * dt * std::sin(angle) + 0.1 * std::sqrt(dt) * normal(random);
    angle += dt * rate;
    const double measured = std::sin(angle) + 0.05 * normal(random);

    filter->predict(std::array{dt});
    filter->update(0, std::array{measured}, std::array{dt});
    track.row(step) = filter->estimate().mean;
    squared_errors += std::pow(track(step, 0) - angle, 2);
  }
  std::cout << "error of the angle: " << std::sqrt(squared_errors / steps) << " rad\n";

  const credent::FitResult orbit = credent::fit(context, credent::PointSet(track));
  std::cout << "components of the orbit: " << orbit.mixture.size() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
