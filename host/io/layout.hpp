#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "credent/io/table.hpp"
#include "host/io/cell.hpp"
#include "host/io/records.hpp"

namespace credent::io {

/// What stands above the data.
struct Header {
  /// One per column.
  std::vector<std::string> names;
  bool named = false;
  /// Whether the first column only numbers the rows.
  bool row_numbers = false;
  /// The position of the first record of data among the records.
  std::size_t data = 0;
  std::vector<std::string> notes;
};

/// Tells titles, column names and units from the data, whose rows have `width` cells.
[[nodiscard]] Header find_header(std::span<const Record> records, std::size_t width, char separator,
                                 const TableOptions& options, const std::string& source);

struct Layout {
  char separator = ',';
  NumberFormat numbers;
  Header header;
  Position data;
  /// Whether a line of only separators is a row.
  bool empty_rows = false;
  /// Whether a line that holds nothing is one, as in a table of one column.
  bool blank_rows = false;
};

/// Works out from the first lines of a file whatever `options.format` leaves open.
[[nodiscard]] Layout find_layout(std::string_view head, const TableOptions& options,
                                 const std::string& source);

/// The same for a pipe of which only `head` has arrived; nothing if more lines are needed.
[[nodiscard]] std::optional<Layout> find_early_layout(std::string_view head,
                                                      const TableOptions& options,
                                                      const std::string& source);

}  // namespace credent::io
