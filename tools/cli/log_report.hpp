#pragma once

#include "credent/localize/laser_log.hpp"
#include "tools/cli/session.hpp"

namespace credent::cli {

/// Notes what is wrong with a damaged line that `log` has just given, if it is among the first.
void note_damage(Session& session, const LogReader& log, const LogRecord& record);

/// Adds the counts of a log that has been read.
void report_log(Session& session, const LogReader& log, Report& report);

}  // namespace credent::cli
