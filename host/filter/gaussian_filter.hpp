#pragma once

#include <memory>

#include "credent/filter/filter.hpp"

namespace credent {

/// Whether every equation is linear in the state and no noise depends on it.
[[nodiscard]] bool suits_kalman(const System& system);

/// The Kalman, extended or unscented filter, chosen as `make_smoother` does.
[[nodiscard]] std::unique_ptr<Filter> make_gaussian_filter(const System& system,
                                                           const FilterOptions& options);

}  // namespace credent
