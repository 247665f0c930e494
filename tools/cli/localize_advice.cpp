#include "tools/cli/localize_advice.hpp"

#include <cmath>

namespace credent::cli {

void LocalizeAdvice::add(const LogRecord& record, const Localization& estimate) {
  if (record.kind == LogRecord::Kind::odometry) odometry_time_ = record.time;
  if (record.kind != LogRecord::Kind::scan) return;
  if (!record.pose && odometry_time_ && std::abs(record.time - *odometry_time_) > 2) {
    ++far_from_odometry_;
  }
  if (estimate.lost && estimate.modes > 1 && estimate.fit > 0.8) ++ambiguous_;
}

void LocalizeAdvice::give(Session& session, const LocalizerCounts& counts,
                          const LogRunSummary& run) const {
  const auto mostly = [&](std::int64_t scans) { return 2 * scans > counts.scans; };
  if (mostly(counts.empty_scans)) {
    session.note(
        "most scans have no return within the map's size, so the odometry alone carries the pose; "
        "check that ranges and their limits are in metres");
  } else if (mostly(counts.lost_scans)) {
    session.note(
        2 * ambiguous_ > counts.lost_scans
            ? "the robot was lost at most scans, as several places fit them; give --start"
            : "the robot was lost at most scans; check the map, the laser's mount and angles");
  }
  if (run.odometry == 0) session.note("the log has no odometry, so the robot is taken to stand");
  if (mostly(far_from_odometry_)) {
    session.note(
        "most scans are stamped over 2 s from the odometry before them; both need seconds of one "
        "clock, and their lines in the order of time");
  }
}

}  // namespace credent::cli
