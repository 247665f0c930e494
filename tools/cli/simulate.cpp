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
    arguments.files("TABLE", paths_, "Times and controls to simulate at", /*required=*/false);
    arguments.option("-n,--steps STEPS", steps_, "How many rows to make");
    declare_format_options(arguments, table_.format);
  }

  void run(Session& session) override {
    session.protect({system_.path()});
    session.protect(paths_);
    if (steps_.value_or(paths_.empty() ? 0 : 1) < 1) {
      throw InvalidArgument("say how many steps to simulate with -n STEPS, from 1 up");
    }
    Simulator simulator(system_.load(), {.seed = session.options().seed});
    Report report;
    TableProduct table(session, report, simulator.columns(), simulator.labels());
    if (paths_.empty()) {
      while (table.rows() < *steps_) {
        session.context().report("simulating", static_cast<double>(table.rows()) / *steps_);
        table.append(simulator.next(std::min(table.piece_rows(), *steps_ - table.rows())));
      }
    } else {
      Table given = read_table(session.context(), paths_, table_);
      for (const std::string& note : given.notes) session.note(note);
      if (steps_ && *steps_ < given.values.rows()) given.values.conservativeResize(*steps_, Eigen::NoChange);
      table.append(simulator.next(given));
    }
    report.fields["steps"] = table.rows();
    session.finish(report);
  }

 private:
  SystemArguments system_;
  std::vector<std::string> paths_;
  std::optional<std::int64_t> steps_;
  TableOptions table_{.keep_missing = true};
};

}  // namespace

std::unique_ptr<Command> simulate_command() { return std::make_unique<SimulateCommand>(); }

}  // namespace credent::cli
