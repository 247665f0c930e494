#pragma once

#include "credent/world/region.hpp"
#include "host/world/json.hpp"

namespace credent::dynamic {

/// Each throws InvalidArgument.
[[nodiscard]] SceneRegion read_region(const JsonValue& value);
/// A list of one to three coordinates.
[[nodiscard]] Eigen::VectorXd read_point(const JsonValue& value);

}  // namespace credent::dynamic
