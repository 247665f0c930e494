#pragma once

// The tables and densities of a YAML network file.

#include <string>
#include <string_view>
#include <vector>

#include "host/intent/files/formats.hpp"
#include "host/intent/network/family.hpp"

namespace credent::network_file {

/// The node that parameters are read for.
struct ParameterUser {
  std::string_view node;
  FamilyShape shape;
  /// The columns of its continuous parents, and then its own if it is continuous.
  std::vector<std::string> columns;
};

/// What a node's entry or one under `shared` gives: by its key `initial`, or else by its others.
[[nodiscard]] NodeParameters read_parameters(const Entry& entry, bool initial,
                                             const ParameterUser& user);

/// False without the key.
[[nodiscard]] bool flag_in(const Entry& entry, std::string_view key);
[[nodiscard]] double number_in(const Entry& entry);
[[nodiscard]] std::vector<double> numbers_in(const Entry& entry);
[[nodiscard]] std::vector<std::string> names_in(const Entry& entry);

}  // namespace credent::network_file
