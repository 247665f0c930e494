#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <string>
#include <vector>

#include "host/io/block_reader.hpp"
#include "host/io/layout.hpp"
#include "host/io/plain_rows.hpp"
#include "host/io/sheet.hpp"

namespace credent::io {

enum class Use { none, numbers, times, labels };

/// A column of the text that is read.
struct UsedColumn {
  int position = 0;
  Use use = Use::numbers;
};

/// The rows of one block. It keeps its memory from one block to the next.
class Piece {
 public:
  void parse(const Block& block, const Layout& layout, const std::vector<UsedColumn>& used);

  /// The first line that cannot be read, or else `otherwise`.
  [[nodiscard]] std::int64_t faulty_line(std::int64_t otherwise) const;

  /// Throws InvalidArgument if parsing stopped early; so faults come in file order, whichever
  /// thread is first.
  void append_to(Sheet& sheet, const std::vector<UsedColumn>& used);

  struct Counts {
    std::int64_t rows = 0;
    std::int64_t comments = 0;
    std::int64_t blank_rows = 0;
    bool has_dates = false;
  };
  [[nodiscard]] const Counts& counts() const { return counts_; }
  /// Of the used column with this index.
  [[nodiscard]] bool has_numbers(std::size_t column) const { return tallies_[column].numbers > 0; }

 private:
  /// Returns false for a record of the wrong shape.
  bool add_record(Record& record, const Layout& layout, const std::vector<UsedColumn>& used);
  /// Adds a column of the `rows` in `cells_`, the first of which is on `line`.
  void add_plain_column(std::string_view text, const Layout& layout, std::size_t column,
                        UsedColumn used, std::int64_t rows, std::int64_t line);
  /// `number` is that of the cell if it is known already, and otherwise NaN.
  double value_of(std::string_view cell, double number, Use use, NumberFormat format,
                  ColumnTally& tally, std::int64_t line);

  /// A column for each that is used, with rows to spare.
  Eigen::MatrixXd values_;
  std::vector<ColumnTally> tallies_;
  Labels labels_;
  Counts counts_;
  /// Why and where parsing stopped.
  std::string error_;
  std::int64_t error_line_ = 0;
  PlainRowScanner plain_;
  std::vector<CellRange> cells_;
};

}  // namespace credent::io
