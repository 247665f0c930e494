#include "credent/filter/filter_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/filter/filter_stream.hpp"
#include "credent/filter/smoother.hpp"
#include "host/filter/diagnostics.hpp"
#include "host/filter/feed_run.hpp"

namespace credent {
namespace {

constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

/// Lays estimates out as rows.
class EstimateRows {
 public:
  EstimateRows(const System& system, const RowLayout& layout, const FilterTableOptions& options,
               EstimateSink& sink, FeedRun& run)
      : run_(run), covariances_(options.covariances) {
    const std::vector<std::string>& states = system.states();
    std::vector<std::string> columns{options.time.empty() ? system.time_column() : options.time};
    columns.insert(columns.end(), states.begin(), states.end());
    for (const std::string& state : states) columns.push_back(state + "_deviation");
    for (std::size_t i = 0; covariances_ && i < states.size(); ++i) {
      for (std::size_t j = i + 1; j < states.size(); ++j) {
        columns.push_back(fmt::format("{}_{}_covariance", states[i], states[j]));
      }
    }
    for (std::size_t i = 0; i < states.size(); ++i) {
      if (layout.truth[i] < 0) continue;
      known_.push_back(i);
      columns.push_back("true_" + states[i]);
    }
    columns.insert(columns.end(), {"log_likelihood", "gated", "unexplained", "ignored", "late"});
    for (const std::string& name : states) {
      if (std::ranges::count(columns, name) == 1) continue;
      throw InvalidArgument(fmt::format(
          "the estimates have another column \"{}\", so give that state a different name", name));
    }
    run.set_width(std::ssize(columns));
    sink.start(columns);
  }

  /// `truth` has one entry per state.
  void add(double time, const Estimate& estimate, std::span<const double> truth,
           const RowResult& result) {
    const Eigen::Index size = estimate.mean.size();
    double* cell = run_.add_row();
    *cell++ = time;
    cell = std::copy_n(estimate.mean.data(), size, cell);
    for (Eigen::Index i = 0; i < size; ++i) *cell++ = std::sqrt(estimate.covariance(i, i));
    for (Eigen::Index i = 0; covariances_ && i < size; ++i) {
      for (Eigen::Index j = i + 1; j < size; ++j) *cell++ = estimate.covariance(j, i);
    }
    for (const std::size_t state : known_) *cell++ = truth[state];
    *cell++ = result.log_likelihood;
    for (const int count : {result.gated, result.unexplained, result.ignored}) *cell++ = count;
    *cell = static_cast<int>(result.arrival);
  }

 private:
  FeedRun& run_;
  bool covariances_;
  /// The states whose truth the table has.
  std::vector<std::size_t> known_;
};

std::vector<std::string> measured_columns(const System& system) {
  std::vector<std::string> names;
  for (const Sensor& sensor : system.sensors()) {
    names.insert(names.end(), sensor.columns.begin(), sensor.columns.end());
  }
  return names;
}

RowLayout match_feed(const System& system, const RowFeed& feed, const FilterTableOptions& options) {
  RowLayout layout = match_rows(system, names_of(feed, options.names), feed.name(), options.time);
  layout.time_scale = options.time_scale;
  return layout;
}

class TableRun {
 public:
  TableRun(Context& context, const System& system, std::unique_ptr<Filter> filter, RowFeed& feed,
           EstimateSink& sink, const FilterTableOptions& options)
      : system_(system),
        sink_(sink),
        smooths_(options.smooth),
        feed_(feed),
        run_(context, feed, sink),
        stream_(system, std::move(filter), match_feed(system, feed, options), options.replay),
        output_(system, stream_.layout(), options, sink, run_),
        truth_(system.dimension()) {}

  FilterSummary run() {
    select_columns();
    if (smooths_) {
      stream_.observe([this](const RowResult& result) { keep(result); });
    }
    run_.run(stream_.layout().time, stream_.layout().time_scale,
             [this](const std::vector<double>& row) { take_row(row); });
    FilterSummary summary = stream_.summary();
    if (summary.steps == 0) throw InvalidArgument(feed_.name() + ": no row has a time");
    if (smooths_) summary.accuracy = write_smoothed();
    return summary;
  }

 private:
  void select_columns() {
    const RowLayout& layout = stream_.layout();
    for (const std::string& note : layout.notes) sink_.note(note);
    // A row with a time or an index of its own is never empty, so an empty one is then no step.
    FeedSelection selection{.empty_rows =
                                layout.time < 0 && layout.columns.size() == feed_.names().size()};
    for (const int position : layout.columns) selection.columns.push_back({position});
    if (layout.time >= 0) selection.columns[layout.time].dates = true;
    for (int set = 0; set < std::ssize(layout.landmarks); ++set) {
      if (layout.landmarks[set] < 0) continue;
      selection.columns[layout.landmarks[set]].code = [this, set](const std::string& id) {
        return stream_.landmark(set, id);
      };
    }
    feed_.select(std::move(selection));
  }

  void take_row(const std::vector<double>& row) {
    const RowLayout& layout = stream_.layout();
    const RowResult& result = stream_.push(row);
    if (result.arrival == Arrival::too_late) run_.note_too_late(result.time, stream_.time());
    // A late row's truth is not that of the estimate in its line.
    const bool current =
        result.arrival == Arrival::in_order || (smooths_ && result.arrival == Arrival::replayed);
    for (std::size_t i = 0; i < truth_.size(); ++i) {
      truth_[i] = current && layout.truth[i] >= 0 ? row[layout.truth[i]] : no_value;
    }
    if (!smooths_) return output_.add(stream_.time(), stream_.filter().estimate(), truth_, result);
    keep(result);
    kept_[result.row].arrival = result.arrival;
    kept_truth_.insert(kept_truth_.end(), truth_.begin(), truth_.end());
  }

  void keep(RowResult result) {
    if (result.row == std::ssize(kept_)) return kept_.push_back(result);
    result.arrival = kept_[result.row].arrival;
    kept_[result.row] = result;
  }

  std::optional<Accuracy> write_smoothed() {
    const std::vector<Estimate> estimates = dynamic_cast<Smoother&>(stream_.filter()).smooth();
    const Eigen::Index size = system_.dimension();
    const Estimate none{Eigen::VectorXd::Constant(size, no_value),
                        Eigen::MatrixXd::Constant(size, size, no_value)};
    ErrorTally errors(system_);
    for (const RowResult& result : kept_) {
      const auto truth = std::span(kept_truth_).subspan(result.row * size, size);
      const Estimate& estimate =
          result.arrival == Arrival::too_late ? none : estimates[result.predictions];
      output_.add(result.time, estimate, truth, result);
      if (std::ranges::any_of(truth, [](double cell) { return !std::isnan(cell); })) {
        errors.add(estimate, truth);
      }
    }
    run_.flush();
    return errors.summary();
  }

  const System& system_;
  EstimateSink& sink_;
  bool smooths_;
  RowFeed& feed_;
  FeedRun run_;
  FilterStream stream_;
  EstimateRows output_;
  std::vector<double> truth_;
  /// For smoothing: the latest word on each row, and the true states one after the other.
  std::vector<RowResult> kept_;
  std::vector<double> kept_truth_;
};

std::unique_ptr<Filter> filter_for(Context& context, const System& system, EstimateSink& sink,
                                   const FilterTableOptions& options) {
  std::unique_ptr<Filter> filter = options.smooth ? make_smoother(system, options.filter)
                                                  : make_filter(context, system, options.filter);
  const FilterMethod method = method_of(system, options);
  if (system.has_map() && method != FilterMethod::particle) {
    sink.note("the system's map is ignored, as only the particle filter can obey it");
  }
  if (options.filter.method == FilterMethod::automatic && method != choose_method(system)) {
    sink.note(
        "smoothing keeps one Gaussian, which may not suit this system; compare the log-likelihood "
        "with that of a run without smoothing");
  }
  return filter;
}

}  // namespace

FilterMethod method_of(const System& system, const FilterTableOptions& options) {
  return options.filter.method == FilterMethod::automatic ? choose_method(system, options.smooth)
                                                          : options.filter.method;
}

FilterSummary filter_table(Context& context, const System& system, InputFile& table,
                           EstimateSink& sink, const FilterTableOptions& options) {
  // Bad options are refused before a pipe's first row is waited for.
  std::unique_ptr<Filter> filter = filter_for(context, system, sink, options);
  FileFeed feed(context, table, options.format, measured_columns(system));
  return TableRun(context, system, std::move(filter), feed, sink, options).run();
}

FilterSummary filter_table(Context& context, const System& system, RowFeed& table,
                           EstimateSink& sink, const FilterTableOptions& options) {
  return TableRun(context, system, filter_for(context, system, sink, options), table, sink, options)
      .run();
}

}  // namespace credent
