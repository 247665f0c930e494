#include "credent/filter/filter_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/filter/filter_stream.hpp"
#include "credent/filter/smoother.hpp"
#include "host/core/stopwatch.hpp"
#include "host/filter/diagnostics.hpp"

namespace credent {
namespace {

constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

/// Lays estimates out as rows, and hands them on in pieces.
class EstimateRows {
 public:
  EstimateRows(const System& system, const RowLayout& layout, const FilterTableOptions& options,
               EstimateSink& sink)
      : sink_(sink), covariances_(options.covariances) {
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
    constexpr Eigen::Index piece_cells = 1 << 17;
    piece_.resize(std::ssize(columns), piece_cells / std::ssize(columns));
    sink.start(columns);
  }

  /// `truth` has one entry per state.
  void add(double time, const Estimate& estimate, std::span<const double> truth,
           const RowResult& result) {
    const Eigen::Index size = estimate.mean.size();
    double* cell = piece_.col(rows_).data();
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
    if (++rows_ == piece_.cols()) flush();
  }

  void flush() {
    if (rows_ > 0) sink_.append(piece_.leftCols(std::exchange(rows_, 0)).transpose());
  }

 private:
  EstimateSink& sink_;
  bool covariances_;
  /// The states whose truth the table has.
  std::vector<std::size_t> known_;
  /// A column for each row.
  Eigen::MatrixXd piece_;
  Eigen::Index rows_ = 0;
};

std::vector<std::string> measured_columns(const System& system) {
  std::vector<std::string> names;
  for (const Sensor& sensor : system.sensors()) {
    names.insert(names.end(), sensor.columns.begin(), sensor.columns.end());
  }
  return names;
}

class FileFeed final : public RowFeed {
 public:
  FileFeed(Context& context, const System& system, InputFile& file, const TextFormat& format)
      : file_(file), feed_(context, file, format, measured_columns(system)) {}

  [[nodiscard]] std::string name() const override { return file_.name(); }
  [[nodiscard]] const std::vector<std::string>& names() const override { return feed_.names(); }
  void select(FeedSelection selection) override { feed_.select(std::move(selection)); }
  [[nodiscard]] double fraction() const override { return file_.fraction(); }
  std::vector<std::string> take_notes() override { return feed_.take_notes(); }
  [[nodiscard]] bool interrupted() const override { return file_.interrupted(); }
  [[nodiscard]] bool is_live() const override { return file_.size() == 0; }

  std::optional<Eigen::MatrixXd> next() override {
    try {
      return interrupted() ? std::nullopt : feed_.next();
    } catch (const Cancelled&) {
      if (!interrupted()) throw;
      return std::nullopt;
    }
  }

 private:
  InputFile& file_;
  TableFeed feed_;
};

RowLayout match_feed(const System& system, const RowFeed& feed, const FilterTableOptions& options) {
  const std::string source = feed.name();
  if (!options.names.empty() && options.names.size() != feed.names().size()) {
    throw InvalidArgument(fmt::format("{}: has {} columns, but {} names are given", source,
                                      feed.names().size(), options.names.size()));
  }
  RowLayout layout = match_rows(system, options.names.empty() ? feed.names() : options.names,
                                source, options.time);
  layout.time_scale = options.time_scale;
  return layout;
}

/// Advice if `time` could be a Unix stamp of 2001 to 2096 in a unit smaller than seconds.
std::optional<std::string> advice_on_unit(double time) {
  for (const auto& [unit, digits] : {std::pair("milli", 3), {"micro", 6}, {"nano", 9}}) {
    const double seconds = time / std::pow(10, digits);
    if (seconds < 1e9 || seconds > 4e9) continue;
    return fmt::format(
        "the times look like Unix stamps in {}seconds; if the system counts seconds, add "
        "--time-scale 1e-{}",
        unit, digits);
  }
  return std::nullopt;
}

class TableRun {
 public:
  TableRun(Context& context, const System& system, std::unique_ptr<Filter> filter, RowFeed& feed,
           EstimateSink& sink, const FilterTableOptions& options)
      : context_(context),
        system_(system),
        sink_(sink),
        smooths_(options.smooth),
        feed_(feed),
        stream_(system, std::move(filter), match_feed(system, feed, options), options.replay),
        output_(system, stream_.layout(), options, sink),
        truth_(system.dimension()) {}

  FilterSummary run() {
    select_columns();
    if (smooths_) {
      stream_.observe([this](const RowResult& result) { keep(result); });
    }
    double done = 0;
    while (const std::optional<Eigen::MatrixXd> chunk = feed_.next()) {
      pass_notes(feed_.take_notes());
      take_chunk(*chunk, done, feed_.fraction());
      done = feed_.fraction();
    }
    pass_notes(feed_.take_notes());
    FilterSummary summary = stream_.summary();
    if (summary.steps == 0) throw InvalidArgument(feed_.name() + ": no row has a time");
    if (smooths_) summary.accuracy = write_smoothed();
    return summary;
  }

 private:
  void pass_notes(const std::vector<std::string>& notes) {
    for (const std::string& note : notes) sink_.note(note);
  }

  void select_columns() {
    const RowLayout& layout = stream_.layout();
    pass_notes(layout.notes);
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

  /// The chunk covers the file from one fraction to another.
  void take_chunk(const Eigen::MatrixXd& chunk, double from, double to) {
    // A slow filter must not hold its estimates back, nor a fast one look at the clock too often.
    constexpr double pause_seconds = 0.05;
    Eigen::Index stride = 1;
    const Stopwatch stopwatch;
    double flushed = 0;
    std::vector<double> row(chunk.cols());
    for (Eigen::Index i = 0, next_look = 0; i < chunk.rows(); ++i) {
      for (Eigen::Index j = 0; j < chunk.cols(); ++j) row[j] = chunk(i, j);
      take_row(row);
      if (i < next_look) continue;
      const double seconds = stopwatch.seconds();
      stride = seconds < 1e-5 * static_cast<double>(i) ? std::min<Eigen::Index>(2 * stride, 64) : 1;
      next_look = i + stride;
      if (seconds < flushed + pause_seconds) continue;
      if (feed_.interrupted()) break;
      flushed = seconds;
      output_.flush();
      context_.report("filtering", from + (to - from) * static_cast<double>(i) /
                                              static_cast<double>(chunk.rows()));
    }
    output_.flush();
  }

  void take_row(const std::vector<double>& row) {
    ++records_;
    const RowLayout& layout = stream_.layout();
    const auto is_empty = [](double cell) { return std::isnan(cell); };
    if (layout.time >= 0 && std::ranges::all_of(row, is_empty)) return;
    if (layout.time >= 0 && layout.time_scale == 1 && std::isinf(stream_.time())) {
      if (const auto advice = advice_on_unit(row[layout.time])) {
        sink_.note(fmt::format("{}: {}", feed_.name(), *advice));
      }
    }
    const RowResult& result = push(row);
    // One time far in the future makes all others late, and a pipe's summary may be hours away.
    if (result.arrival == Arrival::too_late && feed_.is_live() && !std::exchange(lost_, true)) {
      sink_.note(
          fmt::format("{}: row {} is the first to be left out as too late: it is for time {}, "
                      "after a row for {}",
                      feed_.name(), records_, result.time, stream_.time()));
    }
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

  const RowResult& push(const std::vector<double>& row) {
    try {
      return stream_.push(row);
    } catch (const InvalidArgument& error) {
      output_.flush();
      throw InvalidArgument(fmt::format("{}: row {}: {}", feed_.name(), records_, error.what()));
    }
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
    output_.flush();
    return errors.summary();
  }

  Context& context_;
  const System& system_;
  EstimateSink& sink_;
  bool smooths_;
  RowFeed& feed_;
  FilterStream stream_;
  EstimateRows output_;
  std::int64_t records_ = 0;
  /// Whether a row has come too late.
  bool lost_ = false;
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
  FileFeed feed(context, system, table, options.format);
  return TableRun(context, system, std::move(filter), feed, sink, options).run();
}

FilterSummary filter_table(Context& context, const System& system, RowFeed& table,
                           EstimateSink& sink, const FilterTableOptions& options) {
  return TableRun(context, system, filter_for(context, system, sink, options), table, sink, options)
      .run();
}

}  // namespace credent
