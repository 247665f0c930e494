#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "host/track/tables/attribute_columns.hpp"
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
        options_(options),
        size_(static_cast<int>(parts.columns.coordinates().size())),
        results_(point_results(parts.columns)),
        deviations_(pick_deviations(parts.columns)),
        attributes_(parts.columns, options, results_, parts.sink) {
    if (options.period && !(*options.period > 0 && std::isfinite(*options.period))) {
      throw InvalidArgument("the period must be positive");
    }
    if (!(options.report_existence >= 0 && options.report_existence <= 1)) {
      throw InvalidArgument("report_existence must be from 0 to 1");
    }
    // Bad options are refused before any row is waited for.
    static_cast<void>(make_tracker(options.noise.value_or(1)));
    const std::string& time = parts.columns.time_name();
    if (!options.period && find_column({&time, 1}, "frame", "")) options_.period = 1;
    for (const TrackAttribute& own : attributes_.attributes()) {
      parts.summary.attributes.push_back(own.name);
    }
    parts.sink.start(results_);
    note_unused();
  }

  [[nodiscard]] std::optional<double> period() const override { return options_.period; }
  [[nodiscard]] const Tracker* tracker() const override { return tracker_.get(); }

  Eigen::MatrixXd step(double time, const Eigen::MatrixXd& cells) override {
    if (!tracker_ && cells.rows() == 0) return {0, std::ssize(results_)};
    if (!tracker_) start(cells);
    Detections detections{.positions = cells.middleCols(1, size_),
                          .covariances = covariances(cells),
                          .attributes = attributes_.read(cells)};
    if (parts_.score >= 0) detections.scores = cells.col(parts_.score);
    const std::vector<Track>& tracks = tracker_->step(time, detections);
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

  [[nodiscard]] std::unique_ptr<Tracker> make_tracker(double noise) const {
    TrackModel model = constant_velocity_model(size_, noise, options_.acceleration.value_or(noise),
                                               options_.speed.value_or(10 * noise));
    model.attributes = attributes_.attributes();
    return std::make_unique<Tracker>(parts_.context, std::move(model), options_.tracker);
  }

  void start(const Eigen::MatrixXd& cells) {
    std::vector<double> given;
    for (const int place : deviations_) {
      for (Eigen::Index i = 0; place >= 0 && i < cells.rows(); ++i) {
        if (cells(i, place) > 0) given.push_back(cells(i, place));
      }
    }
    std::ranges::sort(given);
    noise_ = options_.noise.value_or(given.empty() ? 1 : given[given.size() / 2]);
    if (!options_.noise && given.empty()) {
      note("a detection is taken to be off by about 1 in each coordinate; --noise sets that");
    }
    parts_.summary.noise = noise_;
    tracker_ = make_tracker(noise_);
  }

  [[nodiscard]] Eigen::MatrixXd covariances(const Eigen::MatrixXd& cells) const {
    if (std::ranges::max(deviations_) < 0) return {};
    Eigen::MatrixXd blocks = Eigen::MatrixXd::Zero(size_, size_ * cells.rows());
    for (Eigen::Index i = 0; i < cells.rows(); ++i) {
      for (int k = 0; k < size_; ++k) {
        const double own = deviations_[k] < 0 ? NAN : cells(i, deviations_[k]);
        if (own <= 0) throw InvalidArgument(fmt::format("the deviation {} is not positive", own));
        blocks(k, i * size_ + k) = std::isnan(own) ? noise_ * noise_ : own * own;
      }
    }
    return blocks;
  }

  TableTrackerParts parts_;
  PointTrackOptions options_;
  int size_;
  std::vector<std::string> results_;
  std::vector<int> deviations_;
  AttributeColumns attributes_;
  double noise_ = 1;
  std::unique_ptr<Tracker> tracker_;
};

}  // namespace

std::unique_ptr<TableTracker> point_table_tracker(const TableTrackerParts& parts,
                                                  const PointTrackOptions& options) {
  return std::make_unique<PointRows>(parts, options);
}

}  // namespace credent::tracking
