#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace credent::io {

/// A place in a text whose lines end in '\n'.
struct Position {
  std::size_t offset = 0;
  std::int64_t line = 1;
};

enum class RecordKind {
  cells,
  /// Its cells are what follows the comment mark.
  comment,
  /// The last cell opens a quote that the text does not close.
  open_quote,
  /// The last cell opens a quote that runs into the middle of a cell on a later line.
  stray_quote
};

/// One line, or several where a quoted cell holds line ends.
struct Record {
  Position start;
  RecordKind kind = RecordKind::cells;
  /// Without surrounding blanks and quotes. Quotes inside are still doubled.
  std::vector<std::string_view> cells;
  /// After `convert_numbers`, the value of each cell that is a bare number, and NaN for the others.
  std::vector<double> numbers;
};

/// Cuts text into records and cells without copying it. Passes over rows whose cells are all empty.
class RecordScanner {
 public:
  /// The `separator` ' ' stands for any run of spaces and tabs.
  RecordScanner(std::string_view text, char separator, Position start = {})
      : text_(text), separator_(separator), position_(start) {}

  /// Also fills `Record::numbers`. Converting a number finds its end, which saves a second pass.
  void convert_numbers(char decimal) { decimal_ = decimal == separator_ ? '\0' : decimal; }

  /// Then passes over only blank lines.
  void keep_empty_rows() { keeps_empty_rows_ = true; }
  /// Then passes over nothing.
  void keep_blank_lines() { keeps_blank_lines_ = true; }

  /// Returns false at the end of the text.
  bool next(Record& record);

  [[nodiscard]] Position position() const { return position_; }

 private:
  [[nodiscard]] bool is_blank(char letter) const {
    return letter == ' ' || (letter == '\t' && separator_ != '\t');
  }
  [[nodiscard]] std::size_t skip_blanks(std::size_t offset) const;
  [[nodiscard]] std::size_t cell_end(std::size_t offset) const;
  void scan(Record& record);
  std::size_t leading_number(double& value) const;
  std::string_view plain_cell(std::size_t search_from);
  std::string_view quoted_cell(RecordKind& kind);

  std::string_view text_;
  char separator_;
  char decimal_ = 0;
  bool keeps_empty_rows_ = false;
  bool keeps_blank_lines_ = false;
  Position position_;
};

/// The length of the comment mark that `text` starts with; 0 if there is none.
[[nodiscard]] std::size_t comment_mark(std::string_view text);

/// False if the last quote in `text` shows that none is left open; otherwise only a scan can tell.
[[nodiscard]] bool may_end_in_quotes(std::string_view text, char separator);

/// The number of line ends in `text`.
[[nodiscard]] std::int64_t count_lines(std::string_view text);

}  // namespace credent::io
