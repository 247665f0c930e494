#pragma once

#include <string>
#include <string_view>

#include "host/io/cell.hpp"

namespace credent::io {

/// What a cell says: without the apostrophe that guards it, and with one quote for two.
[[nodiscard]] inline std::string cell_text(std::string_view cell) {
  if (cell.starts_with('\'') && needs_apostrophe(cell.substr(1))) cell.remove_prefix(1);
  std::string text;
  for (std::size_t i = 0; i < cell.size(); ++i) {
    text += cell[i];
    if (cell.substr(i).starts_with("\"\"")) ++i;
  }
  return text;
}

}  // namespace credent::io
