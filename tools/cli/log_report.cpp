#include "tools/cli/log_report.hpp"

#include <fmt/core.h>

#include "credent/io/input_file.hpp"
#include "tools/cli/terminal.hpp"

namespace credent::cli {

void DamageNotes::add(const LogRecord& record) {
  if (record.kind != LogRecord::Kind::damaged || count_ == 5) return;
  ++count_;
  session_.note(record.problem + "; it is left out");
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
