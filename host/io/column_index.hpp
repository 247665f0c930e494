#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

namespace credent::io {

/// `find_column` for many names, in a time that does not grow with the number of columns.
class ColumnIndex {
 public:
  /// Both must outlive the index.
  ColumnIndex(std::span<const std::string> columns, std::string_view source)
      : columns_(columns), source_(source) {}

  [[nodiscard]] std::optional<int> find(std::string_view name);

 private:
  std::span<const std::string> columns_;
  std::string_view source_;
  /// The first few names are quicker to search for.
  int searches_ = 0;
  /// Filled when first needed. A name that several columns have leads to -1.
  std::unordered_map<std::string_view, int> exact_;
  std::unordered_map<std::wstring, int> lower_;
};

}  // namespace credent::io
