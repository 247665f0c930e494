#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "credent/io/input_file.hpp"
#include "credent/io/table.hpp"
#include "credent/io/table_feed.hpp"
#include "host/io/cell.hpp"

namespace credent::io {

inline constexpr std::size_t max_columns = 10'000;
inline constexpr double missing_value = std::numeric_limits<double>::quiet_NaN();

/// A cell that is an error if its column is used.
struct Flaw {
  /// The line of a text, or the row of an array.
  std::int64_t line = 0;
  std::string text;
  CellKind kind = CellKind::word;
};

/// Numbers the distinct labels of a group column in order of appearance.
class Labels {
 public:
  double number(std::string_view label) {
    // Labels come in runs.
    if (names_.empty() || name(last_) != label) {
      const auto [entry, added] =
          numbers_.try_emplace(std::string(label), static_cast<double>(names_.size()));
      if (added) names_.emplace_back(label);
      last_ = entry->second;
    }
    return last_;
  }
  [[nodiscard]] const std::string& name(double number) const {
    return names_[static_cast<std::size_t>(number)];
  }

 private:
  std::unordered_map<std::string, double> numbers_;
  std::vector<std::string> names_;
  double last_ = 0;
};

struct ColumnTally {
  /// Cells that are numbers in any format, and cells that are words.
  std::int64_t numbers = 0;
  std::int64_t words = 0;
  std::optional<Flaw> first_flaw;
  std::optional<Flaw> first_negative;
};

struct Column : ColumnTally {
  /// `missing_value` where there is no number. It may end early, so that text takes no memory.
  std::vector<double> values;
};

/// Rows of one file as they stand, before columns are chosen and incomplete rows are dropped.
struct Sheet {
  std::string source;
  std::vector<std::string> names;
  std::vector<Column> columns;
  std::int64_t rows = 0;
  /// The values of the group column are numbers of these.
  Labels labels;
  bool is_array = false;
  /// Whether the first column only numbers the rows.
  bool row_numbers = false;
  /// The line of the first record if no header was found, which may be one after all; otherwise 0.
  std::int64_t doubtful_line = 0;
  std::vector<std::string> notes;
  /// Whether the file ends here.
  bool last = true;
};

/// How much of a file one sheet holds: all, a few megabytes, or the rows that have arrived.
enum class Portion { file, chunk, arrival };

class SheetReader {
 public:
  virtual ~SheetReader() = default;
  /// Only the last sheet of a file can be without rows.
  [[nodiscard]] virtual Sheet next() = 0;

  [[nodiscard]] virtual std::vector<std::string> names() const = 0;
  /// Before the first sheet, replaces what the options said of the columns. The values of those
  /// with a `code` are numbers of the sheet's labels.
  virtual void select(const FeedSelection& selection) = 0;
};

/// May leave out the cells of columns that `options` does not ask for.
[[nodiscard]] std::unique_ptr<SheetReader> open_delimited(Executor& executor, InputFile& file,
                                                          const TableOptions& options,
                                                          Portion portion);

[[nodiscard]] bool is_npy(InputFile& file);
[[nodiscard]] std::unique_ptr<SheetReader> open_npy(Executor& executor, InputFile& file,
                                                    const TableOptions& options, Portion portion);

}  // namespace credent::io
