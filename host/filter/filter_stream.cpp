#include "credent/filter/filter_stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "credent/core/error.hpp"
#include "host/filter/diagnostics.hpp"
#include "host/filter/relation.hpp"

namespace credent {
namespace {

/// A filter that is copied like a value.
class FilterValue {
 public:
  explicit FilterValue(std::unique_ptr<Filter> filter) : filter_(std::move(filter)) {}
  FilterValue(const FilterValue& other) : filter_(other->clone()) {}
  FilterValue(FilterValue&&) noexcept = default;
  FilterValue& operator=(const FilterValue& other) {
    if (this != &other) filter_->assign(*other);
    return *this;
  }
  FilterValue& operator=(FilterValue&&) noexcept = default;
  ~FilterValue() = default;

  Filter& operator*() const { return *filter_; }
  Filter* operator->() const { return filter_.get(); }

 private:
  std::unique_ptr<Filter> filter_;
};

/// All that depends on the order of the rows.
struct Course {
  FilterValue filter;
  std::vector<double> values;
  ErrorTally errors;
  /// By sensor and column.
  std::vector<std::vector<InnovationTally>> innovations;
  /// By sensor, its readings that were gated since the last that was not.
  std::vector<std::int64_t> gated_runs;
  /// Of the last step, or else of the first row.
  std::optional<double> time;
  std::int64_t predictions = 0;
  /// Only its counts of readings.
  FilterSummary counts;
};

struct StreamRow {
  std::int64_t number = 0;
  double time = 0;
  std::vector<double> cells;
};

bool has_variance(const Relation& relation) {
  return std::ranges::none_of(relation.noise(), [](const NoiseTerm& term) {
    return term.family == NoiseFamily::student && term.degrees <= 2;
  });
}

Course first_course(const System& system, std::unique_ptr<Filter> filter) {
  const Eigen::VectorXd& values = system.initial_values();
  Course course{FilterValue(std::move(filter)),
                {values.data(), values.data() + values.size()},
                ErrorTally(system)};
  for (const Sensor& sensor : system.sensors()) {
    const std::size_t series =
        sensor.landmarks.empty() ? 1 : system.landmarks()[sensor.landmarks[0]].ids.size();
    course.innovations.emplace_back(sensor.columns.size(),
                                    InnovationTally(series, has_variance(system.transition()) &&
                                                                has_variance(*sensor.relation)));
    course.gated_runs.push_back(0);
  }
  return course;
}

/// Returns whether any of the cells is there.
bool gather_cells(const StreamRow& row, const std::vector<int>& positions,
                  std::vector<double>& cells) {
  cells.resize(positions.size());
  bool any = false;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    cells[i] =
        positions[i] < 0 ? std::numeric_limits<double>::quiet_NaN() : row.cells[positions[i]];
    any = any || !std::isnan(cells[i]);
  }
  return any;
}

}  // namespace

struct FilterStream::State {
  RowResult apply(Course& course, const StreamRow& row) {
    advance(course, row.time);
    const std::vector<InputColumn>& inputs = system.inputs();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const int cell = layout.inputs[i];
      if (cell >= 0 && !std::isnan(row.cells[cell]))
        course.values[inputs[i].value] = row.cells[cell];
    }
    RowResult taken{.row = row.number, .time = row.time, .predictions = course.predictions};
    for (int sensor = 0; sensor < std::ssize(layout.measured); ++sensor) {
      if (!gather_cells(row, layout.measured[sensor], cells)) continue;
      if (const std::optional<int> series = select_inputs(course, sensor, row)) {
        update(course, sensor, *series, taken);
      } else {
        ++taken.ignored;
      }
    }
    if (has_truth && gather_cells(row, layout.truth, cells))
      course.errors.add(*course.filter, cells);
    return taken;
  }

  void advance(Course& course, double time) const {
    const double start = course.time.value_or(time);
    // Without a time column the step is exact, however far the times have grown.
    // Subtracting first keeps the digits of a Unix stamp.
    const double scale = layout.time_scale;
    const double elapsed = scale * (time - start);
    // Even steps of 0.1 differ by the rounding of their stamps, and would never settle.
    const double rounding = std::min(0x1p-52 * scale * std::abs(time), 1e-9 * elapsed);
    const bool even =
        layout.time < 0 ? course.time.has_value() : std::abs(elapsed - system.dt()) <= rounding;
    const Steps steps = system.steps(even ? system.dt() : elapsed);
    for (std::int64_t step = 1; step <= steps.count; ++step) {
      course.values[dt_value] = steps.dt;
      course.values[time_value] =
          step == steps.count ? scale * time : scale * start + static_cast<double>(step) * steps.dt;
      course.filter->predict(course.values);
    }
    course.predictions += steps.count;
    course.time = steps.count > 0 ? time : start;
    course.values[time_value] = scale * time;
  }

  /// Makes the row's landmarks current, and returns the position of the first, or else 0. Gives
  /// nothing if the sensor cannot do with this row.
  std::optional<int> select_inputs(Course& course, int index, const StreamRow& row) const {
    const Sensor& sensor = system.sensors()[index];
    const auto lacks = [&](const std::vector<int>& needs, const std::vector<int>& positions) {
      return std::ranges::any_of(needs, [&](int i) { return std::isnan(row.cells[positions[i]]); });
    };
    if (lacks(sensor.inputs, layout.inputs) || lacks(sensor.landmarks, layout.landmarks)) {
      ++course.counts.incomplete;
      return std::nullopt;
    }
    std::optional<int> first;
    for (const int set : sensor.landmarks) {
      const Landmarks& landmarks = system.landmarks()[set];
      const double position = row.cells[layout.landmarks[set]];
      if (position < 0 || position >= static_cast<double>(landmarks.ids.size())) {
        ++course.counts.unknown_landmark;
        return std::nullopt;
      }
      landmarks.select(static_cast<int>(position), course.values.data());
      first = first.value_or(static_cast<int>(position));
    }
    return first.value_or(0);
  }

  void update(Course& course, int sensor, int series, RowResult& taken) const {
    const Innovation& innovation = course.filter->update(sensor, cells, course.values);
    taken.log_likelihood += innovation.log_likelihood;
    std::int64_t& run = course.gated_runs[sensor];
    run = innovation.outcome == UpdateOutcome::gated ? run + 1 : 0;
    if (run > 0) {
      course.counts.longest_gated_run = std::max(course.counts.longest_gated_run, run);
      ++taken.gated;
      ++course.counts.gated;
    } else if (innovation.outcome == UpdateOutcome::unexplained) {
      ++taken.unexplained;
      ++course.counts.unexplained;
    } else {
      ++course.counts.used;
      for (Eigen::Index i = 0; i < innovation.residual.size(); ++i) {
        course.innovations[sensor][i].add(innovation.residual[i] / innovation.deviation[i], series);
      }
    }
  }

  System system;
  RowLayout layout;
  Replay<Course, StreamRow> replay;
  std::function<void(const RowResult&)> observer;
  /// The newest to arrive.
  StreamRow arrived;
  RowResult result;
  /// Only what depends on the order of arrival.
  FilterSummary arrivals;
  /// Scratch for a reading or a true state.
  std::vector<double> cells;
  bool has_truth = std::ranges::max(layout.truth) >= 0;
};

FilterStream::FilterStream(const System& system, std::unique_ptr<Filter> filter, RowLayout layout,
                           const ReplayOptions& replay) {
  if (!(layout.time_scale > 0) || std::isinf(layout.time_scale)) {
    throw InvalidArgument("the time scale must be positive");
  }
  if (layout.time < 0 && (layout.time_scale != 1 || replay.horizon > 0)) {
    throw InvalidArgument(fmt::format(
        "a horizon or a time scale needs the time of each row, but there is no column \"{}\"",
        system.time_column()));
  }
  ReplayOptions scaled = replay;
  scaled.horizon /= layout.time_scale;
  Replay<Course, StreamRow> history(first_course(system, std::move(filter)), scaled);
  state_ = std::make_unique<State>(State{system, std::move(layout), std::move(history)});
}

FilterStream::~FilterStream() = default;

double FilterStream::landmark(int set, std::string_view id) {
  constexpr std::size_t most_named = 8;
  const int position = state_->system.landmarks().at(set).find(id);
  std::vector<std::string>& unknown = state_->arrivals.unknown_ids;
  if (position < 0 && unknown.size() < most_named && std::ranges::count(unknown, id) == 0) {
    unknown.emplace_back(id);
  }
  return position;
}

const RowResult& FilterStream::push(std::span<const double> row) {
  State& state = *state_;
  if (row.size() != state.layout.columns.size()) {
    throw InvalidArgument(
        fmt::format("the row has {} cells, not {}", row.size(), state.layout.columns.size()));
  }
  if (std::ranges::any_of(row, [](double cell) { return std::isinf(cell); })) {
    throw InvalidArgument("a cell is infinite; a missing value is NaN");
  }
  FilterSummary& arrivals = state.arrivals;
  const std::int64_t number = arrivals.steps + arrivals.too_late;
  const double time = state.layout.time < 0 ? static_cast<double>(number) * state.system.dt()
                                            : row[state.layout.time];
  state.arrived.number = number;
  state.arrived.time = time;
  state.arrived.cells.assign(row.begin(), row.end());
  state.result = {.row = number, .time = time};
  const Arrival arrival =
      state.replay.push(time, state.arrived, [&](Course& course, const StreamRow& next) {
        const RowResult taken = state.apply(course, next);
        if (next.number == number) state.result = taken;
        if (state.observer) state.observer(taken);
      });
  state.result.arrival = arrival;
  ++(arrival == Arrival::too_late ? arrivals.too_late : arrivals.steps);
  if (arrival == Arrival::replayed) ++arrivals.replayed;
  arrivals.longest_delay = std::max(arrivals.longest_delay, state.replay.newest() - time);
  return state.result;
}

void FilterStream::observe(std::function<void(const RowResult&)> observer) {
  state_->observer = std::move(observer);
}

Filter& FilterStream::filter() { return *state_->replay.state().filter; }

double FilterStream::time() const { return state_->replay.newest(); }

const RowLayout& FilterStream::layout() const { return state_->layout; }

FilterSummary FilterStream::summary() const {
  const Course& course = state_->replay.state();
  FilterSummary summary = course.counts;
  const FilterSummary& arrivals = state_->arrivals;
  summary.steps = arrivals.steps;
  summary.replayed = arrivals.replayed;
  summary.too_late = arrivals.too_late;
  summary.longest_delay = state_->layout.time_scale * arrivals.longest_delay;
  summary.predictions = course.predictions;
  summary.unknown_ids = arrivals.unknown_ids;
  summary.log_likelihood = course.filter->log_likelihood();
  summary.outside_training = course.filter->steps_outside_training();
  summary.accuracy = course.errors.summary();
  for (std::size_t i = 0; i < course.innovations.size(); ++i) {
    const Sensor& sensor = state_->system.sensors()[i];
    for (std::size_t j = 0; j < sensor.columns.size(); ++j) {
      if (state_->layout.measured[i][j] < 0) continue;
      InnovationSummary& one = summary.innovations.emplace_back(course.innovations[i][j].summary());
      one.sensor = sensor.name;
      one.column = sensor.columns[j];
    }
  }
  return summary;
}

}  // namespace credent
