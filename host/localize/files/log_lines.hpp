#pragma once

// The lines of the two log formats. Parsers throw InvalidArgument, without a place, for a line that
// is damaged, and can go on with the next.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>
#include <vector>

#include "credent/localize/laser_log.hpp"

namespace credent::log_lines {

inline constexpr std::size_t max_line_bytes = 4 << 20;
inline constexpr std::size_t max_beams = 1 << 16;

/// Throws unless the numbers are finite and, in metres or radians, within 1e9.
[[nodiscard]] Pose checked_pose(double x, double y, double heading);

[[nodiscard]] LogRecord parse_json(std::string_view line);

/// A CARMEN logger writes one sweep up to three times. The scans are taken from one kind of line:
/// FLASER, or else ROBOTLASER1, or else RAWLASER1 with ODOM. The first few are held back until it
/// is clear which kinds there are.
class Carmen {
 public:
  /// Appends the records that are ready. `ended` is whether the line has its line break.
  void parse(std::string_view line, std::int64_t number, bool ended, std::deque<LogRecord>& ready);
  /// Appends those still held back.
  void finish(std::deque<LogRecord>& ready);

 private:
  enum class Source { undecided, front, robot, raw };
  class Words;

  void read_parameter(Words& words);
  [[nodiscard]] LogRecord read_front(Words& words) const;
  [[nodiscard]] LogRecord read_configured(Words& words, Source source);
  [[nodiscard]] LogRecord read_odometry(Words& words) const;
  void guess_angles(Scan& scan) const;
  void offer(Source source, LogRecord record, std::deque<LogRecord>& ready);

  Source source_ = Source::undecided;
  std::vector<LogRecord> held_robot_;
  std::vector<LogRecord> held_raw_;
  int held_raw_scans_ = 0;
  /// The logger's stamp of the latest scan that has one.
  double last_time_ = 0;
  /// The latest scan that stated its own angles.
  Scan configured_;

  double offset_ = 0;
  double side_offset_ = 0;
  double angular_offset_ = 0;
  /// A SICK laser reports no return as 81.8 m or more.
  double range_max_ = 80;
  std::optional<double> field_of_view_;
  std::optional<double> angle_step_;
};

}  // namespace credent::log_lines
