#pragma once

// The argument checks of every `Filter`. All throw InvalidArgument.

#include <cstddef>
#include <string_view>

#include "credent/filter/system.hpp"

namespace credent {

[[noreturn]] void reject_size(std::string_view what, std::size_t size, std::size_t expected);

/// `what` names the argument, such as "the state".
inline void check_size(std::string_view what, std::size_t size, std::size_t expected) {
  if (size != expected) reject_size(what, size, expected);
}

void check_sensor(int sensor, std::size_t sensors);
void check_values(const System& system, std::size_t values);
void check_reading(const System& system, int sensor, std::size_t measured, std::size_t values);

/// For a transition that is not finite near `state`.
[[noreturn]] void reject_transition(double time, const Eigen::VectorXd& state);

}  // namespace credent
