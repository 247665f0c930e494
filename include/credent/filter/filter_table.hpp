#pragma once

#include <Eigen/Core>
#include <optional>
#include <string>
#include <vector>

#include "credent/filter/filter.hpp"
#include "credent/filter/filter_summary.hpp"
#include "credent/filter/replay.hpp"
#include "credent/io/table_feed.hpp"

namespace credent {

struct FilterTableOptions {
  FilterOptions filter;
  ReplayOptions replay;
  TextFormat format;
  /// Names for all the table's columns, in place of its own.
  std::vector<std::string> names;
  /// The time column, in place of the system's.
  std::string time;
  /// What 1 in that column is in the system's unit of time, such as 1e-9 for nanoseconds.
  double time_scale = 1;
  /// Gives each row the estimate from all rows. They are then held in memory until the table ends.
  bool smooth = false;
  /// Adds the covariance of each pair of states.
  bool covariances = false;
};

/// Takes a table of estimates. Its columns are the time, each state's mean under its own name,
/// STATE_deviation, A_B_covariance, true_STATE where the input has it, and from the row's
/// `RowResult` log_likelihood, gated, unexplained, ignored and late.
class EstimateSink {
 public:
  virtual ~EstimateSink() = default;
  /// Called once, before the rows.
  virtual void start(const std::vector<std::string>& columns) = 0;
  /// For a column that holds positions in a list of words: adds the next, before a row has it.
  virtual void label(int /*column*/, const std::string& /*word*/) {}
  virtual void append(const Eigen::MatrixXd& rows) = 0;
  /// What the user should know of how the table is read.
  virtual void note(const std::string& message) = 0;
};

/// The method that `filter_table` runs, which is never `automatic`.
[[nodiscard]] FilterMethod method_of(const System& system, const FilterTableOptions& options);

/// Runs a `FilterStream` over a table, and gives `sink` one row for each of its rows before it
/// waits for more. A late row gets the belief at the latest time. Throws InvalidArgument with the
/// place and cause for a table that is broken or does not suit `system`. After
/// `InputFile::interrupt` it ends early, with the summary of the rows so far.
[[nodiscard]] FilterSummary filter_table(Context& context, const System& system, InputFile& table,
                                         EstimateSink& sink,
                                         const FilterTableOptions& options = {});

/// A table that is no file, such as one in memory. Members are those of `TableFeed` and
/// `InputFile`.
class RowFeed {
 public:
  virtual ~RowFeed() = default;
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual const std::vector<std::string>& names() const = 0;
  virtual void select(FeedSelection selection) = 0;
  [[nodiscard]] virtual std::optional<Eigen::MatrixXd> next() = 0;
  [[nodiscard]] virtual double fraction() const = 0;
  [[nodiscard]] virtual std::vector<std::string> take_notes() { return {}; }
  [[nodiscard]] virtual bool interrupted() const { return false; }
  /// Whether it may never end, like a pipe.
  [[nodiscard]] virtual bool is_live() const { return false; }
};

/// The same for such a table. `options.format` is not read.
[[nodiscard]] FilterSummary filter_table(Context& context, const System& system, RowFeed& table,
                                         EstimateSink& sink,
                                         const FilterTableOptions& options = {});

}  // namespace credent
