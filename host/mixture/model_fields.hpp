#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace credent {

/// One field of a model file, with its nested lists flattened.
struct ModelField {
  std::string_view name;
  /// How many lists enclose each value.
  int rank = 0;
  bool holds_text = false;

  bool present = false;
  std::vector<double> numbers;
  std::vector<std::string> texts;
  /// The length of every list, by depth.
  std::array<std::vector<std::size_t>, 3> lengths;
  /// About the first value of a wrong type or at a wrong depth. It is an error only in a file of
  /// the known format and version.
  std::string flaw;
};

struct ModelFields {
  ModelField format{"format", 0, true};
  ModelField version{"version", 0};
  ModelField columns{"columns", 1, true};
  ModelField given{"given", 1, true};
  ModelField weights{"weights", 1};
  ModelField means{"means", 2};
  ModelField covariances{"covariances", 3};
};

/// Parses a JSON object, and passes over unknown fields. Throws
/// InvalidArgument for bad syntax, a repeated field or deep nesting.
[[nodiscard]] ModelFields parse_model_fields(std::string_view text);

}  // namespace credent
