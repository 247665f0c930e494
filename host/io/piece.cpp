#include "host/io/piece.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "credent/core/error.hpp"
#include "host/io/bare_number.hpp"
#include "host/io/date.hpp"

namespace credent::io {
namespace {

std::string shape_error(const Record& record, const Header& header) {
  const std::size_t width = header.names.size();
  const auto column = [&](std::size_t j) {
    return j < width && !header.names[j].empty() ? quote(header.names[j]) : std::to_string(j + 1);
  };
  const std::vector<std::string_view>& cells = record.cells;
  if (record.kind != RecordKind::cells) {
    return fmt::format("column {}: a quote is not closed", column(cells.size() - 1));
  }
  if (cells.size() < width) {
    if (cells.size() + 1 == width && header.names.back().empty()) return {};
    return fmt::format(
        "column {}: the row ends after {} of {} cells; start it with # to leave it out",
        column(cells.size()), cells.size(), width);
  }
  for (std::size_t j = width; j < cells.size(); ++j) {
    if (cells[j].empty()) continue;
    return fmt::format(
        "column {}: the row has {} cells, not {}; quote a cell that holds the separator", column(j),
        cells.size(), width);
  }
  return {};
}

std::string_view without_blanks(std::string_view text, CellRange cell) {
  const auto is_blank = [&](std::uint32_t at) { return text[at] == ' ' || text[at] == '\t'; };
  while (cell.begin < cell.end && is_blank(cell.begin)) ++cell.begin;
  while (cell.begin < cell.end && is_blank(cell.end - 1)) --cell.end;
  return {text.data() + cell.begin, cell.end - cell.begin};
}

/// Converts every `stride`th cell for as long as they are usual numbers, and returns where it
/// stopped. It stands alone so that the compiler keeps it in registers, which is three times
/// faster.
template <Spelling most>
[[gnu::flatten, gnu::noinline]] double* take_usual_numbers(const char* text, char decimal,
                                                           const CellRange* cells,
                                                           std::size_t stride, double* value,
                                                           const double* end) {
  for (std::size_t i = 0; value < end; ++value, i += stride) {
    const char* begin = text + cells[i].begin;
    if (*begin == ' ') ++begin;
    double number = 0;
    if (!read_usual_number<most>(begin, text + cells[i].end, decimal, number)) break;
    *value = number;
  }
  return value;
}

}  // namespace

void Piece::parse(const Block& block, const Layout& layout, const std::vector<UsedColumn>& used) {
  const std::size_t width = layout.header.names.size();
  // Empty lines count as lines, so the bytes bound the rows too. A row may lack its last cell.
  const auto most_rows =
      std::min<Eigen::Index>(
          block.lines,
          static_cast<Eigen::Index>(block.text.size() / std::max<std::size_t>(width - 1, 1))) +
      1;
  if (values_.rows() < most_rows) values_.resize(most_rows + most_rows / 8, std::ssize(used));
  tallies_.assign(used.size(), {});
  labels_ = {};
  counts_ = {};
  error_.clear();
  // The text of so many cells stays in the cache while their columns take turns.
  constexpr std::size_t tile_cells = 1024;
  cells_.resize(std::min<std::size_t>(std::max<std::size_t>(tile_cells / width, 16), most_rows) *
                width);
  plain_.start(block.text, layout.separator);

  Position position{0, block.line};
  for (Record record;;) {
    while (const std::int64_t rows = plain_.next(position, width, cells_)) {
      for (std::size_t j = 0; j < used.size(); ++j) {
        add_plain_column(block.text, layout, j, used[j], rows, position.line - rows);
      }
      counts_.rows += rows;
    }
    RecordScanner scanner(block.text, layout.separator, position);
    scanner.convert_numbers(layout.numbers.decimal);
    if (layout.empty_rows) scanner.keep_empty_rows();
    if (layout.blank_rows) scanner.keep_blank_lines();
    if (!scanner.next(record) || !add_record(record, layout, used)) return;
    if (layout.blank_rows && block.text[record.start.offset] == '\n') ++counts_.blank_rows;
    position = scanner.position();
  }
}

bool Piece::add_record(Record& record, const Layout& layout, const std::vector<UsedColumn>& used) {
  if (record.kind == RecordKind::comment) {
    ++counts_.comments;
    return true;
  }
  const std::size_t width = layout.header.names.size();
  if (record.kind != RecordKind::cells || record.cells.size() != width) {
    error_ = shape_error(record, layout.header);
    error_line_ = record.start.line;
    if (!error_.empty()) return false;
    record.cells.resize(width);
    record.numbers.resize(width, missing_value);
  }
  for (Eigen::Index j = 0; j < std::ssize(used); ++j) {
    const auto [position, use] = used[j];
    values_(counts_.rows, j) = value_of(record.cells[position], record.numbers[position], use,
                                        layout.numbers, tallies_[j], record.start.line);
  }
  ++counts_.rows;
  return true;
}

void Piece::add_plain_column(std::string_view text, const Layout& layout, std::size_t column,
                             UsedColumn used, std::int64_t rows, std::int64_t line) {
  const std::size_t width = layout.header.names.size();
  const std::span<double> values(&values_(counts_.rows, static_cast<Eigen::Index>(column)), rows);
  ColumnTally& tally = tallies_[column];
  const auto cell_in = [&](std::int64_t row) { return &cells_[row * width + used.position]; };
  const char decimal = layout.numbers.decimal;
  const auto add = [&](std::int64_t row) {
    const std::string_view cell = without_blanks(text, *cell_in(row));
    double number = missing_value;
    if (used.use != Use::labels && tally.words <= tally.numbers &&
        read_bare_number(cell.data(), text.data() + text.size(), decimal, number) !=
            cell.data() + cell.size()) {
      number = missing_value;
    }
    values[row] = value_of(cell, number, used.use, layout.numbers, tally, line + row);
  };
  // Conversion looks ahead, which it must not do at the end of the text.
  std::int64_t inner = used.use == Use::labels ? 0 : rows;
  while (inner > 0 && cell_in(inner - 1)->begin + 32 > text.size()) --inner;
  for (std::int64_t row = 0; row < rows; ++row) {
    if (row < inner && tally.words <= tally.numbers) {
      double* const start = &values[row];
      double* end = start;
      for (const auto take :
           {take_usual_numbers<Spelling::eight_letters>, take_usual_numbers<Spelling::fixed>,
            take_usual_numbers<Spelling::with_exponent>}) {
        if (end - start == inner - row) break;
        end = take(text.data(), decimal, cell_in(row + (end - start)), width, end,
                   values.data() + inner);
      }
      if (!tally.first_negative) {
        // That one is left to `value_of`, which keeps its place and spelling.
        end = std::find_if(start, end, [](double value) { return value < 0; });
      }
      tally.numbers += end - start;
      row += end - start;
    }
    if (row < rows) add(row);
  }
}

double Piece::value_of(std::string_view cell, double number, Use use, NumberFormat format,
                       ColumnTally& tally, std::int64_t line) {
  if (cell.empty()) return missing_value;
  if (use == Use::labels) return labels_.number(cell);
  if (use == Use::times && std::isnan(number)) {
    const std::optional<double> date = read_date(cell);
    counts_.has_dates = counts_.has_dates || date.has_value();
    number = date.value_or(number);
  }
  const CellKind kind = std::isfinite(number) ? CellKind::number : read_cell(cell, format, number);
  if (kind == CellKind::missing) return missing_value;
  ++(kind == CellKind::word ? tally.words : tally.numbers);
  if (kind != CellKind::number) {
    if (!tally.first_flaw) tally.first_flaw = {line, std::string(cell), kind};
    return missing_value;
  }
  if (!tally.first_negative && number < 0) tally.first_negative = {line, std::string(cell), kind};
  return number;
}

std::int64_t Piece::faulty_line(std::int64_t otherwise) const {
  std::int64_t line = error_.empty() ? otherwise : error_line_;
  for (const ColumnTally& tally : tallies_) {
    if (tally.first_flaw) line = std::min(line, tally.first_flaw->line);
  }
  return line;
}

void Piece::append_to(Sheet& sheet, const std::vector<UsedColumn>& used) {
  if (!error_.empty()) {
    throw InvalidArgument(fmt::format("{}:{}: {}", sheet.source, error_line_, error_));
  }
  for (Eigen::Index j = 0; j < std::ssize(used); ++j) {
    Column& column = sheet.columns[used[j].position];
    ColumnTally& more = tallies_[j];
    const std::span<double> values(values_.col(j).data(), counts_.rows);
    if (used[j].use == Use::labels) {
      for (double& label : values) {
        if (!std::isnan(label)) label = sheet.labels.number(labels_.name(label));
      }
    }
    if (used[j].use == Use::labels || more.numbers > 0) {
      column.values.resize(sheet.rows, missing_value);
      column.values.insert(column.values.end(), values.begin(), values.end());
    }
    column.numbers += more.numbers;
    column.words += more.words;
    if (!column.first_flaw) column.first_flaw = std::move(more.first_flaw);
    if (!column.first_negative) column.first_negative = std::move(more.first_negative);
  }
  sheet.rows += counts_.rows;
}

}  // namespace credent::io
