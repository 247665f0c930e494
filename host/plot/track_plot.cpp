#include "credent/plot/track_plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <locale>
#include <set>
#include <span>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "host/plot/axes.hpp"
#include "host/plot/heading.hpp"
#include "host/plot/track_panels.hpp"

namespace credent {
namespace {

using namespace plot;

std::string covariance_name(const std::string& first, const std::string& second) {
  return fmt::format("{}_{}_covariance", first, second);
}

/// Whether two names differ in nothing else, as the time t and a temperature T do.
bool differ_by_case(std::span<const std::string> names) {
  std::set<std::string> seen;
  return !std::ranges::all_of(names, [&](std::string name) {
    for (char& letter : name) letter = std::tolower(letter, std::locale::classic());
    return seen.insert(name).second;
  });
}

/// The rows of a table that hold an estimate, in the order of time.
class Estimates {
 public:
  Estimates(const Table& table, const std::string& source)
      : table_(table), source_(source), case_matters_(differ_by_case(table.columns)) {
    std::vector<int> needed;
    for (int j = 0; j < std::ssize(table.columns); ++j) {
      const int deviation = position(table.columns[j] + "_deviation");
      if (deviation < 0) continue;
      states_.push_back(table.columns[j]);
      needed.insert(needed.end(), {j, deviation});
    }
    if (states_.empty()) {
      throw InvalidArgument(source +
                            ": neither a model nor estimates from credent filter, which have "
                            "columns such as x and x_deviation");
    }
    time_ = find_time();
    needed.push_back(time_);
    for (Eigen::Index row = 0; row < table.values.rows(); ++row) {
      const auto is_usable = [&](int j) { return std::abs(table.values(row, j)) < 1e300; };
      if (std::ranges::all_of(needed, is_usable)) rows_.push_back(row);
    }
    if (rows_.empty()) throw InvalidArgument(source + ": no row holds a whole estimate");
    std::ranges::stable_sort(rows_, {}, [&](Eigen::Index row) { return table.values(row, time_); });
  }

  [[nodiscard]] const std::vector<std::string>& states() const { return states_; }

  [[nodiscard]] const std::string& time_name() const { return table_.columns[time_]; }

  /// Empty if there is none.
  [[nodiscard]] std::vector<double> column(const std::string& name) const {
    const int j = position(name);
    std::vector<double> values(j < 0 ? 0 : rows_.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = table_.values(rows_[i], j);
    return values;
  }

  [[nodiscard]] std::vector<StateSeries> series(const std::vector<std::string>& names) const {
    std::vector<StateSeries> all;
    for (const int state : match_columns(states_, names, source_)) {
      const std::string& name = states_[state];
      all.push_back({name, column(name), column(name + "_deviation"), column("true_" + name)});
    }
    return all;
  }

 private:
  [[nodiscard]] int position(const std::string& name) const {
    if (!case_matters_) return find_column(table_.columns, name, source_).value_or(-1);
    const auto found = std::ranges::find(table_.columns, name);
    return found == table_.columns.end() ? -1 : static_cast<int>(found - table_.columns.begin());
  }

  /// The first column that has no other role.
  [[nodiscard]] int find_time() const {
    std::vector<std::string> others{"log_likelihood", "gated", "unexplained", "ignored", "late"};
    for (const std::string& state : states_) {
      others.insert(others.end(), {state, state + "_deviation", "true_" + state});
      for (const std::string& second : states_) others.push_back(covariance_name(state, second));
    }
    for (int j = 0; j < std::ssize(table_.columns); ++j) {
      const std::string& name = table_.columns[j];
      if (case_matters_ ? std::ranges::count(others, name) == 0
                        : !find_column(others, name, source_))
        return j;
    }
    throw InvalidArgument(source_ + ": the estimates have no column for the time");
  }

  const Table& table_;
  const std::string& source_;
  bool case_matters_;
  std::vector<std::string> states_;
  int time_ = 0;
  std::vector<Eigen::Index> rows_;
};

std::vector<StateSeries> path_series(const Estimates& estimates, const TrackPlotOptions& options) {
  if (!options.path.empty() && options.path.size() != 2) {
    throw InvalidArgument("a path needs the names of two states");
  }
  const auto has = [&](const char* name) {
    return find_column(estimates.states(), name, "the states").has_value();
  };
  if (options.path.empty() && has("x") && has("y")) return estimates.series({"x", "y"});
  return estimates.series(options.path);
}

/// One panel for each state, from top to bottom of `area`.
void draw_time_panels(Svg& svg, const Box& area, const std::string& time_name,
                      std::vector<double> times, const std::vector<StateSeries>& states) {
  Range span{times.front(), times.back()};
  if (span.width() == 0) span = span.widened(std::max(1.0, 1e-9 * std::abs(span.low)));
  for (double& time : times) time = span.share(time);
  constexpr double gap = 12;
  const double pitch = (area.height + gap) / static_cast<double>(states.size());
  Box box{area.left, area.top, area.width, pitch - gap};
  for (const StateSeries& state : states) {
    const Range range = series_range(state);
    draw_x_axis(svg, box, {span, time_name, &state == &states.back()});
    draw_y_axis(svg, box, {range, state.name});
    draw_series(svg, box, times, state, range);
    draw_frame(svg, box);
    box.top += pitch;
  }
}

}  // namespace

std::string track_plot(const Table& table, const std::string& source,
                       const TrackPlotOptions& options) {
  if (options.max_states < 1) throw InvalidArgument("a plot's max_states must be at least 1");
  const Estimates estimates(table, source);
  std::vector<std::string> names = options.states.empty() ? estimates.states() : options.states;
  const std::vector<double> times = estimates.column(estimates.time_name());
  std::string words = fmt::format("{} row{}", times.size(), times.size() == 1 ? "" : "s");
  if (options.states.empty() && std::ssize(names) > options.max_states) {
    words += fmt::format("; first {} of {} states", options.max_states, names.size());
    names.resize(options.max_states);
  }
  const std::vector<StateSeries> states = estimates.series(names);
  const std::vector<StateSeries> path = path_series(estimates, options);
  std::vector<double> covariance;
  for (std::size_t i = 0; i < path.size() && covariance.empty(); ++i) {
    covariance = estimates.column(covariance_name(path[i].name, path[1 - i].name));
  }
  if (!path.empty() && covariance.empty()) {
    words += "; the ellipses ignore correlation, which filter --covariances adds";
  }

  constexpr double path_size = 520;
  const DensityPlotOptions heading{.title = options.title};
  const double height =
      std::max(path.empty() ? 320 : path_size, 136 * static_cast<double>(states.size()));
  const Box area{y_axis_width, heading_height(heading, true), path.empty() ? 880.0 : 680.0, height};
  const Box path_box{area.right() + y_axis_width + 8, area.top, path_size, path_size};
  const double right = (path.empty() ? area : path_box).right();
  Svg svg(right + margin, area.bottom() + x_axis_height);
  const auto has_truth = [](const StateSeries& state) { return !state.truth.empty(); };
  draw_track_legend(svg, draw_heading(svg, heading, words, right),
                    std::ranges::any_of(states, has_truth) || std::ranges::any_of(path, has_truth));
  draw_time_panels(svg, area, estimates.time_name(), times, states);
  if (!path.empty()) draw_path_panel(svg, path_box, path[0], path[1], covariance);
  return svg.document();
}

}  // namespace credent
