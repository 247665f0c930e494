#include "tools/cli/log_report.hpp"

#include <fmt/core.h>

#include "credent/io/input_file.hpp"
#include "tools/cli/terminal.hpp"

namespace credent::cli {

void note_damage(Session& session, const LogReader& log, const LogRecord& record) {
  if (log.counts().damaged_lines <= 5) session.note(record.problem + "; it is left out");
}

void report_log(Session& session, const LogReader& log, Report& report) {
  const LogCounts& counts = log.counts();
  if (counts.cut_short) {
    session.note(log.file().name() +
                 ": the compressed data is cut short; what came before is used");
  }
  report.fields["scans"] = counts.scans;
  report.fields["empty_scans"] = counts.empty_scans;
  report.fields["backward_stamps"] = counts.backward_stamps;
  report.fields["damaged_lines"] = counts.damaged_lines;
  report.fields["cut_short"] = counts.cut_short;
  report.text += fmt::format(
      "Read {}: {} without a return, {} stamped backwards, {}.\n", count_of(counts.scans, "scan"),
      counts.empty_scans, counts.backward_stamps, count_of(counts.damaged_lines, "damaged line"));
}

}  // namespace credent::cli
