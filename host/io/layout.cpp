#include "host/io/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "host/io/sheet.hpp"

namespace credent::io {
namespace {

/// The records that the layout is judged by: up to this many that hold a number.
constexpr int sample_rows = 500;
/// In place of `max_columns` where names say what to read, such as a large network's sensors.
constexpr std::size_t max_named_columns = 1'000'000;

std::size_t numeric_bytes(const Record& record) {
  if (record.kind != RecordKind::cells) return 0;
  std::size_t bytes = 0;
  for (const std::string_view cell : record.cells) {
    if (classify(cell) == CellKind::number) bytes += cell.size();
  }
  return bytes;
}

/// The first lines, cut at one separator.
struct Cut {
  char separator = ',';
  std::vector<Record> records;
  /// The number of cells in the rows that hold most of the numbers, and the bytes of those numbers.
  std::size_t width = 0;
  std::size_t score = 0;
  /// The text that the records come from.
  std::string_view text;
};

Cut cut_at(std::string_view head, char separator) {
  Cut cut{.separator = separator, .text = head};
  std::map<std::size_t, std::size_t> scores;
  RecordScanner scanner(head, separator);
  Record record;
  for (int rows = 0; rows < sample_rows && scanner.next(record);) {
    const std::size_t bytes = numeric_bytes(record);
    const std::size_t score = scores[record.cells.size()] += bytes;
    if (score > cut.score) {
      cut.score = score;
      cut.width = record.cells.size();
    }
    if (bytes > 0) ++rows;
    cut.records.push_back(record);
  }
  if (scanner.next(record)) cut.text = head.substr(0, record.start.offset);
  return cut;
}

/// Whether cutting at blanks leaves no `separator` outside a number in the rows of data.
bool explains(const Cut& at_blanks, char separator) {
  return std::ranges::all_of(at_blanks.records, [&](const Record& record) {
    return record.cells.size() != at_blanks.width || numeric_bytes(record) == 0 ||
           std::ranges::all_of(record.cells, [&](std::string_view cell) {
             return cell.find(separator) == npos || classify(cell) == CellKind::number;
           });
  });
}

/// Whether lines such as 1,5 are one column with decimal commas rather than two of integers. A
/// single name above them says so, and so does a second part such as 05.
bool are_decimal_commas(const Cut& at_commas) {
  if (at_commas.width != 2) return false;
  const auto is_digits = [](std::string_view cell) {
    return !cell.empty() && cell.find_first_not_of("0123456789") == npos;
  };
  std::size_t names = 0;
  bool in_data = false;
  bool leading_zero = false;
  for (const Record& record : at_commas.records) {
    if (record.kind != RecordKind::cells) continue;
    in_data = in_data || numeric_bytes(record) > 0;
    if (!in_data) names = record.cells.size();
    if (!in_data || record.cells.size() != 2) continue;
    const auto [whole, part] = std::pair(record.cells[0], record.cells[1]);
    const bool adjacent = whole.data() + whole.size() + 1 == part.data();
    if (!adjacent || !is_digits(whole.substr(whole.starts_with('-') ? 1 : 0)) || !is_digits(part)) {
      return false;
    }
    leading_zero = leading_zero || (part.size() > 1 && part[0] == '0');
  }
  return names == 1 || (names == 0 && leading_zero);
}

/// The cut that turns most of the text into numbers.
Cut best_cut(std::string_view head) {
  // Each cut is judged on the text that the best so far needed.
  Cut best{.text = head};
  const std::string_view first_lines = head.substr(0, 1U << 16);
  for (const char separator : {'\t', ';', '|', ','}) {
    if (first_lines.find(separator) == npos) continue;
    Cut cut = cut_at(best.text, separator);
    const bool without_numbers = cut.score == 0 && best.records.empty();
    if (without_numbers || (cut.width > 1 && cut.score > best.score)) best = std::move(cut);
  }
  if (best.separator == ',' && are_decimal_commas(best)) return cut_at(head, ';');
  if (best.separator == '\t' && best.score > 0) return best;

  Cut at_blanks = cut_at(best.text, ' ');
  if (at_blanks.width > 1 && at_blanks.score > best.score && explains(at_blanks, best.separator)) {
    return at_blanks;
  }
  // A stray separator in a title must not outweigh a single column of numbers.
  const bool single_column = at_blanks.width == 1 && at_blanks.score > 4 * best.score;
  return single_column || best.records.empty() ? cut_at(head, ',') : best;
}

/// 1,234 and 1.234 may be either a fraction or thousands; 12,5 and 1.234,5 settle it.
NumberFormat find_number_format(std::span<const Record> rows, char separator,
                                const std::string& source, std::vector<std::string>& notes) {
  struct Evidence {
    int certain = 0;
    int possible = 0;
    bool grouped = false;
  };
  const auto evidence_for = [&](char decimal, char other) {
    Evidence evidence;
    for (const Record& row : rows) {
      if (row.kind != RecordKind::cells) continue;
      for (const std::string_view cell : row.cells) {
        if (cell.find(decimal) == npos || !is_number(cell, {decimal, true})) continue;
        ++(is_number(cell, {other, true}) ? evidence.possible : evidence.certain);
        evidence.grouped = evidence.grouped || cell.find(other) != npos;
      }
    }
    return evidence;
  };
  const auto has_comma = [](const Record& row) {
    return std::ranges::any_of(row.cells, [](auto cell) { return cell.find(',') != npos; });
  };
  if (separator != ';' && std::ranges::none_of(rows, has_comma)) return {};
  const Evidence comma = evidence_for(',', '.');
  const Evidence point = evidence_for('.', ',');
  const bool by_custom = separator == ';' && comma.possible > 0 && point.certain == 0;
  if (comma.certain > point.certain || by_custom) {
    notes.push_back(source + ": commas are read as decimal marks");
    return {',', comma.grouped};
  }
  if (separator == ';' && point.possible > 0 && point.certain == 0) {
    notes.push_back(
        source + ": points are read as decimal marks; if they mark thousands, add --decimal comma");
  }
  return {'.', point.grouped};
}

}  // namespace

Layout find_layout(std::string_view head, const TableOptions& options, const std::string& source) {
  const TextFormat& format = options.format;
  Cut cut = format.separator ? cut_at(head, *format.separator) : best_cut(head);
  const auto first = std::ranges::find_if(
      cut.records, [](const Record& record) { return record.kind != RecordKind::comment; });
  if (first == cut.records.end()) throw InvalidArgument(source + ": the file has no rows");
  if (cut.score == 0) cut.width = first->cells.size();
  const bool named = !options.columns.empty() && !options.by_position;
  if (const std::size_t most = named ? max_named_columns : max_columns; cut.width > most) {
    throw InvalidArgument(
        fmt::format("{}: {} columns are more than the limit of {}", source, cut.width, most));
  }

  Layout layout{.separator = cut.separator,
                .header = find_header(cut.records, cut.width, cut.separator, options, source)};
  const auto rows = std::span(cut.records).subspan(layout.header.data);
  layout.data = rows.empty() ? Position{head.size(), count_lines(head) + 1} : rows[0].start;
  layout.empty_rows = options.every_record;
  if (layout.empty_rows) {
    const auto above = std::span(cut.records).first(layout.header.data);
    RecordScanner scanner(head, cut.separator, above.empty() ? Position{} : above.back().start);
    Record record;
    if (!above.empty()) scanner.next(record);
    scanner.keep_empty_rows();
    if (scanner.next(record)) layout.data = record.start;
  }
  layout.numbers = format.decimal
                       ? NumberFormat{*format.decimal, true}
                       : find_number_format(rows, cut.separator, source, layout.header.notes);
  return layout;
}

std::optional<Layout> find_early_layout(std::string_view head, const TableOptions& options,
                                        const std::string& source) {
  const Cut cut =
      options.format.separator ? cut_at(head, *options.format.separator) : best_cut(head);
  const auto is_row = [](const Record& record) { return numeric_bytes(record) > 0; };
  // Fewer lines with numbers could be titles above column names that are still to come.
  constexpr int certain_rows = 10;
  if (std::ranges::count_if(cut.records, is_row) >= certain_rows) {
    return find_layout(head, options, source);
  }
  if (cut.records.empty() || !is_row(cut.records.back()) ||
      cut.records.back().start.line <= options.format.header.value_or(0)) {
    return std::nullopt;
  }
  const auto is_expected = [&](std::string_view cell) {
    const std::array names = {std::string(cell)};
    return std::ranges::any_of(options.columns, [&](const std::string& name) {
      return find_column(names, name, source).has_value();
    });
  };
  const auto is_word = [](std::string_view cell) { return classify(cell) == CellKind::word; };
  bool named = options.format.header.has_value();
  bool has_words = false;
  for (const Record& record : cut.records) {
    if (record.kind != RecordKind::cells) continue;
    named = named || (!is_row(record) && std::ranges::any_of(record.cells, is_expected));
    has_words = has_words || std::ranges::any_of(record.cells, is_word);
  }
  if (has_words && !named) return std::nullopt;
  return find_layout(head, options, source);
}

}  // namespace credent::io
