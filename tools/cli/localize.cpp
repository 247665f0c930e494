#include <fmt/core.h>

#include <filesystem>
#include <optional>

#include "credent/core/error.hpp"
#include "credent/io/input_file.hpp"
#include "credent/localize/map_file.hpp"
#include "tools/cli/inputs.hpp"
#include "tools/cli/localize_advice.hpp"
#include "tools/cli/localize_arguments.hpp"
#include "tools/cli/localize_output.hpp"
#include "tools/cli/log_report.hpp"
#include "tools/cli/signals.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/common/job_sizes.hpp"

namespace credent::cli {
namespace {

void report_run(const Localizer& localizer, const LogRunSummary& run, Report& report) {
  const LocalizerCounts& counts = localizer.counts();
  const Localization& last = localizer.estimate();
  report.fields.update(
      {{"no_returns", counts.no_returns},
       {"particles_off_map", counts.particles_off_map},
       {"bad_odometry", counts.bad_odometry},
       {"resets", run.resets},
       {"refused", run.refused},
       {"lost_scans", counts.lost_scans},
       {"searches", counts.searches},
       {"recoveries", counts.recoveries},
       {"latency_seconds",
        {{"median", run.median_latency}, {"p99", run.p99_latency}, {"worst", run.worst_latency}}},
       {"last", estimate_fields(last)}});
  report.text += fmt::format(
      "{} without a return; {} off the map; {}{}{}.\n"
      "Lost at {}; searched at {}, and moved elsewhere at {}.\n"
      "Latency: median {:.3g} ms, 99th percentile {:.3g} ms, worst {:.3g} ms.\n"
      "Last pose: x {:.3f} m, y {:.3f} m, heading {:.3f} rad{}.\n",
      count_of(counts.no_returns, "beam"), count_of(counts.particles_off_map, "particle"),
      count_of(run.resets, "reset"),
      run.refused > 0 ? fmt::format("; {} refused", count_of(run.refused, "line")) : "",
      counts.bad_odometry > 0
          ? fmt::format("; {} of the odometry left out", count_of(counts.bad_odometry, "step"))
          : "",
      count_of(counts.lost_scans, "scan"), counts.searches, counts.recoveries,
      1e3 * run.median_latency, 1e3 * run.p99_latency, 1e3 * run.worst_latency, last.pose.x,
      last.pose.y, last.pose.heading, last.lost ? ", lost" : "");
}

class LocalizeCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("MAP", map_path_, "The YAML file of a ROS map");
    arguments.file("LOG", log_path_, "CARMEN or JSON Lines; - is standard input");
    files_.declare(arguments);
    arguments_.declare(arguments);
  }

  void run(Session& session) override {
    if (map_path_ == "-" && log_path_ == "-") {
      throw InvalidArgument("the map and the log cannot both come from standard input");
    }
    Report report;
    LocalizeOutput output(session, report, files_);
    std::string image_path;
    const OccupancyMap map = load_map(map_path_, &image_path);
    session.protect({map_path_, image_path, log_path_, arguments_.model_path()});
    const LocalizerOptions options = arguments_.load(session.options().seed);
    constexpr int usual_ranges = 180;
    session.expect(localizer_work(guess_rows({log_path_}, usual_ranges), options));
    Localizer localizer(session.context(), map, options);

    LogReader log(log_path_);
    DamageNotes notes(session);
    LocalizeAdvice advice;
    std::optional<InputEndsOnSignal> live;
    const auto listen = [&](const LogRecord& record) {
      notes.add(record);
      advice.add(record, localizer.estimate());
      // A pipe may never end and cannot be read again, so whatever was made of it stays.
      const bool goes_live =
          log.file().size() == 0 && !live && record.kind == LogRecord::Kind::scan;
      if (goes_live) live.emplace(log.file());
      output.answer(record, localizer);
      if (goes_live) output.publish();
      if (log.file().size() > 0 && session.writes_file()) {
        session.context().report("localising", log.file().fraction());
      }
    };
    const LogRunSummary run = localize_log(localizer, log, listen, arguments_.run_options());
    output.finish(map, localizer, std::filesystem::path(log.file().name()).filename());
    advice.give(session, localizer.counts(), run);
    report_log(session, log, report);
    report_run(localizer, run, report);
    session.finish(report);
  }

 private:
  std::string map_path_;
  std::string log_path_;
  LocalizeFiles files_;
  LocalizeArguments arguments_;
};

}  // namespace

std::unique_ptr<Command> localize_command() { return std::make_unique<LocalizeCommand>(); }

}  // namespace credent::cli
