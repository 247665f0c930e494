#pragma once

// What a scheme says about one dimension of an attribute, with the defaults filled in.

#include <vector>

#include "credent/world/scheme.hpp"

namespace credent::beliefs {

/// The quanta of a range where the scheme leaves out one of the two.
inline constexpr double assumed_quanta = 1000;

/// Of a list that is not empty.
[[nodiscard]] inline double on_axis(const std::vector<double>& list, int axis) {
  return list[list.size() == 1 ? 0 : axis];
}

[[nodiscard]] double quantum_on(const AttributeScheme& scheme, int axis);

/// The length of the longest list of numbers: 0 if there is none, and 1 for any dimension.
[[nodiscard]] int declared_dimension(const AttributeScheme& scheme);

/// Throws InvalidArgument if the scheme's lists do not fit `dimension`, unless that is 0.
void check_axes(const AttributeScheme& scheme, int dimension);

}  // namespace credent::beliefs
