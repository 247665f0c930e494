#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host/intent/network/name_table.hpp"

namespace credent::network_file {

/// Finds positions by name or by a shell pattern, quickly if that starts with plain letters.
class NameIndex {
 public:
  /// Several names may lead to one position. They must outlive the index.
  explicit NameIndex(std::vector<std::pair<std::string_view, int>> names);
  explicit NameIndex(const std::vector<std::string>& names);

  /// The positions of that name, or if there is none and it has a `*`, of those that it matches.
  [[nodiscard]] std::vector<int> find(const std::string& pattern) const;

 private:
  void index();

  std::vector<std::pair<std::string_view, int>> sorted_;
  /// The first of each name in `sorted_`.
  NameTable firsts_;
};

[[nodiscard]] inline bool is_pattern(std::string_view name) {
  return name.find('*') != std::string_view::npos;
}

}  // namespace credent::network_file
