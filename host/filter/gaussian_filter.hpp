#pragma once

#include <memory>

#include "credent/filter/filter.hpp"
#include "host/filter/gaussian_steps.hpp"

namespace credent {

/// Whether every equation is linear in the state and no noise depends on it.
[[nodiscard]] bool suits_kalman(const System& system);

/// The Kalman, extended or unscented filter, chosen as `make_smoother` does.
[[nodiscard]] std::unique_ptr<Filter> make_gaussian_filter(const System& system,
                                                           const FilterOptions& options);

/// The belief of such a filter; null for any other.
[[nodiscard]] const FactoredGaussian* gaussian_belief(const Filter& filter);

}  // namespace credent
