#include "credent/filter/filter_table.hpp"
#include "tools/cli/estimate_product.hpp"
#include "tools/cli/filter_arguments.hpp"
#include "tools/cli/filter_report.hpp"
#include "tools/cli/inputs.hpp"
#include "tools/cli/particle_arguments.hpp"
#include "tools/cli/system_arguments.hpp"
#include "tools/common/job_sizes.hpp"

namespace credent::cli {
namespace {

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
    particles_.declare(arguments);
    declare_format_options(arguments, options_.format);
    arguments.option("--time COLUMN", options_.time, "The time column, if not the system's");
    declare_time_scale(arguments, options_.time_scale);
    declare_names(arguments, options_.names);
  }

  void run(Session& session) override {
    session.protect({system_.path(), table_path_});
    const System system = system_.load();
    FilterOptions& filter = options_.filter;
    particles_.apply(filter);
    filter.seed = session.options().seed;
    const double steps = guess_rows({table_path_}, system.dimension() + 1);
    session.expect(filter_work(steps, system.dimension(), filter));
    Report report;
    EstimateProduct product(session, report);
    InputFile& table = product.open(table_path_);
    const FilterSummary summary = filter_table(session.context(), system, table, product, options_);
    report_stream(summary, word_for(method_of(system, options_)), report);
    report.fields["smoothed"] = options_.smooth;
    session.finish(report);
  }

 private:
  SystemArguments system_;
  ParticleArguments particles_;
  std::string table_path_;
  FilterTableOptions options_;
};

}  // namespace

std::unique_ptr<Command> filter_command() { return std::make_unique<FilterCommand>(); }

}  // namespace credent::cli
