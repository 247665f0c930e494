#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "host/io/records.hpp"

namespace credent::io {

/// Where a cell lies in its text, without quotes but with its blanks.
struct CellRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

/// The quick way through a table. It finds all separators first, so that no cell has to wait for
/// the one before it. A plain row is one line that `RecordScanner` would cut alike; others are left
/// to that.
class PlainRowScanner {
 public:
  /// Keeps its memory from one text to the next.
  void start(std::string_view text, char separator);

  /// Fills `cells` with plain rows of `width` cells from `position` on, moves past them and returns
  /// their number. The position must never go back.
  std::int64_t next(Position& position, std::size_t width, std::span<CellRange> cells);

 private:
  /// Returns false if the row is not plain, and otherwise moves `mark` past it.
  bool cut_row(std::uint32_t begin, const std::uint32_t*& mark, std::span<CellRange> cells) const;
  /// For a cell whose first mark is a quote. Moves `mark` to what follows the closing one.
  bool cut_quoted(const std::uint32_t*& mark, CellRange& cell) const;

  /// Ends in a line end.
  std::string_view text_;
  char separator_ = ',';
  /// The offsets of separators, quotes and line ends, and then any number of unused entries.
  std::vector<std::uint32_t> marks_;
  std::size_t next_mark_ = 0;
};

}  // namespace credent::io
