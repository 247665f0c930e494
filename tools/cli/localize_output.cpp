#include "tools/cli/localize_output.hpp"

#include "credent/io/csv_writer.hpp"
#include "credent/localize/localize_log.hpp"

namespace credent::cli {
namespace {

std::vector<std::string> scan_columns() {
  std::vector<std::string> columns;
  parse_value(
      "time,x,y,heading,x_deviation,y_deviation,heading_deviation,x_y_covariance,"
      "x_heading_covariance,y_heading_covariance,ess,lost,fit,latency_seconds,particles,"
      "particles_off_map,beams,modes,mode_weight",
      columns);
  return columns;
}

Eigen::MatrixXd scan_row(const Localization& e) {
  const Eigen::Vector3d deviations = e.covariance.diagonal().cwiseSqrt();
  const auto real = [](std::int64_t count) { return static_cast<double>(count); };
  return Eigen::MatrixXd{{e.time, e.pose.x, e.pose.y, e.pose.heading, deviations[0], deviations[1],
                          deviations[2], e.covariance(0, 1), e.covariance(0, 2), e.covariance(1, 2),
                          e.effective_size, e.lost ? 1.0 : 0.0, e.fit, e.latency_seconds,
                          real(e.particles), real(e.particles_off_map), real(e.beams),
                          real(e.modes), e.mode_weight}};
}

void write_json_line(OutputFile& file, const char* type, const Json& fields) {
  Json object = {{"type", type}};
  object.update(fields);
  file.write(object.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n');
}

PoseFormat format_for(const Session& session, PoseFormat wanted) {
  if (session.embeds_product()) return PoseFormat::csv;
  if (wanted != PoseFormat::automatic) return wanted;
  const std::string& path = session.options().output;
  if (path.ends_with(".csv")) return PoseFormat::csv;
  return path.ends_with(".jsonl") ? PoseFormat::jsonl : PoseFormat::tum;
}

OutputFile* wanted_file(Session& session, const std::string& path) {
  return path.empty() ? nullptr : &session.by_product(path);
}

}  // namespace

Json estimate_fields(const Localization& estimate) {
  const double* covariance = estimate.covariance.data();
  return {{"time", estimate.time},
          {"pose", {estimate.pose.x, estimate.pose.y, estimate.pose.heading}},
          {"covariance", std::vector(covariance, covariance + 9)},
          {"lost", estimate.lost},
          {"fit", estimate.fit},
          {"ess", estimate.effective_size},
          {"particles", estimate.particles},
          {"modes", estimate.modes},
          {"mode_weight", estimate.mode_weight},
          {"latency_seconds", estimate.latency_seconds}};
}

void LocalizeFiles::declare(Arguments& arguments) {
  arguments.section("Results");
  arguments.choice("--format", format,
                   {{"auto", PoseFormat::automatic},
                    {"tum", PoseFormat::tum},
                    {"csv", PoseFormat::csv},
                    {"jsonl", PoseFormat::jsonl}},
                   "A trajectory, the table of --table, or JSON Lines; auto goes by -o's ending");
  arguments.option("--table FILE", table, "Each scan's covariance, ESS, lost flag and latency");
  arguments.option("--plot FILE", plot, "Map, path and last particles, as SVG");
  arguments.option("--modes FILE", modes, "All modes after the last scan, as a model file");
}

LocalizeOutput::LocalizeOutput(Session& session, Report& report, const LocalizeFiles& files)
    : session_(session),
      format_(format_for(session, files.format)),
      table_(wanted_file(session, files.table)),
      plot_(wanted_file(session, files.plot)),
      modes_(wanted_file(session, files.modes)) {
  if (format_ == PoseFormat::csv) rows_.emplace(session, report, scan_columns());
  if (table_ != nullptr) write_csv_header(*table_, scan_columns());
}

void LocalizeOutput::answer(const LogRecord& record, const Localizer& localizer) {
  const bool as_json = format_ == PoseFormat::jsonl;
  if (as_json && record.kind == LogRecord::Kind::damaged) {
    write_json_line(session_.product(), "error",
                    {{"line", record.line}, {"message", record.problem}});
  }
  if (record.kind != LogRecord::Kind::scan) return;
  const Localization& estimate = localizer.estimate();
  if (as_json) write_json_line(session_.product(), "estimate", estimate_fields(estimate));
  if (format_ == PoseFormat::tum) session_.product().write(tum_line(estimate.time, estimate.pose));
  if (rows_ || table_ != nullptr) add_row(estimate);
  if (plot_ != nullptr) path_.push_back({estimate.pose, estimate.lost});
}

void LocalizeOutput::add_row(const Localization& estimate) {
  const Eigen::MatrixXd row = scan_row(estimate);
  if (table_ != nullptr) write_csv_rows(session_.context(), *table_, row);
  if (rows_) rows_->append_while_room(row);
}

void LocalizeOutput::publish() {
  if (session_.writes_file()) session_.product().publish();
  if (table_ != nullptr) table_->publish();
}

void LocalizeOutput::finish(const OccupancyMap& map, const Localizer& localizer,
                            const std::string& title) {
  if (plot_ != nullptr) plot_->write(map_plot(map, path_, localizer.particles(), title));
  if (modes_ != nullptr)
    modes_->write(format_model({{"x", "y", "heading"}, {}, localizer.modes()}));
}

}  // namespace credent::cli
