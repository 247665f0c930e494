#include "host/filter/step_checks.hpp"

#include <fmt/format.h>

#include <utility>

#include "credent/core/error.hpp"

namespace credent {

void reject_size(std::string_view what, std::size_t size, std::size_t expected) {
  throw InvalidArgument(fmt::format("{} has {} entries, but needs {}", what, size, expected));
}

void check_sensor(int sensor, std::size_t sensors) {
  if (sensor >= 0 && std::cmp_less(sensor, sensors)) return;
  throw InvalidArgument(
      fmt::format("there is no sensor {}: the system has {}, from 0", sensor, sensors));
}

void check_values(const System& system, std::size_t values) {
  check_size("the array of values", values, system.initial_values().size());
}

void check_reading(const System& system, int sensor, std::size_t measured, std::size_t values) {
  const std::vector<Sensor>& sensors = system.sensors();
  check_sensor(sensor, sensors.size());
  check_size("the measurement", measured, sensors[sensor].columns.size());
  check_values(system, values);
}

void reject_transition(double time, const Eigen::VectorXd& state) {
  throw InvalidArgument(fmt::format(
      "at time {}, the transition, its derivative or its noise is not finite near the state ({}); "
      "look for a division by zero, a root or logarithm of a negative number, a negative variance "
      "or an overflow",
      time, fmt::join(state.begin(), state.end(), ", ")));
}

}  // namespace credent
