#pragma once

#include <span>
#include <vector>

namespace credent {

/// exp(`rates` · `seconds`) for `states` × `states` rates of change. Both go row by row.
[[nodiscard]] std::vector<double> transitions_after(std::span<const double> rates, int states,
                                                    double seconds);

}  // namespace credent
