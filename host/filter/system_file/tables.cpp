#include "host/filter/system_file/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "credent/io/column_names.hpp"
#include "credent/io/table.hpp"
#include "host/io/cell.hpp"
#include "host/io/sheet.hpp"

namespace credent::system_file {
namespace {

/// Particles find their cell in float32, which holds whole numbers up to this.
constexpr Eigen::Index max_cells = Eigen::Index{1} << 24;

constexpr int max_fields = 256;

void read_listed(Scope& scope, const Entry& entry, Landmarks& landmarks) {
  entry.expect_mapping("from ids to their fields, or the name of a table");
  if (entry.size() == 0) entry.fail("there are no landmarks");
  const Entry& first = entry.items[0];
  if (first.size() > max_fields)
    first.fail(fmt::format("at most {} fields are allowed", max_fields));
  for (const Entry& field : first.keys) landmarks.fields.push_back(field.text);
  for (int i = 0; i < entry.size(); ++i) {
    const Entry& fields = entry.items[i];
    fields.expect_mapping("of fields, such as {x: 0, y: 5}");
    for (const std::string& field : landmarks.fields) static_cast<void>(fields.at(field));
  }
  landmarks.table.resize(entry.size(), first.size());
  for (int i = 0; i < entry.size(); ++i) {
    const Entry& fields = entry.items[i];
    landmarks.ids.push_back(entry.keys[i].text);
    for (int j = 0; j < fields.size(); ++j) {
      const int field = fields.keys[j].position_in(landmarks.fields, "the first one's fields");
      landmarks.table(i, field) = scope.number(fields.items[j]);
    }
  }
}

/// Every column as numbers, except that the one at `labelled` holds labels.
io::Sheet sheet_of(const std::string& path, int labelled = -1) {
  Executor executor(1);
  InputFile file(path);
  const auto reader =
      (io::is_npy(file) ? io::open_npy : io::open_delimited)(executor, file, {}, io::Portion::file);
  FeedSelection selection;
  for (int j = 0, count = std::ssize(reader->names()); j < count; ++j) {
    selection.columns.push_back({j});
    if (j == labelled) selection.columns[j].code = [](const std::string&) { return 0.0; };
  }
  reader->select(selection);
  return reader->next();
}

/// The id's column and then those of the fields. `names` are the user's for them, or else empty and
/// filled in here.
std::vector<int> choose_columns(const io::Sheet& sheet, const std::string& id_column,
                                std::vector<std::string>& names) {
  const auto find = [&](const std::string& name) {
    return find_column(sheet.names, name, sheet.source);
  };
  std::vector<int> places;
  if (!names.empty()) {
    if (std::ranges::all_of(names,
                            [&](const std::string& name) { return find(name).has_value(); })) {
      return match_columns(sheet.names, names, sheet.source);
    }
    if (sheet.names.size() < names.size())
      throw InvalidArgument(sheet.source + " has too few columns");
    places.resize(names.size());
    std::iota(places.begin(), places.end(), 0);
    return places;
  }
  const auto is_text = [&](int j) { return sheet.columns[j].words > sheet.columns[j].numbers; };
  const std::vector<double>& first = sheet.columns[0].values;
  const auto is_fraction = [](double value) { return std::floor(value) < value; };
  int fallback = 0;
  if (sheet.row_numbers || std::ranges::any_of(first, is_fraction)) {
    for (int j = std::ssize(sheet.names) - 1; j >= 0; --j) fallback = is_text(j) ? j : fallback;
  }
  places = {find(id_column).value_or(find("id").value_or(fallback))};
  names = {id_column};
  for (int j = sheet.row_numbers ? 1 : 0; j < std::ssize(sheet.names); ++j) {
    if (j == places[0] || is_text(j) || sheet.columns[j].numbers == 0) continue;
    if (!equations::is_name(sheet.names[j])) continue;
    places.push_back(j);
    names.push_back(sheet.names[j]);
  }
  return places;
}

void read_tabled(const std::string& path, std::vector<std::string> names, Landmarks& landmarks) {
  io::Sheet sheet = sheet_of(path);
  if (sheet.rows == 0) throw InvalidArgument(path + " has no rows");
  const std::vector<int> places = choose_columns(sheet, landmarks.column, names);
  const bool labelled = sheet.columns[places[0]].words > 0;
  if (labelled) sheet = sheet_of(path, places[0]);
  const auto cell = [&](std::int64_t row, int place) {
    const io::Column& column = sheet.columns[place];
    if (const std::optional<io::Flaw>& flaw = column.first_flaw) {
      throw InvalidArgument(
          fmt::format("{}:{}: column {}: {} is not a finite number in this table's format", path,
                      flaw->line, io::quote(sheet.names[place]), io::quote(flaw->text)));
    }
    if (row < std::ssize(column.values) && std::isfinite(column.values[row])) {
      return column.values[row];
    }
    // An empty field matters only once a sensor reads it.
    if (place != places[0]) return io::missing_value;
    throw InvalidArgument(fmt::format("{}: landmark {} has no value for {}", path, row + 1,
                                      io::quote(sheet.names[place])));
  };
  landmarks.fields.assign(names.begin() + 1, names.end());
  landmarks.table.resize(sheet.rows, std::ssize(landmarks.fields));
  for (std::int64_t row = 0; row < sheet.rows; ++row) {
    const double id = cell(row, places[0]);
    landmarks.ids.push_back(labelled ? sheet.labels.name(id) : fmt::format("{}", id));
    for (int j = 1; j < std::ssize(places); ++j) landmarks.table(row, j - 1) = cell(row, places[j]);
  }
}

}  // namespace

Landmarks read_landmarks(Scope& scope, const Entry& column, const Entry& entry, int first_value) {
  Landmarks landmarks{.column = column.text, .first_value = first_value};
  const Entry* table = entry.is(Entry::Kind::scalar) ? &entry : entry.find("table");
  if (table != nullptr && table->is(Entry::Kind::scalar)) {
    std::vector<std::string> names;
    if (table != &entry) entry.expect_keys({"table", "columns"});
    if (const Entry* columns = entry.find("columns")) {
      if (columns->size() > max_fields)
        columns->fail(fmt::format("at most {} are allowed", max_fields));
      for (const Entry& name : columns->each()) names.push_back(name.scalar("a name"));
    }
    blaming(*table, [&, path = path_of(*table)] { read_tabled(path, names, landmarks); });
  } else {
    read_listed(scope, entry, landmarks);
  }

  std::set<std::string> distinct;
  for (const std::string& id : landmarks.ids) {
    double number = 0;
    const bool numeric = io::read_cell(id, {}, number) == io::CellKind::number;
    landmarks.numbers.push_back(numeric ? number : io::missing_value);
    if (id.empty()) entry.fail("a landmark's id cannot be empty");
    if (!distinct.insert(numeric ? fmt::format("{}", number + 0.0) : id).second) {
      entry.fail(fmt::format("two landmarks have the id {}", io::quote(id)));
    }
  }

  if (!equations::is_name(column.text)) scope.declare(column, {});
  for (int j = 0; j < std::ssize(landmarks.fields); ++j) {
    scope.declare({entry.source, entry.offset, Entry::Kind::scalar, landmarks.fields[j]},
                  {scope.graph().leaf(Op::value, first_value + 1 + j), equations::mentions_row},
                  column.text + ".");
  }
  return landmarks;
}

Raster read_raster(Scope& scope, const Entry& entry, const Usage& usage) {
  entry.expect_keys({"table", "over", "origin", "resolution"});
  const auto pair = [&](const char* key, int axis, bool may_be_one) -> const Entry& {
    const std::span<const Entry> items = entry.at(key).each();
    if (items.size() == 1 && may_be_one) return items[0];
    if (items.size() != 2) entry.at(key).fail("expected two entries");
    return items[axis];
  };
  Raster raster;
  for (int axis = 0; axis < 2; ++axis) {
    raster.coordinates[axis] = scope.parse(pair("over", axis, false), usage).node;
    raster.origin[axis] = scope.number(pair("origin", axis, true));
    raster.resolution[axis] = scope.positive(pair("resolution", axis, true));
  }
  const Entry& file = entry.at("table");
  const Table table = blaming(file, [path = path_of(file)] {
    Executor executor(1);
    return read_table(executor, {path}, {.format = {.header = 0}});
  });
  if (!table.skipped_rows.empty() || !table.ignored_columns.empty()) {
    file.fail("every cell of a map must be a number");
  }
  if (table.values.size() > max_cells) {
    file.fail(fmt::format("a map has at most {} cells", max_cells));
  }
  if (table.values.minCoeff() < 0 || table.values.maxCoeff() == 0) {
    file.fail("a map needs a positive cell, and can have no negative one");
  }
  raster.cells = table.values.transpose();
  return raster;
}

}  // namespace credent::system_file
