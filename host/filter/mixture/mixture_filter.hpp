#pragma once

#include <string>

#include "credent/filter/mixture_filter.hpp"

namespace credent {

/// Why the mixture filter cannot run `system`; empty if it can.
[[nodiscard]] std::string mixture_filter_obstacle(const System& system);

}  // namespace credent
