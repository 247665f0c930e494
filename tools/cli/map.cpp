#include <fmt/core.h>

#include <array>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/io/csv_writer.hpp"
#include "credent/localize/build_map.hpp"
#include "credent/localize/map_file.hpp"
#include "tools/cli/log_report.hpp"
#include "tools/cli/pose_arguments.hpp"
#include "tools/cli/terminal.hpp"

namespace credent::cli {
namespace {

void report_map(const BuiltMap& built, const std::string& image, Report& report) {
  const OccupancyMap& map = built.map;
  const std::int64_t occupied = map.count(OccupancyMap::occupied);
  const std::int64_t free = map.count(OccupancyMap::free);
  report.fields.update({{"scans_used", built.scans},
                        {"beams", built.beams},
                        {"agreement", built.agreement},
                        {"image", image},
                        {"width", map.width()},
                        {"height", map.height()},
                        {"resolution", map.resolution()},
                        {"origin", {map.origin().x, map.origin().y, map.origin().heading}},
                        {"occupied_cells", occupied},
                        {"free_cells", free},
                        {"unknown_cells", map.count(OccupancyMap::unknown)}});
  report.text += fmt::format(
      "Traced {} of {}; {:.1f}% end in or beside an occupied cell.\n"
      "{} has {} x {} cells of {} m from ({}, {}): {} occupied, {} free.\n",
      count_of(built.beams, "beam"), count_of(built.scans, "scan"), 100 * built.agreement,
      printable(image), map.width(), map.height(), map.resolution(), map.origin().x, map.origin().y,
      occupied, free);
}

class MapCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("LOG", log_path_, "CARMEN or JSON Lines, with corrected poses");
    arguments.option("--resolution METRES", options_.resolution, "The side of a cell");
    arguments.option("--max-range METRES", options_.max_range, "Leave out longer beams");
    arguments.option("--hit-share P", options_.hit_share,
                     "A cell is occupied if over this share of its beams end in it");
    arguments.option("--every N", options_.every, "Use the scans 0, N, 2N, ...");
    arguments.choice("--mode", format_.mode, words_of<MapMode>(),
                     "How the image's shades stand for cells");
    arguments.flag("--png", format_.png, "Write the image as PNG, not PGM");
    arguments.option("--range-errors FILE", errors_path_,
                     "Each beam's range and its error against the map, as CSV for credent fit");
    declare_mount(arguments, options_.mount, options_.upside_down);
  }

  void run(Session& session) override {
    if (!session.writes_file()) {
      throw InvalidArgument("a map is a YAML file with an image beside it; add -o map.yaml");
    }
    const std::string& path = session.options().output;
    const std::string image_path = format_.image_path(path);
    OutputFile& image = session.by_product(image_path);
    OutputFile* errors = errors_path_.empty() ? nullptr : &session.by_product(errors_path_);
    session.protect({log_path_});

    LogReader log(log_path_);
    DamageNotes notes(session);
    std::vector<LogRecord> scans;
    for (LogRecord record; log.next(record);) {
      notes.add(record);
      if (record.kind == LogRecord::Kind::scan) scans.push_back(std::exchange(record, {}));
    }
    const BuiltMap built = build_map(scans, options_);
    if (built.agreement < 0.7) {
      session.note(
          "many beams end away from any wall; are these poses corrected, or raw odometry?");
    }
    const MapFiles files = encode_map(built.map, path, format_);
    image.write(files.image);
    session.product().write(files.yaml);
    if (errors != nullptr) {
      write_csv_header(*errors, std::array<std::string, 2>{"range", "error"});
      write_csv_rows(session.context(), *errors, range_errors(built.map, scans, options_));
    }

    Report report;
    report_log(session, log, report);
    report_map(built, image_path, report);
    session.finish(report);
  }

 private:
  std::string log_path_;
  std::string errors_path_;
  MapOptions options_;
  MapFormat format_;
};

}  // namespace

std::unique_ptr<Command> map_command() { return std::make_unique<MapCommand>(); }

}  // namespace credent::cli
