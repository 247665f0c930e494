#pragma once

// The parts of a system that may come from tables.

#include "host/filter/definition.hpp"
#include "host/filter/system_file/scope.hpp"

namespace credent::system_file {

/// Reads the set whose ids stand in `column`, and declares its fields from `first_value` + 1 on.
[[nodiscard]] Landmarks read_landmarks(Scope& scope, const Entry& column, const Entry& entry,
                                       int first_value);

[[nodiscard]] Raster read_raster(Scope& scope, const Entry& entry, const Usage& usage);

}  // namespace credent::system_file
