#include <optional>

#include "credent/filter/filter_table.hpp"
#include "credent/io/input_file.hpp"
#include "tools/cli/filter_arguments.hpp"
#include "tools/cli/filter_report.hpp"
#include "tools/cli/inputs.hpp"
#include "tools/cli/system_arguments.hpp"
#include "tools/cli/table_product.hpp"

namespace credent::cli {
namespace {

class EstimateProduct final : public EstimateSink {
 public:
  EstimateProduct(Session& session, Report& report) : session_(session), report_(report) {}

  void start(const std::vector<std::string>& columns) override {
    table_.emplace(session_, report_, columns);
  }

  void append(const Eigen::MatrixXd& rows) override {
    if (!table_) return;
    if (table_->has_room(rows.rows())) return table_->append(rows);
    // The summary of a long run is worth having without them.
    table_.reset();
    report_.fields.erase("values");
    note("the estimates are too many for the JSON object; write them with -o FILE");
  }

  void note(const std::string& message) override { session_.note(message); }

 private:
  Session& session_;
  Report& report_;
  std::optional<TableProduct> table_;
};

class FilterCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    system_.declare(arguments);
    arguments.file("TABLE", table_path_, "Measurements and controls; - is standard input");
    arguments.flag("--smooth", options_.smooth,
                   "Estimate each row from later ones too; for kalman, ekf and ukf");
    arguments.flag("--covariances", options_.covariances,
                   "Also write those of each pair of states");
    arguments.option("--horizon TIME", options_.replay.horizon,
                     "Replay a row that comes up to this late, instead of leaving it out [0]");
    declare_filter_options(arguments, options_.filter);
    declare_format_options(arguments, options_.format);
    arguments.option("--time COLUMN", options_.time, "The time column, if not the system's");
    arguments.option("--names A,B", options_.names, "Names for all columns, in their order");
  }

  void run(Session& session) override {
    session.protect({system_.path(), table_path_});
    const System system = system_.load();
    FilterOptions& filter = options_.filter;
    filter.seed = session.options().seed;
    if (filter.method == FilterMethod::automatic) {
      filter.method = choose_method(system, options_.smooth);
    }
    InputFile table(table_path_);
    Report report;
    EstimateProduct product(session, report);
    const StreamSummary summary = filter_table(session.context(), system, table, product, options_);
    report_stream(summary, method_name(filter.method), report);
    report.fields["smoothed"] = options_.smooth;
    session.finish(report);
  }

 private:
  SystemArguments system_;
  std::string table_path_;
  FilterTableOptions options_;
};

}  // namespace

std::unique_ptr<Command> filter_command() { return std::make_unique<FilterCommand>(); }

}  // namespace credent::cli
