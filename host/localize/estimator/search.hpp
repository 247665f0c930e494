#pragma once

#include <cstdint>

#include "host/localize/estimator/cloud.hpp"

namespace credent {

/// So many that a search seldom misses the right place.
[[nodiscard]] double particles_to_search(const Grid& grid, const Returns& returns);

/// Fills `cloud` with the places on the whole map from which the returns fit, by annealing
/// (Deutscher, Blake and Reid, 2000): `count` particles are scattered and weighed by a scan that is
/// blurred to their spacing, then resampled, shaken and weighed by ever sharper ones.
void search_map(Cloud& cloud, const Grid& grid, const Returns& returns, std::int64_t count);

}  // namespace credent
