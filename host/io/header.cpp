#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "host/io/cell_text.hpp"
#include "host/io/layout.hpp"
#include "host/io/numeric_names.hpp"
#include "host/io/utf8.hpp"

namespace credent::io {
namespace {

/// The name in a header cell. Bytes that are not UTF-8 become U+FFFD.
std::string column_name(std::string_view cell) {
  std::string name = cell_text(cell);
  std::ranges::replace(name, '\n', ' ');
  return as_utf8(name);
}

std::ptrdiff_t count_kind(const Record& record, CellKind kind) {
  return std::ranges::count(record.cells, kind, classify);
}

bool has_number(const Record& record) {
  return std::ranges::find(record.cells, CellKind::number, classify) != record.cells.end();
}

/// The cells up to the last that is filled.
std::size_t filled_width(const Record& record) {
  std::size_t width = record.cells.size();
  while (width > 0 && record.cells[width - 1].empty()) --width;
  return width;
}

/// Where a cell ends, in bytes from the start of its line plus a constant for the whole text.
std::intptr_t end_in_line(const Record& record, std::size_t cell) {
  const std::string_view text = record.cells[cell];
  return reinterpret_cast<std::intptr_t>(text.data() + text.size()) -
         static_cast<std::intptr_t>(record.start.offset);
}

/// Whether `names` stand right-aligned above all cells of `row` but the first, and clear of that.
bool is_aligned_after_index(const Record& names, const Record& row) {
  for (std::size_t j = 0; j < names.cells.size(); ++j) {
    if (end_in_line(names, j) != end_in_line(row, j + 1)) return false;
  }
  return end_in_line(names, 0) - std::ssize(names.cells[0]) > end_in_line(row, 0);
}

class HeaderSearch {
 public:
  HeaderSearch(std::span<const Record> records, std::size_t width, char separator,
               const TableOptions& options, const std::string& source)
      : records_(records),
        width_(width),
        separator_(separator),
        options_(options),
        source_(source) {
    std::vector<int> lead(width, 0);
    numeric_.resize(width);
    for (const Record& record : records) {
      if (!is_full(record) || !has_number(record)) continue;
      rows_.push_back(&record);
      used_width_ = std::max(used_width_, filled_width(record));
      for (std::size_t j = 0; j < width; ++j) {
        const CellKind kind = classify(record.cells[j]);
        if (kind == CellKind::missing) continue;
        lead[j] += kind == CellKind::number ? 1 : -1;
        numeric_[j] = lead[j] >= 0;
      }
    }
  }

  [[nodiscard]] Header run() const {
    const std::optional<std::size_t> line = options_.format.header ? stated() : recognised();
    Header header = line ? named_by(*line) : unnamed();
    for (std::size_t i = 0; i < header.data; ++i) {
      if (i == line || records_[i].kind == RecordKind::comment) continue;
      header.notes.push_back(fmt::format("{}: passed over as a title or units", place(i)));
    }
    if (header.notes.size() > 1) {
      header.notes = {fmt::format("{}, with {} more above the data", header.notes.front(),
                                  header.notes.size() - 1)};
    }
    return header;
  }

 private:
  [[nodiscard]] std::string place(std::size_t record) const {
    return fmt::format("{}:{}", source_, records_[record].start.line);
  }

  [[nodiscard]] bool is_full(const Record& record) const {
    return record.kind == RecordKind::cells && record.cells.size() == width_;
  }

  /// The cells of this kind that a full row has in numeric columns.
  [[nodiscard]] int count_numeric(const Record& record, CellKind kind) const {
    int count = 0;
    for (std::size_t j = 0; j < width_; ++j) {
      if (numeric_[j] && classify(record.cells[j]) == kind) ++count;
    }
    return count;
  }

  /// A row of data without a fault.
  [[nodiscard]] bool is_sound(const Record& record) const {
    return is_full(record) && count_numeric(record, CellKind::number) > 0 &&
           count_numeric(record, CellKind::word) == 0;
  }

  /// Words, and no number where the data has one.
  [[nodiscard]] bool is_text(const Record& record) const {
    if (record.kind != RecordKind::cells) return false;
    if (!is_full(record) || rows_.empty()) {
      return !has_number(record) && count_kind(record, CellKind::word) > 0;
    }
    return count_numeric(record, CellKind::number) == 0 &&
           count_numeric(record, CellKind::word) > 0;
  }

  /// R's write.table gives no name to its first column, which holds quoted or counted row names.
  /// Nor does pandas when it prints a table.
  [[nodiscard]] bool lacks_first_name(const Record& record) const {
    if (record.cells.size() + 1 != width_ || used_width_ != width_) return false;
    if (separator_ == ' ' && is_aligned_after_index(record, *rows_[0])) return true;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const std::string_view cell = rows_[i]->cells[0];
      const bool in_quotes = *(cell.data() + cell.size()) == '"';
      if (!in_quotes && cell != std::to_string(i + 1)) return false;
    }
    return true;
  }

  /// Whether the record has a cell for every column that holds data, and no more.
  [[nodiscard]] bool fits(const Record& record) const {
    return (record.cells.size() >= used_width_ && filled_width(record) <= width_) ||
           lacks_first_name(record);
  }

  [[nodiscard]] std::vector<std::string> names_in(const Record& record) const {
    std::vector<std::string> names(lacks_first_name(record) ? 1 : 0);
    for (const std::string_view cell : record.cells) names.push_back(column_name(cell));
    names.resize(width_);
    return names;
  }

  /// Whether it gives every numeric column a name of its own, unlike titles and most rows of units.
  [[nodiscard]] bool names_all(const Record& record) const {
    const std::vector<std::string> names = names_in(record);
    std::set<std::string> seen;
    std::size_t bracketed = 0;
    for (std::size_t j = 0; j < width_; ++j) {
      if (!numeric_[j] || (j == 0 && width_ > 1 && names[j].empty())) continue;
      if (names[j].empty() || names[j].ends_with(':') || !seen.insert(names[j]).second)
        return false;
      if (names[j].find_first_of("[(") == 0) ++bracketed;
    }
    return bracketed < seen.size();
  }

  [[nodiscard]] bool has_wanted_column(const Record& record) const {
    return !options_.columns.empty() && find_column(names_in(record), options_.columns[0], source_);
  }

  [[nodiscard]] std::optional<std::size_t> stated() const {
    const std::int64_t line = options_.format.header.value_or(0);
    if (line == 0) return std::nullopt;
    for (std::size_t i = 0; i < records_.size(); ++i) {
      if (records_[i].start.line == line) return i;
    }
    throw InvalidArgument(fmt::format(
        "{}:{}: --header names a line that is empty or far below the top", source_, line));
  }

  [[nodiscard]] std::optional<std::size_t> recognised() const {
    std::vector<std::size_t> complete;
    std::optional<std::size_t> partial;
    std::size_t data = 0;
    for (; data < records_.size() && !is_sound(records_[data]); ++data) {
      const Record& record = records_[data];
      if (!is_text(record)) continue;
      if (rows_.empty()) return data;
      if (fits(record) && names_all(record)) {
        if (has_wanted_column(record)) return data;
        complete.push_back(data);
      } else if (count_kind(record, CellKind::word) > 1 && (fits(record) || separator_ != ' ')) {
        partial = data;
      }
    }
    if (!complete.empty()) return last_of(complete);
    if (partial) return partial;
    if (data > 0 && names_in_comment(records_[data - 1])) return data - 1;
    return std::nullopt;
  }

  /// The lowest of several lines that could hold the names, unless it could as well hold units.
  [[nodiscard]] std::size_t last_of(const std::vector<std::size_t>& candidates) const {
    const std::size_t last = candidates.back();
    if (candidates.size() == 1) return last;
    const Record& above = records_[candidates[candidates.size() - 2]];
    const std::int64_t line = records_[last].start.line;
    const bool is_title = above.cells.size() < records_[last].cells.size() ||
                          (width_ == 1 && above.cells[0].find(' ') != std::string_view::npos);
    if (above.start.line + 1 < line || is_title) return last;
    throw InvalidArgument(
        fmt::format("{0}:{2}: both this line and line {1} could hold the column names; choose with "
                    "--header {1} or --header {2}",
                    source_, above.start.line, line));
  }

  /// numpy.savetxt writes its header as a comment.
  [[nodiscard]] bool names_in_comment(const Record& record) const {
    return record.kind == RecordKind::comment && width_ > 1 && record.cells.size() == width_ &&
           !has_number(record) && names_all(record) &&
           (options_.columns.empty() || has_wanted_column(record));
  }

  [[nodiscard]] Header named_by(std::size_t line) const {
    const Record& record = records_[line];
    if (!fits(record)) {
      throw InvalidArgument(fmt::format(
          "{}: {} column names, but line {} has {} cells; if this is a title, start it with #",
          place(line), filled_width(record), rows_.empty() ? 0 : rows_[0]->start.line, width_));
    }
    Header header{.names = names_in(record), .named = true, .data = line + 1};
    const std::string& first = header.names[0];
    header.row_numbers =
        width_ > 1 && (first.empty() || first == "rownames" || first == "Unnamed: 0");
    const std::vector<std::string> defaults = default_column_names(width_);
    for (std::size_t j = 0; j < width_; ++j) {
      if (header.names[j].empty() && j < used_width_ && j > 0) header.names[j] = defaults[j];
    }
    // One row of units may follow. In a single column it cannot be told from a stray word.
    if (!rows_.empty() && header.data < records_.size() && is_text(records_[header.data]) &&
        (count_kind(records_[header.data], CellKind::word) > 1 ||
         !names_all(records_[header.data]))) {
      ++header.data;
    }
    return header;
  }

  /// pandas heads unnamed columns with 0, 1, 2, ..., after an empty cell for its index.
  [[nodiscard]] bool counts_columns(const Record& record) const {
    if (!is_full(record) || width_ < 2) return false;
    const std::size_t index = record.cells[0].empty() ? 1 : 0;
    for (std::size_t j = index; j < width_; ++j) {
      if (record.cells[j] != std::to_string(j - index)) return false;
    }
    const auto has_fraction = [](const Record* row) {
      return std::ranges::all_of(row->cells, [](std::string_view cell) {
        return cell.find('.') != std::string_view::npos;
      });
    };
    if (rows_.size() < 2) return false;
    return index == 1 ? rows_[1]->cells[0] == "0"
                      : std::all_of(rows_.begin() + 1, rows_.end(), has_fraction);
  }

  [[nodiscard]] Header unnamed() const {
    Header header{.names = default_column_names(width_)};
    const auto is_title = [&](const Record& record) {
      if (record.kind != RecordKind::cells) return record.kind == RecordKind::comment;
      return is_full(record) ? is_text(record)
                             : count_kind(record, CellKind::word) > 0 &&
                                   classify(record.cells[0]) != CellKind::number;
    };
    header.data = std::ranges::find_if_not(records_, is_title) - records_.begin();
    if (!options_.format.header && header.data < records_.size() &&
        counts_columns(records_[header.data])) {
      header.row_numbers = records_[header.data++].cells[0].empty();
      if (header.row_numbers) std::shift_right(header.names.begin(), header.names.end(), 1);
      if (header.row_numbers) header.names[0].clear();
    } else if (!options_.format.header && could_be_names(rows_, numeric_)) {
      throw InvalidArgument(fmt::format(
          "{0}:{1}: these numbers are unlike the rows below and could be column names; choose "
          "with --header {1}, or --header 0 if they are data",
          source_, rows_[0]->start.line));
    }
    return header;
  }

  std::span<const Record> records_;
  std::size_t width_;
  char separator_;
  const TableOptions& options_;
  const std::string& source_;
  /// The records of full width that hold a number.
  std::vector<const Record*> rows_;
  /// Columns up to the last that any of those fills.
  std::size_t used_width_ = 0;
  std::vector<bool> numeric_;
};

}  // namespace

Header find_header(std::span<const Record> records, std::size_t width, char separator,
                   const TableOptions& options, const std::string& source) {
  return HeaderSearch(records, width, separator, options, source).run();
}

}  // namespace credent::io
