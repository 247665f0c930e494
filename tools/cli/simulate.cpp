#include "credent/filter/simulate.hpp"

#include <algorithm>
#include <optional>

#include "credent/core/error.hpp"
#include "tools/cli/inputs.hpp"
#include "tools/cli/system_arguments.hpp"
#include "tools/cli/table_product.hpp"

namespace credent::cli {
namespace {

class SimulateCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    system_.declare(arguments);
    arguments.files("TABLE", paths_, "Times, controls and landmarks to simulate at",
                    /*required=*/false);
    arguments.option("-n,--steps STEPS", steps_, "How many rows to make");
    declare_format_options(arguments, format_);
  }

  void run(Session& session) override {
    session.protect({system_.path()});
    session.protect(paths_);
    if (!paths_.empty() && steps_) {
      throw InvalidArgument("give -n or a table, whose rows are the steps, but not both");
    }
    if (paths_.empty() && steps_.value_or(0) < 1) {
      throw InvalidArgument("say how many steps to simulate with -n STEPS, from 1 up");
    }
    Simulator simulator(system_.load(), {.seed = session.options().seed});
    Report report;
    TableProduct table(session, report, simulator.columns(), simulator.labels());
    for (const std::int64_t steps = steps_.value_or(0); table.rows() < steps;) {
      session.context().report("simulating", static_cast<double>(table.rows()) / steps);
      table.append(simulator.next(std::min(table.piece_rows(), steps - table.rows())));
    }
    for (const std::string& path : paths_) {
      InputFile file(path);
      const auto notes = simulator.follow(session.context(), file, format_,
                                          [&](const Eigen::MatrixXd& rows) { table.append(rows); });
      for (const std::string& note : notes) session.note(note);
    }
    report.fields["steps"] = table.rows();
    session.finish(report);
  }

 private:
  SystemArguments system_;
  std::vector<std::string> paths_;
  std::optional<std::int64_t> steps_;
  TextFormat format_;
};

}  // namespace

std::unique_ptr<Command> simulate_command() { return std::make_unique<SimulateCommand>(); }

}  // namespace credent::cli
