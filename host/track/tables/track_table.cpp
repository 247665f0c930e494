#include "credent/track/track_table.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "credent/core/error.hpp"
#include "host/filter/feed_run.hpp"
#include "host/track/tables/table_tracker.hpp"

namespace credent {
namespace {

class TrackTableRun {
 public:
  TrackTableRun(Context& context, RowFeed& table, EstimateSink& sink,
                const TrackTableOptions& options)
      : context_(context),
        table_(table),
        sink_(sink),
        options_(options),
        columns_(table, options.layout, /*ids=*/false),
        output_(context, table, sink) {
    summary_.objects = {columns_.boxes(), columns_.time_name(), columns_.coordinate_names()};
    for (const int position : columns_.coordinates()) columns_.pick({position});
    if (const std::optional<int> position = columns_.score()) score_ = columns_.pick({*position});
    if (options.min_score && score_ < 0) {
      throw InvalidArgument(table.name() + ": has no scores for min_score to judge");
    }
    const tracking::TableTrackerParts parts{context, columns_, score_, sink, summary_};
    tracker_ = columns_.boxes() ? box_table_tracker(parts, options.boxes)
                                : point_table_tracker(parts, options.points);
  }

  TrackTableSummary run() {
    const auto take = [&](const tracking::ScanRows& scan, double fraction) {
      if (!table_.is_live()) context_.report("tracking", fraction);
      fill_gap(scan.time);
      step(scan.time, usable_rows(scan));
    };
    try {
      read_scans(
          table_, columns_, 1 + static_cast<int>(columns_.coordinates().size()),
          {take, [&](const std::string& note) { sink_.note(note); }, [&] { output_.flush(); }});
    } catch (const InvalidArgument&) {
      if (table_.is_live()) output_.flush();
      throw;
    }
    output_.flush();
    summary_.tracker = tracker_->tracker().summary();
    tracker_->finish();
    return std::move(summary_);
  }

 private:
  Eigen::MatrixXd usable_rows(const tracking::ScanRows& scan) {
    std::vector<int> rows;
    for (int i = 0; i < scan.cells.rows(); ++i) {
      const auto row = scan.cells.row(i);
      const bool is_flat = columns_.boxes() && (row[3] <= 0 || row[4] <= 0);
      if (is_flat && !std::exchange(noted_flat_, true)) {
        output_.note(fmt::format("boxes without an area are left out, the first in row {}",
                                 scan.numbers[i]));
      }
      if (is_flat || (options_.min_score && row[score_] < *options_.min_score)) continue;
      rows.push_back(i);
    }
    summary_.left_out += scan.cells.rows() - std::ssize(rows);
    return scan.cells(rows, Eigen::all);
  }

  /// Takes the empty scans before `time`, as long as a track is left that they could change.
  void fill_gap(double time) {
    constexpr int most_scans = 10'000;
    const std::optional<double> period = tracker_->period();
    const std::optional<double> last = std::exchange(last_time_, time);
    if (!period || !last) return;
    const Eigen::MatrixXd none(0, columns_.selection().columns.size());
    for (int k = 1; k <= most_scans && *last + (k + 0.5) * *period < time; ++k) {
      const Tracker& tracker = tracker_->tracker();
      if (tracker.tracks().empty() && tracker.tentative().empty()) break;
      step(*last + k * *period, none);
    }
  }

  void step(double time, const Eigen::MatrixXd& cells) {
    const Eigen::MatrixXd rows = tracker_->step(time, cells);
    if (rows.rows() == 0) return;
    if (summary_.rows == 0) output_.set_width(rows.cols());
    summary_.rows += rows.rows();
    ObjectFrame frame{time};
    for (const auto& row : rows.rowwise()) {
      Eigen::RowVectorXd::Map(output_.add_row(), row.size()) = row;
      count(frame.ids.emplace_back(static_cast<std::int64_t>(row[1])));
    }
    if (!options_.keep) return;
    frame.values = rows.middleCols(2, std::ssize(columns_.coordinates()));
    summary_.objects.frames.push_back(std::move(frame));
  }

  /// Ids count up from 1, so this takes a bit for each.
  void count(std::int64_t id) {
    if (id >= std::ssize(reported_)) reported_.resize(2 * id + 1);
    summary_.tracks += !reported_[id];
    reported_[id] = true;
  }

  Context& context_;
  RowFeed& table_;
  EstimateSink& sink_;
  const TrackTableOptions& options_;
  tracking::ColumnPicker columns_;
  FeedRun output_;
  TrackTableSummary summary_;
  int score_ = -1;
  std::unique_ptr<tracking::TableTracker> tracker_;
  std::optional<double> last_time_;
  std::vector<bool> reported_;
  bool noted_flat_ = false;
};

}  // namespace

TrackTableSummary track_table(Context& context, RowFeed& table, EstimateSink& sink,
                              const TrackTableOptions& options) {
  return TrackTableRun(context, table, sink, options).run();
}

TrackTableSummary track_table(Context& context, InputFile& table, EstimateSink& sink,
                              const TrackTableOptions& options) {
  FileFeed feed(context, table, options.layout.text, tracking::expected_names(options.layout));
  return track_table(context, feed, sink, options);
}

}  // namespace credent
