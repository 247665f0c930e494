#pragma once

// Names, numbers and parameters as a YAML network file spells them.

#include <span>
#include <string>
#include <string_view>

#include "host/intent/network/family.hpp"

namespace credent::network_file {

[[nodiscard]] std::string yaml_name(std::string_view name);
[[nodiscard]] std::string yaml_list(std::span<const std::string> names);
[[nodiscard]] std::string yaml_list(std::span<const double> numbers);

/// Each line of `text`, two spaces further in.
[[nodiscard]] std::string indented(std::string_view text);

/// The keys that give `parameters`, each on its own lines. Rows go by the names of the parents'
/// states only if `by_name`. With `initial`, there is only that key, or none if untrained.
[[nodiscard]] std::string yaml_parameters(const NodeParameters& parameters,
                                          const FamilyShape& shape, bool by_name, bool initial);

}  // namespace credent::network_file
