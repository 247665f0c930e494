#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/track/tables/scans.hpp"

namespace credent::tracking {

/// A tracker between the rows of two tables. It picks its columns when it is made, and starts the
/// sink. Its own rows begin with the time, the id and the coordinates.
class TableTracker {
 public:
  virtual ~TableTracker() = default;
  /// The time between scans, if the table may skip empty ones.
  [[nodiscard]] virtual std::optional<double> period() const = 0;
  /// Takes rows of the picked columns, which begin with the time and the coordinates.
  [[nodiscard]] virtual Eigen::MatrixXd step(double time, const Eigen::MatrixXd& cells) = 0;
  /// Valid until the next step.
  [[nodiscard]] virtual const Tracker& tracker() const = 0;
  /// Follows the last step.
  virtual void finish() {}
};

/// `score` is its place among the picked columns, or −1. All references must outlive the result.
struct TableTrackerParts {
  Context& context;
  ColumnPicker& columns;
  int score;
  EstimateSink& sink;
  TrackTableSummary& summary;
};

[[nodiscard]] std::unique_ptr<TableTracker> box_table_tracker(const TableTrackerParts& parts,
                                                              const BoxTrackerOptions& options);
[[nodiscard]] std::unique_ptr<TableTracker> point_table_tracker(const TableTrackerParts& parts,
                                                                const PointTrackOptions& options);

}  // namespace credent::tracking
