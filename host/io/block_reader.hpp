#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "credent/io/input_file.hpp"
#include "host/io/layout.hpp"

namespace credent::io {

/// Whole records, and the line that they start on.
struct Block {
  std::string text;
  std::int64_t line = 1;
  std::int64_t lines = 0;
};

/// Hands out a file in blocks that can be parsed independently, with '\n' for every line end.
class BlockReader {
 public:
  /// If `live`, it waits for no more than the next record.
  BlockReader(InputFile& file, bool live) : file_(file), live_(live) {}

  /// Judges the layout by the first lines of the file, and passes over what stands above the data.
  Layout start(const TableOptions& options);

  [[nodiscard]] bool done() const { return ended_ && text_.empty(); }
  /// Whether so little is left that it may hold no row, and the last row must wait for it.
  [[nodiscard]] bool nearly_done() { return file_.peek(4096).size() < 4096; }

  void next(const Layout& layout, Block& block);
  /// Cuts the block that `next` gave last before one of its lines, and gives the rest again.
  void take_back(Block& block, std::int64_t line);

 private:
  /// The names of a wide table can fill the usual head alone.
  [[nodiscard]] bool lacks_lines() const;
  void fill();
  void unify_line_ends(std::size_t start);
  [[nodiscard]] std::string_view whole_lines() const;
  /// The bytes up to a record whose quote may close in what is still to be read.
  [[nodiscard]] std::size_t whole_records(char separator) const;
  /// Blank lines count as rows only once another follows them.
  [[nodiscard]] std::size_t whole_rows(const Layout& layout) const;

  InputFile& file_;
  bool live_;
  std::size_t block_bytes_ = std::size_t{1} << 18;
  bool after_return_ = false;
  std::string text_;
  std::int64_t line_ = 1;
  bool ended_ = false;
};

}  // namespace credent::io
