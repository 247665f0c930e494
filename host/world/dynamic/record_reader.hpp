#pragma once

// Records from JSON, and the checks that need no scene. All throw InvalidArgument with the cause.

#include <string_view>

#include "credent/world/records.hpp"
#include "credent/world/scheme.hpp"
#include "host/world/json.hpp"

namespace credent::dynamic {

inline constexpr std::string_view position_attribute = "position";
inline constexpr std::string_view velocity_attribute = "velocity";

[[nodiscard]] WorldRecord parse_record(std::string_view line, const Scheme& scheme);
void check_record(const WorldRecord& record);

[[nodiscard]] EntityReference read_reference(const JsonValue& value);

}  // namespace credent::dynamic
