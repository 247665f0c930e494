#pragma once

#include <dlfcn.h>

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "credent/filter/particle_filter.hpp"
#include "kernels/model/compiled_model.hpp"
#include "tests/support/devices.hpp"

namespace credent::test {

using Values = std::vector<double>;

class WithParticles : public OnDevice {
 protected:
  [[nodiscard]] static bool emulated() { return GetParam().name == "Emulated"; }
  /// The emulator is slow, so it gets two tiles, the second not full.
  [[nodiscard]] static std::int64_t count(std::int64_t wanted) {
    return emulated() ? 1500 : wanted;
  }

  /// The emulated plug-in holds its own build of each model's CUDA kernels.
  [[nodiscard]] static CompiledModel here(CompiledModel model) {
    if (!emulated()) return model;
    void* plugin = dlopen(emulator_plugin().c_str(), RTLD_NOW | RTLD_LOCAL);
    model.on_gpu = reinterpret_cast<decltype(model.on_gpu)>(dlsym(plugin, model.name));
    return model;
  }
};

/// Positions seen with unit noise along a gentle curve, one column for each step.
inline Eigen::MatrixXd curved_track(int steps) {
  std::mt19937_64 random(7);
  std::normal_distribution<double> normal;
  Eigen::MatrixXd track(2, steps);
  for (int n = 0; n < steps; ++n) {
    track(0, n) = n + 1 + normal(random);
    track(1, n) = 10 * std::sin((n + 1) / 10.0) + normal(random);
  }
  return track;
}

/// A prediction and an update by the first sensor for each column. Returns the means.
inline Eigen::MatrixXd follow(Filter& filter, const Eigen::MatrixXd& readings,
                              const Values& values) {
  Eigen::MatrixXd means(filter.estimate().mean.size(), readings.cols());
  for (Eigen::Index n = 0; n < readings.cols(); ++n) {
    filter.predict(values);
    filter.update(0, std::span(&readings(0, n), readings.rows()), values);
    means.col(n) = filter.estimate().mean;
  }
  return means;
}

}  // namespace credent::test
