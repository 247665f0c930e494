#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "host/track/tables/columns.hpp"

namespace credent::tracking {

/// The rows of one time. One that has nothing but the time is not among them.
struct ScanRows {
  double time = 0;
  /// The picked columns.
  Eigen::MatrixXd cells;
  /// Each row's number in the table, from 1.
  std::vector<std::int64_t> numbers;
};

struct ScanListener {
  /// Gets the scans by ascending time, and the share of the table that is done. InvalidArgument
  /// gets the table's name and the time.
  std::function<void(const ScanRows&, double fraction)> take;
  std::function<void(const std::string&)> note;
  /// Called before waiting for more rows of a live table. Without it, that is read whole too.
  std::function<void()> pause;
};

/// Reads what `columns` has picked, whose first `needed` must be in every row. Throws
/// InvalidArgument for a row without them, a frame that is no whole number, and a live table's row
/// for a scan that is over.
void read_scans(RowFeed& feed, const ColumnPicker& columns, int needed,
                const ScanListener& listener);

}  // namespace credent::tracking
