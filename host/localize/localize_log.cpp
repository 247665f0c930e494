#include "credent/localize/localize_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/io/input_file.hpp"

namespace credent {
namespace {

class LatencyHistogram {
 public:
  void add(double seconds) {
    ++bins_[static_cast<int>(std::ceil(std::log(std::max(seconds, 1e-9)) / log_ratio))];
    ++count_;
    worst_ = std::max(worst_, seconds);
  }

  /// The upper edge of the bin that this share of the values reaches.
  [[nodiscard]] double percentile(double share) const {
    double wanted = share * static_cast<double>(count_);
    for (const auto& [bin, count] : bins_) {
      wanted -= static_cast<double>(count);
      if (wanted <= 0) return std::min(worst_, std::exp(bin * log_ratio));
    }
    return worst_;
  }

  [[nodiscard]] double worst() const { return worst_; }

 private:
  static constexpr double log_ratio = 0.004;
  std::map<int, std::int64_t> bins_;
  std::int64_t count_ = 0;
  double worst_ = 0;
};

class LogRun {
 public:
  LogRun(Localizer& localizer, LogReader& log, const LogListener& listener)
      : localizer_(localizer), log_(log), listener_(listener) {}

  void take(LogRecord record) {
    if (record.kind == LogRecord::Kind::odometry && record.pose) {
      localizer_.add_odometry({record.time, *record.pose});
      latest_odometry_ = record.time;
    }
    if (record.kind != LogRecord::Kind::reset && record.pose) ++summary_.odometry;
    // A reset, and a scan with a pose, refer to the odometry so far, so they cannot wait.
    const bool urgent = log_.file().size() == 0 || record.kind == LogRecord::Kind::reset ||
                        (record.kind == LogRecord::Kind::scan && record.pose);
    waiting_.push_back(std::move(record));
    while (!waiting_.empty() && (urgent || waiting_.size() > 256 || !first_lacks_odometry())) {
      answer_first();
    }
  }

  LogRunSummary finish() {
    while (!waiting_.empty()) answer_first();
    summary_.median_latency = latencies_.percentile(0.5);
    summary_.p99_latency = latencies_.percentile(0.99);
    summary_.worst_latency = latencies_.worst();
    return summary_;
  }

 private:
  [[nodiscard]] bool first_lacks_odometry() const {
    // Odometry that is far behind has another clock, and waiting would pair the scan with its
    // future.
    const double ahead = waiting_.front().time - latest_odometry_;
    return waiting_.front().kind == LogRecord::Kind::scan && ahead > 0 &&
           (ahead < 10 || std::isinf(ahead));
  }

  void answer_first() {
    LogRecord& record = waiting_.front();
    try {
      apply(record);
    } catch (const InvalidArgument& error) {
      ++summary_.refused;
      record.kind = LogRecord::Kind::damaged;
      record.problem = fmt::format("{}:{}: {}", log_.file().name(), record.line, error.what());
    }
    listener_(record);
    waiting_.pop_front();
  }

  void apply(const LogRecord& record) {
    if (record.kind == LogRecord::Kind::scan) {
      const Localization& estimate = record.pose ? localizer_.update(*record.pose, record.scan)
                                                 : localizer_.update(record.scan);
      latencies_.add(estimate.latency_seconds);
    } else if (record.kind == LogRecord::Kind::reset) {
      record.pose ? localizer_.reset(*record.pose, record.covariance) : localizer_.reset();
      ++summary_.resets;
    }
  }

  Localizer& localizer_;
  LogReader& log_;
  const LogListener& listener_;
  std::deque<LogRecord> waiting_;
  double latest_odometry_ = -std::numeric_limits<double>::infinity();
  LatencyHistogram latencies_;
  LogRunSummary summary_;
};

}  // namespace

LogRunSummary localize_log(Localizer& localizer, LogReader& log, const LogListener& listener,
                           const LogRunOptions& options) {
  if (!(options.max_range > 0)) throw InvalidArgument("the maximum range must be positive");
  LogRun run(localizer, log, listener);
  for (LogRecord record; log.next(record);) {
    record.scan.range_max = std::min(record.scan.range_max, options.max_range);
    run.take(std::exchange(record, {}));
  }
  return run.finish();
}

std::string tum_line(double time, const Pose& pose) {
  return fmt::format("{} {:.6f} {:.6f} 0 0 0 {:.9f} {:.9f}\n", time, pose.x, pose.y,
                     std::sin(pose.heading / 2), std::cos(pose.heading / 2));
}

}  // namespace credent
