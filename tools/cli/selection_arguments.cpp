#include "tools/cli/selection_arguments.hpp"

#include <fmt/core.h>

#include "credent/core/error.hpp"
#include "credent/intent/selection_tuning.hpp"
#include "credent/intent/training_tables.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/common/words.hpp"

namespace credent::cli {

void SelectionArguments::declare(Arguments& arguments) {
  arguments.section("Submodel selection (faster, approximate)");
  arguments.choice("--select", given_.mode, words_of<SelectionMode>(),
                   "Evaluate only the sensors of the likely situation; auto: where that pays");
  arguments.choice("--criterion", given_.criterion, words_of<SelectionCriterion>(),
                   "Total variation, Jensen-Shannon divergence or HMM distance");
  arguments.option("--look-ahead STEPS", given_.look_ahead, "The horizon of the search");
  arguments.option("--switch-penalty COST", given_.switch_penalty,
                   fmt::format("Of changing the submodel [{}]", given_.switch_penalty));
  arguments.option("--model-cost COST", given_.model_cost,
                   fmt::format("Of the full model's work; more is faster [{}]", given_.model_cost));
  arguments.option(
      "--recheck PROBABILITY", given_.recheck,
      fmt::format("Repeat a step in full if more lies outside its submodel [{}]", given_.recheck));
  arguments.choice("--situations", given_.situations, words_of<SituationSource>(),
                   "The network's own, or found from its transitions");
  arguments.option("--budget SHARE", given_.budget,
                   "Of the full model's work, for each found situation [where they separate best]");
  arguments.option("--tune TABLE", tuning_path_, "Choose the budget by replaying held-out rows");
}

void SelectionArguments::apply(Session& session, const Network& network, RecognizeOptions& options,
                               Report& report) const {
  options.filter.selection = given_;
  if (tuning_path_.empty()) return;
  if (given_.mode == SelectionMode::off || given_.budget != 0 ||
      options.method != RecognitionMethod::filter) {
    throw InvalidArgument("--tune needs the filter, and neither --select off nor --budget");
  }
  session.protect({tuning_path_});
  InputFile file(tuning_path_);
  std::vector<Sequence> sequences = read_sequences(
      session.context(), network, file,
      {options.format, options.names, options.time, options.time_scale, options.sequence, {}, {}});
  blank_inferred(network, options, sequences);
  const SelectionTuning tuning =
      tune_selection(session.context(), network, sequences, options.filter);
  options.filter.selection = tuning.options;
  Json& trials = report.fields["tuning"] = Json::array();
  for (const BudgetTrial& trial : tuning.trials) {
    trials.push_back({{"budget", trial.budget},
                      {"situations", trial.situations},
                      {"work", trial.work},
                      {"disagreement", trial.disagreement}});
  }
  if (tuning.options.mode == SelectionMode::off) {
    session.note("no budget saves work and agrees with the full model, so selection is off");
  }
}

void report_selection(const Network& network, const RecognitionSummary& summary, Report& report) {
  const SelectionPlan& plan = summary.selection_plan;
  const SelectionRecord& record = summary.selection;
  Json& fields = report.fields["selection"] = {{"active", plan.active}};
  if (!plan.active) {
    fields["reason"] = plan.reason;
    return;
  }
  Json submodels = Json::array();
  for (const Submodel& submodel : plan.submodels) {
    Json states = Json::array();
    for (const int state : submodel.states) {
      states.push_back(network.domain(network.target()).states[state]);
    }
    submodels.push_back({{"name", submodel.name}, {"states", states}, {"work", submodel.work}});
  }
  fields.update({{"submodels", submodels},
                 {"budget", plan.budget},
                 {"work", record.mean_work()},
                 {"switches", record.switches},
                 {"rechecks", record.rechecks}});
  report.text += fmt::format("selection among {}: {:.0f}% of the work, {} repeated in full\n",
                             count_of(std::ssize(plan.submodels) - 1, "situation"),
                             100 * record.mean_work(), count_of(record.rechecks, "row"));
}

}  // namespace credent::cli
