#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "credent/localize/scan.hpp"

namespace credent {

class InputFile;

/// One thing that a robot's log tells.
struct LogRecord {
  enum class Kind { odometry, scan, reset, damaged };

  Kind kind = Kind::scan;
  /// Where it stands in the log, from 1.
  std::int64_t line = 0;
  double time = 0;
  /// The odometry's pose, which a scan has if its line gives one. In a log with corrected poses it
  /// is the place in the map. For a reset it is the new place, or nothing for "anywhere".
  std::optional<Pose> pose;
  /// Of a reset's x, y and heading, if given.
  std::optional<Eigen::Matrix3d> covariance;
  Scan scan;
  /// Where a damaged line is and what is wrong with it.
  std::string problem;
};

/// What a log held, and what was odd about it.
struct LogCounts {
  std::int64_t scans = 0;
  /// Scans without a single return. They are passed on.
  std::int64_t empty_scans = 0;
  /// Scans stamped earlier than the one before. They are passed on, in file order.
  std::int64_t backward_stamps = 0;
  /// Lines that are cut off or garbled.
  std::int64_t damaged_lines = 0;
  /// Whether compressed data ended early. All before the cut is passed on.
  bool cut_short = false;
};

/// Reads a CARMEN log or JSON Lines, plain, gzip or bzip2, from a file, a pipe or standard input
/// ("-"). docs/formats.md describes both formats. The poses of a CARMEN log are the laser's.
class LogReader {
 public:
  /// Throws InvalidArgument if `path` cannot be opened.
  explicit LogReader(const std::string& path);
  LogReader(const LogReader&) = delete;
  LogReader& operator=(const LogReader&) = delete;
  ~LogReader();

  /// Fills `record` as soon as its line has arrived. Returns false at the end, or throws
  /// InvalidArgument if there was no scan at all.
  bool next(LogRecord& record);

  /// Interrupting it ends the log after the last whole line.
  [[nodiscard]] InputFile& file();
  [[nodiscard]] const InputFile& file() const;
  [[nodiscard]] const LogCounts& counts() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The scans of a whole log, in file order.
[[nodiscard]] std::vector<LogRecord> read_scans(const std::string& path);

}  // namespace credent
