#include "host/io/table_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "host/io/cell_text.hpp"
#include "host/io/column_index.hpp"
#include "host/io/memory.hpp"

namespace credent::io {
namespace {

[[noreturn]] void refuse(const Sheet& sheet, int column, const Flaw& flaw, std::string_view cause) {
  const std::string place =
      sheet.is_array ? fmt::format(" row {}", flaw.line) : std::to_string(flaw.line);
  throw InvalidArgument(fmt::format("{}:{}: column {}: {} {}", sheet.source, place,
                                    quote(sheet.names[column]), quote(flaw.text), cause));
}

std::string cause_of(const Flaw& flaw, const Sheet& sheet, bool dates) {
  if (flaw.kind == CellKind::foreign) {
    return "leaves the decimal mark in doubt; write all numbers alike, or say which it is with "
           "--decimal point or --decimal comma";
  }
  if (flaw.kind == CellKind::word && flaw.line == sheet.doubtful_line) {
    return fmt::format("is not a number; if this line holds the column names, add --header {}",
                       flaw.line);
  }
  if (flaw.kind == CellKind::word && dates) {
    return "is neither a number nor a date such as 2024-05-31 or 2024-05-31T12:30:05.25";
  }
  return fmt::format("is not {}; leave the cell empty if the value is missing",
                     flaw.kind == CellKind::word ? "a number" : "finite");
}

/// Throws for the first faulty cell in these columns.
void check_cells(const Sheet& sheet, const std::vector<int>& columns,
                 const FeedSelection& selection) {
  const Flaw* first = nullptr;
  int first_column = 0;
  for (const int column : columns) {
    const std::optional<Flaw>& flaw = sheet.columns[column].first_flaw;
    if (!flaw || (first != nullptr && first->line <= flaw->line)) continue;
    first = &*flaw;
    first_column = column;
  }
  if (first == nullptr) return;
  const bool dates = std::ranges::any_of(selection.columns, [&](const FeedColumn& column) {
    return column.position == first_column && column.dates;
  });
  refuse(sheet, first_column, *first, cause_of(*first, sheet, dates));
}

std::vector<int> named_columns(const Sheet& sheet, const std::vector<std::string>& names,
                               const std::vector<int>& roles) {
  std::vector<int> columns = match_columns(sheet.names, names, sheet.source);
  const auto both = std::ranges::find_first_of(columns, roles);
  if (both == columns.end()) return columns;
  throw InvalidArgument(
      fmt::format("{}: column {} cannot be modelled and also be the weight or the group",
                  sheet.source, quote(sheet.names[*both])));
}

}  // namespace

TableBuilder::TableBuilder(Executor& executor, TableOptions options, Portion portion)
    : executor_(executor), options_(std::move(options)), portion_(portion) {
  std::vector<std::string>& columns = options_.columns;
  if (columns.empty()) return;
  for (const std::string& name : options_.leading) std::erase(columns, name);
  columns.insert(columns.begin(), options_.leading.begin(), options_.leading.end());
}

void TableBuilder::open(InputFile& file) {
  if (file.starts_like_json()) {
    throw InvalidArgument(file.name() + ": holds JSON, as a model does, but a table is needed");
  }
  reading_ = {(is_npy(file) ? open_npy : open_delimited)(executor_, file, options_, portion_)};
}

void TableBuilder::select(FeedSelection selection) {
  reading_.sheets->select(selection);
  selection_ = std::move(selection);
}

bool TableBuilder::read() {
  Sheet sheet = reading_.sheets->next();
  table_.notes.insert(table_.notes.end(), sheet.notes.begin(), sheet.notes.end());
  if (reading_.used.empty()) start(sheet);
  check_cells(sheet, reading_.used, selection_);
  note_brackets(sheet);
  if (ends_in_total(sheet)) {
    --sheet.rows;
    for (Column& column : sheet.columns) --column.numbers;
    table_.notes.push_back(sheet.source + ": left out the last row, which sums the others");
  }
  if (!options_.weight.empty()) {
    const int column = reading_.used[table_.columns.size()];
    if (const auto& negative = sheet.columns[column].first_negative) {
      refuse(sheet, column, *negative, "is negative, which a weight cannot be");
    }
  }
  drop_incomplete_rows(sheet);
  take_values(sheet);
  if (!sheet.last) return true;
  note_skipped_rows(sheet);
  table_.file_rows.push_back(reading_.rows - reading_.skipped);
  reading_ = {};
  return false;
}

Table TableBuilder::take() {
  const Eigen::Index rows = std::ssize(values_[0]);
  const auto release = [&](std::size_t column, auto&& target) {
    target = Eigen::VectorXd::Map(values_[column].data(), rows);
    values_[column] = std::vector<double>();
  };
  // Pages are touched as columns move in, so the peak is the data plus one column.
  const std::size_t width = table_.columns.size();
  table_.values.resize(rows, static_cast<Eigen::Index>(width));
  prefer_huge_pages(table_.values.data(), table_.values.size());
  for (std::size_t j = 0; j < width; ++j)
    release(j, table_.values.col(static_cast<Eigen::Index>(j)));
  if (!options_.weight.empty()) release(width, table_.weights);
  if (!options_.group.empty()) table_.groups.assign(values_.back().begin(), values_.back().end());
  values_.clear();
  return std::exchange(table_, {.columns = table_.columns});
}

void TableBuilder::start(const Sheet& sheet) {
  if (sheet.rows == 0) throw InvalidArgument(sheet.source + ": the file has no rows of data");
  if (std::exchange(options_.optional_weight, false) &&
      !find_column(sheet.names, options_.weight, sheet.source)) {
    options_.weight.clear();
  }
  std::vector<std::string> roles;
  if (!options_.weight.empty()) roles.push_back(options_.weight);
  if (!options_.group.empty()) roles.push_back(options_.group);
  const std::vector<int> role_columns = match_columns(sheet.names, roles, sheet.source);
  std::vector<int>& used = reading_.used = choose_columns(sheet, role_columns);
  if (table_.columns.empty()) {
    for (const int column : used) table_.columns.push_back(sheet.names[column]);
    options_.columns = table_.columns;
    options_.by_position = true;
  }
  used.insert(used.end(), role_columns.begin(), role_columns.end());
  reading_.totals.resize(used.size());
  reading_.gaps.resize(used.size());
}

std::vector<int> TableBuilder::choose_columns(const Sheet& sheet, const std::vector<int>& roles) {
  std::vector<int> selected;
  for (const FeedColumn& column : selection_.columns) selected.push_back(column.position);
  if (!selected.empty()) return selected;

  ColumnIndex index(sheet.names, sheet.source);
  const auto is_present = [&](const std::string& name) { return index.find(name).has_value(); };
  const std::vector<std::string>& wanted = options_.columns;
  if (!wanted.empty() && (!options_.by_position || std::ranges::all_of(wanted, is_present))) {
    return named_columns(sheet, wanted, roles);
  }

  std::vector<int> numeric = numeric_columns(sheet, roles);
  std::vector<std::string> names;
  names.reserve(numeric.size());
  for (const int column : numeric) {
    // Throws if another column has the same name.
    if (is_present(sheet.names[column])) names.push_back(sheet.names[column]);
  }
  if (wanted.empty()) {
    const std::vector<int> leading = named_columns(sheet, options_.leading, roles);
    for (const int column : leading) std::erase(numeric, column);
    numeric.insert(numeric.begin(), leading.begin(), leading.end());
    return numeric;
  }
  std::vector<int> columns = match_columns(names, wanted, sheet.source, true);
  for (int& column : columns) column = numeric[column];
  table_.notes.push_back(fmt::format("{}: columns {} are taken as {}, by position", sheet.source,
                                     list_names(names), list_names(wanted)));
  return columns;
}

std::vector<int> TableBuilder::numeric_columns(const Sheet& sheet, const std::vector<int>& roles) {
  std::vector<int> numeric;
  std::vector<std::string> others;
  for (int j = sheet.row_numbers ? 1 : 0; j < std::ssize(sheet.columns); ++j) {
    const Column& column = sheet.columns[j];
    if (std::ranges::find(roles, j) != roles.end()) continue;
    if (column.numbers > 0 && column.numbers >= column.words) {
      numeric.push_back(j);
    } else if (!sheet.names[j].empty()) {
      others.push_back(sheet.names[j]);
    }
  }
  if (numeric.empty()) {
    throw InvalidArgument(fmt::format("{}: no column of numbers{}", sheet.source,
                                      others.empty() ? "" : " among " + list_names(others)));
  }
  if (sheet.row_numbers) {
    table_.notes.push_back(sheet.source + ": left out the first column, which names the rows");
  }
  if (!others.empty()) {
    table_.notes.push_back(
        fmt::format("{}: left out as text or empty: {}", sheet.source, list_names(others)));
    table_.ignored_columns.insert(table_.ignored_columns.end(), others.begin(), others.end());
  }
  return numeric;
}

void TableBuilder::note_brackets(const Sheet& sheet) {
  for (const int column : reading_.used) {
    const std::optional<Flaw>& negative = sheet.columns[column].first_negative;
    if (!negative || !negative->text.starts_with('(')) continue;
    if (std::exchange(reading_.noted_brackets, true)) return;
    table_.notes.push_back(fmt::format("{}:{}: numbers in brackets, such as {}, are negative",
                                       sheet.source, negative->line, quote(negative->text)));
  }
}

void TableBuilder::Total::add(std::span<const double> values) {
  const Eigen::Map<const Eigen::ArrayXd> all(values.data(), std::ssize(values));
  if (const double whole = all.sum(); !values.empty() && !std::isnan(whole)) {
    *this = {sum + whole, size + all.abs().sum(), std::max(largest, all.abs().maxCoeff())};
    return;
  }
  Total more = *this;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    more = {more.sum + value, more.size + std::abs(value), std::max(more.largest, std::abs(value))};
  }
  *this = more;
}

/// Whether the last row is a spreadsheet's sum: in every column it equals the sum of the rows above
/// up to display rounding, and in some it lies beyond them all. A few rows may do so by chance.
bool TableBuilder::ends_in_total(const Sheet& sheet) {
  constexpr std::int64_t fewest_rows = 6;
  if (sheet.is_array || sheet.rows == 0 || portion_ == Portion::arrival) return false;
  bool stands_out = false;
  for (std::size_t j = 0; j < table_.columns.size(); ++j) {
    const std::span<const double> values = sheet.columns[reading_.used[j]].values;
    Total& above = reading_.totals[j];
    if (!sheet.last) {
      above.add(values);
      continue;
    }
    if (std::ssize(values) < sheet.rows) return false;
    above.add(values.first(values.size() - 1));
    if (!(std::abs(values.back() - above.sum) <= 1e-4 * above.size)) return false;
    stands_out = stands_out || std::abs(values.back()) > 2 * above.largest;
  }
  return stands_out && reading_.rows + sheet.rows >= fewest_rows;
}

void TableBuilder::drop_incomplete_rows(Sheet& sheet) {
  const std::size_t optional = options_.keep_missing ? table_.columns.size() : 0;
  std::vector<char> incomplete(sheet.rows, 0);
  // A row that lacks each of the optional values so far.
  std::vector<char> blank(optional > 0 ? sheet.rows : 0, 1);
  for (std::size_t j = 0; j < reading_.used.size(); ++j) {
    std::vector<double>& values = sheet.columns[reading_.used[j]].values;
    values.resize(sheet.rows, missing_value);
    if (options_.every_record) continue;
    if (sheet.columns[reading_.used[j]].numbers == sheet.rows) {
      if (j < optional) std::ranges::fill(blank, 0);
      continue;
    }
    for (std::int64_t row = 0; row < sheet.rows; ++row) {
      if (!std::isnan(values[row])) {
        if (j < optional) blank[row] = 0;
      } else if (j >= optional || (j + 1 == optional && blank[row] != 0)) {
        incomplete[row] = 1;
        ++reading_.gaps[j];
      }
    }
  }
  const std::int64_t first_record = std::exchange(records_, records_ + sheet.rows);
  const std::int64_t skipped =
      std::string_view(incomplete.data(), incomplete.size()).find(1) == npos
          ? 0
          : std::ranges::count(incomplete, 1);
  reading_.rows += sheet.rows;
  reading_.skipped += skipped;
  if (skipped == 0) return;

  for (std::int64_t row = 0; row < sheet.rows; ++row) {
    if (incomplete[row] != 0) table_.skipped_rows.push_back(first_record + row);
  }
  for (const int column : reading_.used) {
    std::vector<double>& values = sheet.columns[column].values;
    std::size_t kept = 0;
    for (std::int64_t row = 0; row < sheet.rows; ++row) {
      if (incomplete[row] == 0) values[kept++] = values[row];
    }
    values.resize(kept);
  }
}

void TableBuilder::note_skipped_rows(const Sheet& sheet) {
  if (reading_.skipped == 0) return;
  const auto most = std::ranges::max_element(reading_.gaps);
  const std::string worst = fmt::format(
      "column {} lacks {}", quote(sheet.names[reading_.used[most - reading_.gaps.begin()]]), *most);
  if (reading_.skipped == reading_.rows) {
    throw InvalidArgument(
        fmt::format("{}: each of the {} rows lacks a value ({}); choose others with --columns",
                    sheet.source, reading_.rows, worst));
  }
  table_.notes.push_back(fmt::format("{}: skipped {} of {} rows for a missing value ({})",
                                     sheet.source, reading_.skipped, reading_.rows, worst));
}

void TableBuilder::take_values(Sheet& sheet) {
  const std::vector<int>& used = reading_.used;
  if (!options_.group.empty()) {
    for (double& label : sheet.columns[used.back()].values) {
      const std::string& name = sheet.labels.name(label);
      // A hash needs no memory and is the same in every process. A double holds 53 bits of it.
      label = portion_ == Portion::file ? labels_.number(name)
                                        : static_cast<double>(std::hash<std::string>()(name) >> 11);
    }
  }
  for (const FeedColumn& column : selection_.columns) {
    if (!column.code) continue;
    std::unordered_map<double, double> codes;
    for (double& label : sheet.columns[column.position].values) {
      if (std::isnan(label)) continue;
      const auto [entry, is_new] = codes.try_emplace(label, missing_value);
      if (is_new) {
        const std::string& cell = sheet.labels.name(label);
        // An apostrophe says that even None is text.
        const std::string text = cell_text(cell);
        entry->second = cell.starts_with('\'') ? column.code(text) : column.value_of(text);
      }
      label = entry->second;
    }
  }
  values_.resize(used.size());
  for (std::size_t j = 0; j < used.size(); ++j) {
    std::vector<double> more = std::move(sheet.columns[used[j]].values);
    if (values_[j].empty()) {
      values_[j] = std::move(more);
    } else {
      values_[j].insert(values_[j].end(), more.begin(), more.end());
    }
  }
}

}  // namespace credent::io
