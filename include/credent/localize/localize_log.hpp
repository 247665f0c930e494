#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>

#include "credent/localize/laser_log.hpp"
#include "credent/localize/localizer.hpp"

namespace credent {

struct LogRunOptions {
  /// Ranges of this length or more are no returns, whatever limit a scan states.
  double max_range = std::numeric_limits<double>::infinity();
};

struct LogRunSummary {
  /// Readings of the odometry, on their own or with a scan.
  std::int64_t odometry = 0;
  std::int64_t resets = 0;
  /// Resets and scans that the localizer did not take, such as a pose outside the map.
  std::int64_t refused = 0;
  /// Of the updates, in seconds. The percentiles are up to 0.5% too high.
  double median_latency = 0;
  double p99_latency = 0;
  double worst_latency = 0;
};

/// Gets each record once the localizer has taken it in. One that was refused comes as damaged.
using LogListener = std::function<void(const LogRecord&)>;

/// Feeds a whole log to a localizer, in file order and in constant memory. In a file, a scan
/// without a pose of its own waits for the odometry that follows its stamp. On a pipe nothing
/// waits.
LogRunSummary localize_log(Localizer& localizer, LogReader& log, const LogListener& listener,
                           const LogRunOptions& options = {});

/// "time x y z qx qy qz qw" and a line break, as in the trajectories of the TUM RGB-D benchmark.
[[nodiscard]] std::string tum_line(double time, const Pose& pose);

}  // namespace credent
