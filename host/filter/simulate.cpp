#include "credent/filter/simulate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <random>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "credent/io/table_feed.hpp"
#include "host/filter/sampler.hpp"
#include "host/io/cell.hpp"

namespace credent {

/// A row holds the time, the states, the inputs, the landmarks and the readings.
struct Simulator::State {
  State(System simulated, const SimulateOptions& options)
      : system(std::move(simulated)),
        engine(options.seed),
        prior(*system.definition().prior),
        transition(system.transition()),
        map(system.definition()),
        input_program(*system.definition().graph, system.definition().simulated_inputs),
        inputs(system.inputs().size()),
        values(system.initial_values()),
        x(Eigen::VectorXd::Zero(system.dimension())),
        first_input(1 + system.dimension()),
        first_landmark(first_input + static_cast<int>(inputs.size())),
        first_reading(first_landmark + static_cast<int>(system.landmarks().size())),
        columns(system.truth_columns()) {
    columns.insert(columns.begin(), system.time_column());
    for (const InputColumn& input : system.inputs()) columns.push_back(input.name);
    labels.resize(columns.size());
    for (const Landmarks& set : system.landmarks()) {
      columns.push_back(set.column);
      const bool text = std::ranges::any_of(set.numbers, [](double id) { return std::isnan(id); });
      labels.push_back(text ? set.ids : std::vector<std::string>{});
    }
    for (const Sensor& sensor : system.sensors()) {
      sensors.emplace_back(*sensor.relation);
      columns.insert(columns.end(), sensor.columns.begin(), sensor.columns.end());
    }
    labels.resize(columns.size());
    row.resize(std::ssize(columns));
    if (1 / system.dt() == std::round(1 / system.dt())) whole_rate = 1 / system.dt();
  }

  /// The columns that a table may give.
  [[nodiscard]] std::vector<std::string> givable() const {
    std::vector<std::string> names{columns[0]};
    names.insert(names.end(), columns.begin() + first_input, columns.begin() + first_reading);
    return names;
  }

  /// For each of a row's cells up to the readings, its place among `names`, or -1.
  [[nodiscard]] std::vector<int> match(const std::vector<std::string>& names,
                                       const std::string& source) const {
    std::vector<int> places(first_reading, -1);
    for (int j = 0; j < first_reading; j = j == 0 ? first_input : j + 1) {
      const int place = find_column(names, columns[j], source).value_or(-1);
      // A name in another letter case does not take the column of the one that is spelled so.
      const bool taken =
          place >= 0 && names[place] != columns[j] &&
          (std::ranges::count(columns, names[place]) > 0 || std::ranges::count(places, place) > 0);
      if (!taken) places[j] = place;
    }
    if (std::ranges::max(places) >= 0) return places;
    throw InvalidArgument(fmt::format("{}: has none of the columns {}, but {}", source,
                                      list_names(givable()), list_names(names)));
  }

  /// Dividing by a whole rate gives 0.3 where multiplying by 0.1 does not.
  [[nodiscard]] double regular_time() const {
    const auto steps = static_cast<double>(regular_steps);
    return regular_start + (whole_rate > 0 ? steps / whole_rate : steps * system.dt());
  }

  void move(RelationSampler& sampler) {
    constexpr int most_tries = 100'000;
    for (int tries = 0; tries < most_tries; ++tries) {
      const Eigen::VectorXd& next = sampler.draw(values, x, engine);
      if (!map.allows(next) && next.allFinite()) continue;
      for (int i = 0; i < x.size(); ++i) row[1 + i] = x[i] = next[i];
      return;
    }
    throw InvalidArgument(fmt::format("the map ruled out {} draws of the state", most_tries));
  }

  void advance(std::optional<double> given) {
    if (given && std::isnan(*given)) throw InvalidArgument("it has no time");
    const double start = values[time_value];
    if (given && rows > 0 && *given < start) {
      throw InvalidArgument(
          fmt::format("its time {} is before {}; sort the table by time", *given, start));
    }
    if (given) {
      regular_start = *given;
      regular_steps = 0;
    }
    const double time = regular_time();
    ++regular_steps;
    const Steps steps = rows == 0 ? Steps{} : system.steps(time - start);
    if (rows == 0) move(prior);
    for (std::int64_t step = 1; step <= steps.count; ++step) {
      values[time_value] =
          step == steps.count ? time : start + static_cast<double>(step) * steps.dt;
      values[dt_value] = steps.dt;
      move(transition);
    }
    values[time_value] = row[0] = time;
  }

  [[nodiscard]] double cell_of(int column, int position) const {
    const Landmarks& set = system.landmarks()[column - first_landmark];
    return labels[column].empty() ? set.numbers[position] : position;
  }

  void set_landmark(int column, std::optional<double> given) {
    const Landmarks& set = system.landmarks()[column - first_landmark];
    const auto count = std::ssize(set.ids);
    const double cell = given.value_or(cell_of(column, static_cast<int>(rows % count)));
    row[column] = cell;
    if (std::isnan(cell)) return;
    const double position = !given                   ? static_cast<double>(rows % count)
                            : labels[column].empty() ? set.find(cell)
                                                     : cell;
    if (position < 0 || position >= static_cast<double>(count))
      refuse_id(set, fmt::format("{}", cell));
    set.select(static_cast<int>(position), values.data());
  }

  [[noreturn]] static void refuse_id(const Landmarks& set, const std::string& id) {
    throw InvalidArgument(fmt::format("{} is not among the landmarks of {}: {}", io::quote(id),
                                      io::quote(set.column), list_names(set.ids)));
  }

  void check_finite(Eigen::Index first, Eigen::Index count) const {
    for (Eigen::Index j = first; j < first + count; ++j) {
      if (!std::isfinite(row[j])) refuse_cell(j);
    }
  }

  [[noreturn]] void refuse_cell(Eigen::Index j) const {
    throw InvalidArgument(
        fmt::format("{} is {}: the system diverges, or an equation left its domain",
                    io::quote(columns[j]), std::isnan(row[j]) ? "no number" : "infinite"));
  }

  void read_sensors() {
    const auto lacks = [&](const std::vector<int>& needed, int first) {
      return std::ranges::any_of(needed, [&](int i) { return std::isnan(row[first + i]); });
    };
    Eigen::Index first = first_reading;
    for (std::size_t i = 0; i < sensors.size(); ++i) {
      const Sensor& sensor = system.sensors()[i];
      auto cells = row.segment(first, std::ssize(sensor.columns));
      if (lacks(sensor.inputs, first_input) || lacks(sensor.landmarks, first_landmark)) {
        cells.setConstant(std::numeric_limits<double>::quiet_NaN());
      } else {
        const Eigen::VectorXd& drawn = sensors[i].draw(values, x, engine);
        for (int j = 0; j < cells.size(); ++j) cells[j] = drawn[j];
        check_finite(first, cells.size());
      }
      first += cells.size();
    }
  }

  /// `given(j)` is the row's cell j, or nothing.
  template <class Given>
  void fill_row(const Given& given) {
    advance(given(0));
    check_finite(1, x.size());
    for (int j = first_landmark; j < first_reading; ++j) set_landmark(j, given(j));
    if (!inputs.empty()) {
      input_program.set_values(values.data(), inputs.data());
      input_program.set_state(x.data(), inputs.data());
    }
    for (int j = first_input; j < first_landmark; ++j) {
      const InputColumn& input = system.inputs()[j - first_input];
      const std::optional<double> cell = given(j);
      row[j] = cell.value_or(inputs[j - first_input]);
      if (!cell || !std::isnan(*cell)) {
        check_finite(j, 1);
        values[input.value] = row[j];
      } else if (input.control) {
        row[j] = values[input.value];
      }
    }
    read_sensors();
  }

  /// `places` are those of `match` in `given`.
  Eigen::MatrixXd next(const Eigen::MatrixXd& given, const std::vector<int>& places) {
    Eigen::MatrixXd table(given.rows(), row.size());
    for (Eigen::Index i = 0; i < table.rows(); ++i, ++rows) {
      try {
        fill_row([&](int j) {
          return places[j] < 0 ? std::nullopt : std::optional(given(i, places[j]));
        });
      } catch (const InvalidArgument& error) {
        throw InvalidArgument(fmt::format("row {} of the simulation: {}", rows + 1, error.what()));
      }
      table.row(i) = row;
    }
    return table;
  }

  System system;
  std::mt19937_64 engine;
  RelationSampler prior;
  RelationSampler transition;
  std::vector<RelationSampler> sensors;
  MapTest map;
  equations::ScalarProgram input_program;
  std::vector<double> inputs;
  Eigen::VectorXd values;
  Eigen::VectorXd x;
  int first_input;
  int first_landmark;
  int first_reading;
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> labels;
  Eigen::VectorXd row;
  std::int64_t rows = 0;
  /// Rows without a time of their own count from the last that had one.
  double regular_start = 0;
  std::int64_t regular_steps = 0;
  /// Rows per unit of time, unless that is no whole number.
  double whole_rate = 0;
};

Simulator::Simulator(const System& system, const SimulateOptions& options)
    : state_(std::make_unique<State>(system, options)) {}
Simulator::~Simulator() = default;

const std::vector<std::string>& Simulator::columns() const { return state_->columns; }
const std::vector<std::vector<std::string>>& Simulator::labels() const { return state_->labels; }

Eigen::MatrixXd Simulator::next(std::int64_t rows) {
  if (rows < 0) throw InvalidArgument(fmt::format("cannot simulate {} rows", rows));
  return state_->next(Eigen::MatrixXd(rows, 0), std::vector(state_->first_reading, -1));
}

Eigen::MatrixXd Simulator::next(const Table& given) {
  if (given.values.cols() != std::ssize(given.columns)) {
    throw InvalidArgument("the table needs one name for each column");
  }
  return state_->next(given.values, state_->match(given.columns, "the table"));
}

std::vector<std::string> Simulator::follow(
    Executor& executor, InputFile& file, const TextFormat& format,
    const std::function<void(const Eigen::MatrixXd&)>& take) {
  State& s = *state_;
  TableFeed feed(executor, file, format, s.givable());
  std::vector<int> places = s.match(feed.names(), file.name());
  FeedSelection selection;
  for (int j = 0; j < s.first_reading; ++j) {
    if (places[j] < 0) continue;
    selection.columns.push_back({std::exchange(places[j], std::ssize(selection.columns))});
    if (j < s.first_landmark) continue;
    selection.columns.back().code = [&s, j](const std::string& id) {
      const Landmarks& set = s.system.landmarks()[j - s.first_landmark];
      const int position = set.find(id);
      if (position < 0) State::refuse_id(set, id);
      return s.cell_of(j, position);
    };
  }
  feed.select(std::move(selection));
  while (const std::optional<Eigen::MatrixXd> chunk = feed.next()) take(s.next(*chunk, places));

  std::vector<std::string> notes = feed.take_notes();
  if (places[0] < 0) {
    notes.push_back(fmt::format("{}: no column {}, so the rows are {} apart", file.name(),
                                io::quote(s.columns[0]), s.system.dt()));
  }
  return notes;
}

}  // namespace credent
