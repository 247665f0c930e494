#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "host/track/tables/attribute_columns.hpp"
#include "host/track/tables/point_tracker.hpp"
#include "host/track/tables/table_tracker.hpp"

namespace credent::tracking {
namespace {

std::vector<std::string> point_results(const ColumnPicker& columns) {
  std::vector<std::string> names{columns.time_name(), "id"};
  for (const char* ending : {"", "_velocity", "_deviation"}) {
    for (const std::string& name : columns.coordinate_names()) names.push_back(name + ending);
  }
  names.insert(names.end(), {"existence", "detected"});
  return names;
}

/// Each coordinate's place among the picked columns, or −1.
std::vector<int> pick_deviations(ColumnPicker& columns) {
  std::vector<int> places;
  const std::optional<int> common = columns.find({"deviation"});
  const int common_place = common ? columns.pick({*common}) : -1;
  for (const int coordinate : columns.coordinates()) {
    const std::optional<int> own = columns.find({columns.names()[coordinate] + "_deviation"});
    places.push_back(own ? columns.pick({*own}) : common_place);
  }
  return places;
}

class PointRows final : public TableTracker {
 public:
  PointRows(const TableTrackerParts& parts, const PointTrackOptions& options)
      : parts_(parts),
        options_(checked(options, parts.columns.time_name())),
        size_(static_cast<int>(parts.columns.coordinates().size())),
        results_(point_results(parts.columns)),
        deviations_(pick_deviations(parts.columns)),
        attributes_(parts.columns, options, results_, parts.sink),
        tracker_(parts.context, options_, size_, attributes_.attributes()) {
    for (const TrackAttribute& own : attributes_.attributes()) {
      parts.summary.attributes.push_back(own.name);
    }
    parts.sink.start(results_);
    note_unused();
  }

  [[nodiscard]] std::optional<double> period() const override {
    if (!options_.period) return {};
    return *options_.period / options_.time_scale;
  }
  [[nodiscard]] const Tracker& tracker() const override { return tracker_.tracker(); }

  void finish() override {
    // The tracker may have started over.
    parts_.summary.tracker.scans = scans_;
    parts_.summary.tracker.detections = detections_;
    parts_.summary.noise = tracker_.noise();
    if (options_.noise || std::ranges::max(deviations_) >= 0) return;
    if (tracker_.noise()) {
      note(
          fmt::format("a detection seems to be off by about {:.3g} in each coordinate; --noise "
                      "sets that",
                      *tracker_.noise()));
    } else if (detections_ > 0) {
      note("the detections do not show their noise, so it is taken to be 1; --noise sets it");
    }
  }

  Eigen::MatrixXd step(double time, const Eigen::MatrixXd& cells) override {
    if (scans_ == 0 && cells.rows() == 0) return {0, std::ssize(results_)};
    ++scans_;
    detections_ += cells.rows();
    Detections detections{.positions = cells.middleCols(1, size_),
                          .attributes = attributes_.read(cells)};
    if (parts_.score >= 0) detections.scores = cells.col(parts_.score);
    const std::vector<Track>& tracks =
        tracker_.step(time * options_.time_scale, std::move(detections), deviations(cells));
    const auto is_reported = [&](const Track& track) {
      return track.existence >= options_.report_existence;
    };
    Eigen::MatrixXd rows(std::ranges::count_if(tracks, is_reported), results_.size());
    Eigen::Index row = 0;
    for (const Track& track : tracks) {
      if (!is_reported(track)) continue;
      rows.row(row).head(4 + 3 * size_) << time, static_cast<double>(track.id),
          track.estimate.mean.transpose(),
          track.estimate.covariance.diagonal().head(size_).cwiseSqrt().transpose(), track.existence,
          track.detection >= 0 ? 1 : 0;
      attributes_.write(track, rows, row++);
    }
    return rows;
  }

 private:
  void note(const std::string& message) const {
    parts_.sink.note(fmt::format("{}: {}", parts_.columns.source(), message));
  }

  void note_unused() const {
    std::vector<std::string> unused;
    for (int j = 0; j < std::ssize(parts_.columns.names()); ++j) {
      if (!parts_.columns.is_picked(j)) unused.push_back(parts_.columns.names()[j]);
    }
    if (unused.empty() || !options_.attributes) return;
    note(fmt::format("not used: {}; --numbers, --labels and --histograms name attributes",
                     list_names(unused)));
  }

  [[nodiscard]] static PointTrackOptions checked(PointTrackOptions options,
                                                 const std::string& time) {
    if (options.period && !(*options.period > 0 && std::isfinite(*options.period))) {
      throw InvalidArgument("the period must be positive");
    }
    if (!(options.time_scale > 0 && std::isfinite(options.time_scale))) {
      throw InvalidArgument("time_scale must be positive and finite");
    }
    if (!(options.report_existence >= 0 && options.report_existence <= 1)) {
      throw InvalidArgument("report_existence must be from 0 to 1");
    }
    if (!options.period && find_column({&time, 1}, "frame", ""))
      options.period = options.time_scale;
    return options;
  }

  [[nodiscard]] Eigen::MatrixXd deviations(const Eigen::MatrixXd& cells) const {
    if (std::ranges::max(deviations_) < 0) return {};
    Eigen::MatrixXd own = Eigen::MatrixXd::Constant(cells.rows(), size_, NAN);
    for (int k = 0; k < size_; ++k) {
      if (deviations_[k] >= 0) own.col(k) = cells.col(deviations_[k]);
    }
    return own;
  }

  TableTrackerParts parts_;
  PointTrackOptions options_;
  int size_;
  std::vector<std::string> results_;
  std::vector<int> deviations_;
  AttributeColumns attributes_;
  PointTracker tracker_;
  std::int64_t scans_ = 0;
  std::int64_t detections_ = 0;
};

}  // namespace

std::unique_ptr<TableTracker> point_table_tracker(const TableTrackerParts& parts,
                                                  const PointTrackOptions& options) {
  return std::make_unique<PointRows>(parts, options);
}

}  // namespace credent::tracking
