#pragma once

#include <Eigen/Core>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "credent/io/input_file.hpp"
#include "credent/io/table.hpp"

namespace credent {

namespace io {
class TableBuilder;
}

struct FeedColumn {
  /// Among `TableFeed::names`.
  int position = 0;
  /// For a column of ids, which may be text: the value of a cell that is not empty. Called for each
  /// id of a chunk once, in the order of the rows.
  std::function<double(const std::string&)> code;
  /// Whether a cell may also be an ISO 8601 date, which becomes the seconds since 1970.
  bool dates = false;
  /// Whether text that elsewhere marks a gap, such as None or NA, is an id of this column.
  std::function<bool(const std::string&)> knows = {};

  /// NaN for a gap, and otherwise the `code`.
  [[nodiscard]] double value_of(const std::string& text) const;
};

struct FeedSelection {
  /// At least one, and each once.
  std::vector<FeedColumn> columns;
  /// Whether a line of only separators is a row, and in a table of one column an empty line.
  bool empty_rows = false;
};

/// The rows of one table in constant memory: those of a file in chunks of a few megabytes, and
/// those of a pipe as soon as they arrive. A pipe's layout is judged from what has arrived with its
/// first row. Members throw as `read_table` does, on a pipe only after the rows before the fault.
class TableFeed {
 public:
  /// Reads up to the first row of `file`, which must outlive the feed. The `expected` names help to
  /// find the header.
  TableFeed(Executor& executor, InputFile& file, const TextFormat& format,
            std::vector<std::string> expected);
  ~TableFeed();

  /// Of all columns; x0, x1, ... where they have none.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  /// Call it once, before `next`.
  void select(FeedSelection selection);

  /// At least one row of the selected columns, with NaN for an empty cell; nothing at the end.
  [[nodiscard]] std::optional<Eigen::MatrixXd> next();

  /// What the user should know, and has not been told by an earlier call.
  [[nodiscard]] std::vector<std::string> take_notes();

 private:
  std::unique_ptr<io::TableBuilder> builder_;
  bool has_more_ = true;
  std::vector<std::string> names_;
  std::vector<std::string> notes_;
};

}  // namespace credent
