#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/filter/filter_stream.hpp"
#include "credent/io/column_names.hpp"
#include "host/filter/definition.hpp"

namespace credent {
namespace {

class RowMatcher {
 public:
  RowMatcher(const System& system, std::span<const std::string> columns, const std::string& source)
      : system_(system), columns_(columns.begin(), columns.end()), source_(source) {
    for (const Sensor& sensor : system.sensors()) {
      for (const std::string& name : sensor.columns) {
        if (std::ranges::count(measured_, name) == 0) measured_.push_back(name);
      }
    }
  }

  RowLayout run(const std::string& time) {
    name_by_position();
    match_sensors();
    match_time(time);
    for (int i = 0; i < system_.dimension(); ++i) layout_.truth.push_back(take_truth(i));
    if (layout_.columns.empty()) static_cast<void>(require(system_.time_column()));
    close_gaps();
    return std::move(layout_);
  }

 private:
  [[nodiscard]] int find(const std::string& name) const {
    return find_column(columns_, name, source_).value_or(-1);
  }

  int take(int position) {
    if (position >= 0 && !is_taken(position)) layout_.columns.push_back(position);
    return position;
  }

  [[nodiscard]] bool is_taken(int position) const {
    return std::ranges::count(layout_.columns, position) > 0;
  }

  int require(const std::string& name) {
    return take(match_columns(columns_, std::span(&name, 1), source_)[0]);
  }

  /// A name that differs only in case from one in another role does not share its column.
  int take_if_free(const std::string& name) {
    const int position = find(name);
    if (position < 0 || is_taken(position)) return -1;
    const std::string& found = columns_[position];
    return found != name && std::ranges::count(system_.states(), found) > 0 ? -1 : take(position);
  }

  int take_truth(int index) {
    const std::string& state = system_.states()[index];
    for (const std::string& name : {system_.truth_columns()[index], "true_" + state}) {
      if (const int position = take_if_free(name); position >= 0) return position;
    }
    // Even where the table lacks their sensor, these names are not those of true states.
    const bool has_other_role =
        std::ranges::count(system_.inputs(), state, &InputColumn::name) > 0 ||
        std::ranges::count(system_.landmarks(), state, &Landmarks::column) > 0 ||
        state == system_.time_column();
    return has_other_role ? -1 : take_if_free(state);
  }

  [[nodiscard]] bool has_any(const std::vector<std::string>& names) const {
    return std::ranges::any_of(names, [&](const std::string& name) { return find(name) >= 0; });
  }

  void name_by_position() {
    if (measured_.empty() || has_any(measured_)) return;
    const bool unnamed = columns_ == default_column_names(columns_.size());
    if (!unnamed || columns_.size() != measured_.size()) {
      throw InvalidArgument(fmt::format(
          "{}: the sensors measure {}, but the columns are {}; name them in order with --names",
          source_, list_names(measured_), list_names(columns_)));
    }
    columns_ = measured_;
    layout_.notes.push_back(
        fmt::format("{}: the columns are taken as {}, by position", source_, list_names(columns_)));
  }

  void match_sensors() {
    const std::vector<InputColumn>& inputs = system_.inputs();
    for (const InputColumn& input : inputs) {
      layout_.inputs.push_back(input.control ? require(input.name) : -1);
    }
    layout_.landmarks.assign(system_.landmarks().size(), -1);
    for (const Sensor& sensor : system_.sensors()) {
      std::vector<int>& measured = layout_.measured.emplace_back();
      for (const std::string& name : sensor.columns) measured.push_back(take(find(name)));
      if (!has_any(sensor.columns)) continue;
      for (const int input : sensor.inputs) layout_.inputs[input] = require(inputs[input].name);
      for (const int set : sensor.landmarks) {
        layout_.landmarks[set] = require(system_.landmarks()[set].column);
      }
    }
    std::vector<std::string> absent = measured_;
    std::erase_if(absent, [&](const std::string& name) { return find(name) >= 0; });
    if (absent.empty()) return;
    layout_.notes.push_back(fmt::format("{}: not in the table, and so never measured: {}", source_,
                                        list_names(absent)));
  }

  void match_time(const std::string& chosen) {
    const std::string& name = chosen.empty() ? system_.time_column() : chosen;
    layout_.time = chosen.empty() ? take_if_free(name) : require(name);
    if (layout_.time >= 0) return;
    const bool reads_dt = system_.definition().continuous;
    for (const std::string other : {"t", "time", "timestamp"}) {
      if (!reads_dt || (layout_.time = take_if_free(other)) < 0) continue;
      layout_.notes.push_back(
          fmt::format("{}: column \"{}\" is taken as the time", source_, other));
      return;
    }
    if (!reads_dt && !has_any({"time", "timestamp"})) return;
    layout_.notes.push_back(
        fmt::format("{}: no column {}, so the rows are {} apart; --time names another column",
                    source_, list_names(std::span(&name, 1)), system_.dt()));
  }

  /// Turns positions in the table into positions in the row.
  void close_gaps() {
    std::ranges::sort(layout_.columns);
    const auto move = [&](std::span<int> positions) {
      for (int& position : positions) {
        if (position < 0) continue;
        position = static_cast<int>(std::ranges::find(layout_.columns, position) -
                                    layout_.columns.begin());
      }
    };
    move({&layout_.time, 1});
    move(layout_.inputs);
    move(layout_.landmarks);
    move(layout_.truth);
    for (std::vector<int>& measured : layout_.measured) move(measured);
  }

  const System& system_;
  std::vector<std::string> columns_;
  const std::string& source_;
  /// The columns of all sensors.
  std::vector<std::string> measured_;
  RowLayout layout_;
};

}  // namespace

RowLayout match_rows(const System& system, std::span<const std::string> columns,
                     const std::string& source, const std::string& time) {
  return RowMatcher(system, columns, source).run(time);
}

}  // namespace credent
