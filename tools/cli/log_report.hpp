#pragma once

#include "credent/localize/laser_log.hpp"
#include "tools/cli/session.hpp"

namespace credent::cli {

/// Tells what is wrong with the first few damaged lines of a log.
class DamageNotes {
 public:
  explicit DamageNotes(Session& session) : session_(session) {}

  void add(const LogRecord& record);

 private:
  Session& session_;
  int count_ = 0;
};

/// Adds the counts of a log that has been read.
void report_log(Session& session, const LogReader& log, Report& report);

}  // namespace credent::cli
