#include "credent/track/track_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "credent/core/error.hpp"
#include "host/filter/linear_model.hpp"

namespace credent {

TrackModel track_model(const ConstantVelocity& deviations) {
  const Eigen::Index d = deviations.noise.size();
  const auto variances = [&](const char* name, const Eigen::VectorXd& values) -> Eigen::VectorXd {
    check_matrix(name, values, d, 1);
    if ((values.array() < 0).any()) throw InvalidArgument(fmt::format("{} is negative", name));
    return values.cwiseAbs2();
  };
  TrackModel model;
  model.observation = Eigen::MatrixXd::Identity(d, 2 * d);
  model.observation_covariance = variances("the noise", deviations.noise).asDiagonal();
  model.birth = {Eigen::VectorXd::Zero(2 * d), Eigen::MatrixXd::Zero(2 * d, 2 * d)};
  model.birth.covariance.diagonal().tail(d) = variances("the speed", deviations.speed);
  // White acceleration in continuous time, so two steps equal one of their summed length.
  model.motion = [d, density = variances("the acceleration", deviations.acceleration)](
                     double elapsed, Eigen::MatrixXd& transition, Eigen::MatrixXd& covariance) {
    transition.setIdentity();
    for (Eigen::Index k = 0; k < d; ++k) {
      const double variance = density[k] * elapsed;
      transition(k, d + k) = elapsed;
      covariance(k, k) = variance * elapsed * elapsed / 3;
      covariance(k, d + k) = covariance(d + k, k) = variance * elapsed / 2;
      covariance(d + k, d + k) = variance;
    }
  };
  return model;
}

TrackModel constant_velocity_model(int dimension, double noise, double acceleration, double speed) {
  if (dimension < 1) throw InvalidArgument("the dimension must be at least 1");
  const auto all = [&](double value) { return Eigen::VectorXd::Constant(dimension, value); };
  return track_model(ConstantVelocity{all(noise), all(acceleration), all(speed)});
}

TrackModel track_model(const LinearModel& model, const Estimate& birth, double period) {
  const FactoredModel checked(model);
  if (checked.controls() > 0 || !model.state_angles.empty() || !model.measured_angles.empty()) {
    throw InvalidArgument("a tracker's model can have neither controls nor angles");
  }
  if (!(period > 0 && std::isfinite(period))) {
    throw InvalidArgument(fmt::format("the period is {}, but must be positive", period));
  }
  const auto motion = [period, one = model.transition, noise = model.transition_covariance](
                          double elapsed, Eigen::MatrixXd& transition,
                          Eigen::MatrixXd& covariance) {
    // By repeated squaring.
    Eigen::MatrixXd power = one;
    Eigen::MatrixXd power_noise = noise;
    transition.setIdentity();
    for (std::int64_t steps = std::llround(std::min(elapsed / period, 1e18)); steps > 0;) {
      if (steps % 2 == 1) {
        transition = power * transition;
        covariance = Eigen::MatrixXd(power * covariance * power.transpose()) + power_noise;
      }
      steps /= 2;
      if (steps == 0) break;
      power_noise += Eigen::MatrixXd(power * power_noise * power.transpose());
      power = power * power;
    }
  };
  return {motion, model.observation, model.observation_covariance, birth};
}

}  // namespace credent
