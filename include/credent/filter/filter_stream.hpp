#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "credent/filter/filter.hpp"
#include "credent/filter/filter_summary.hpp"
#include "credent/filter/replay.hpp"

namespace credent {

/// Where a row holds what a system reads: positions in the row, or -1 for what it lacks.
struct RowLayout {
  /// The row's cells, as positions among the columns that the layout was made from.
  std::vector<int> columns;
  int time = -1;
  /// What 1 in the time column is in the system's unit of time, which the horizon has too.
  double time_scale = 1;
  /// In the order of the system's lists.
  std::vector<int> inputs;
  std::vector<int> landmarks;
  std::vector<std::vector<int>> measured;
  std::vector<int> truth;
  /// What the user should know of the match.
  std::vector<std::string> notes;
};

/// Matches a table's columns with those of `system`, by name in any letter case. A row then holds
/// the columns that matched, in the table's order. `time` replaces the system's time column. Throws
/// InvalidArgument, starting with `source`, if no measured column is there, or if a control or
/// something else that a sensor reads is not.
[[nodiscard]] RowLayout match_rows(const System& system, std::span<const std::string> columns,
                                   const std::string& source = "the table",
                                   const std::string& time = {});

/// What became of one row.
struct RowResult {
  /// Counted from 0 in the order of arrival.
  std::int64_t row = 0;
  double time = 0;
  Arrival arrival = Arrival::in_order;
  /// How often the transition was applied up to this row.
  std::int64_t predictions = 0;
  /// Of its readings.
  double log_likelihood = 0;
  /// Its readings that were left out. `ignored` ones lack an input or a known landmark.
  int gated = 0;
  int unexplained = 0;
  int ignored = 0;
};

/// Runs a filter on rows as they come, in bounded memory. A row moves the belief to its time under
/// the controls that held, sets the controls that it gives, and updates with each sensor that it
/// has a reading of. After a late row, belief and summary are those of the rows in order of time.
class FilterStream {
 public:
  /// `filter` is one for `system`. Throws InvalidArgument for a time scale or an option out of
  /// range.
  FilterStream(const System& system, std::unique_ptr<Filter> filter, RowLayout layout,
               const ReplayOptions& replay = {});
  ~FilterStream();

  /// What stands in a row for an id of `System::landmarks()[set]`: its position there, or -1 for
  /// an unknown one, which the summary then names.
  [[nodiscard]] double landmark(int set, std::string_view id);

  /// `row` follows the layout, with NaN for an empty cell. The result is valid until the next
  /// call. Throws InvalidArgument, and leaves the row out, for a wrong size, an infinite cell, or a
  /// time that is missing or that the transition cannot reach.
  const RowResult& push(std::span<const double> row);

  /// Also tells `observer` of every row that is taken, and again whenever it is replayed.
  void observe(std::function<void(const RowResult&)> observer);

  /// The belief at `time`, the latest of the rows.
  [[nodiscard]] Filter& filter();
  [[nodiscard]] double time() const;
  [[nodiscard]] const RowLayout& layout() const;
  [[nodiscard]] FilterSummary summary() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace credent
