#include "tools/cli/filter_report.hpp"

#include <fmt/core.h>

#include "tools/cli/terminal.hpp"

namespace credent::cli {
namespace {

void report_accuracy(const Accuracy& accuracy, Report& report) {
  Json by_state = Json::object();
  std::string list;
  for (std::size_t i = 0; i < accuracy.states.size(); ++i) {
    by_state[accuracy.states[i]] = accuracy.state_rmse[i];
    list += fmt::format("{}{} {:.4g}", i == 0 ? "" : ", ", printable(accuracy.states[i]),
                        accuracy.state_rmse[i]);
  }
  report.fields.update({{"truth_rows", accuracy.rows},
                        {"rmse", accuracy.rmse},
                        {"state_rmse", by_state},
                        {"singular_rows", accuracy.singular_rows},
                        {"nll", accuracy.nll},
                        {"nees", accuracy.nees},
                        {"expected_nees", accuracy.expected_nees},
                        {"coverage", accuracy.coverage}});
  report.text +=
      fmt::format("against the true states of {}: RMSE {}\n", count_of(accuracy.rows, "row"), list);
  if (accuracy.singular_rows == accuracy.rows) return;
  report.text +=
      fmt::format("NLL {:.4g}; NEES {:.3g}, ideally {:.3g}; the 90% regions cover {:.1f}%\n",
                  accuracy.nll, accuracy.nees, accuracy.expected_nees, 100 * accuracy.coverage);
}

}  // namespace

void report_stream(const FilterSummary& summary, const std::string& method, Report& report) {
  const std::vector<std::string> warnings = summary.warnings();
  for (const std::string& warning : warnings) print_message("warning", warning);
  Json innovations = Json::array();
  for (const InnovationSummary& one : summary.innovations) {
    innovations.push_back({{"sensor", one.sensor},
                           {"column", one.column},
                           {"count", one.count},
                           {"mean", one.mean},
                           {"mean_square", one.mean_square},
                           {"correlation", one.correlation},
                           {"oversized", one.oversized},
                           {"correlated", one.correlated}});
  }
  report.fields.update({{"method", method},
                        {"steps", summary.steps},
                        {"predictions", summary.predictions},
                        {"log_likelihood", summary.log_likelihood},
                        {"used", summary.used},
                        {"gated", summary.gated},
                        {"unexplained", summary.unexplained},
                        {"unknown_landmark", summary.unknown_landmark},
                        {"unknown_ids", summary.unknown_ids},
                        {"incomplete", summary.incomplete},
                        {"replayed", summary.replayed},
                        {"too_late", summary.too_late},
                        {"longest_delay", summary.longest_delay},
                        {"outside_training", summary.outside_training},
                        {"innovations", innovations},
                        {"warnings", warnings}});
  report.text = fmt::format("{}: {}, {} used", method, count_of(summary.steps, "step"),
                            count_of(summary.used, "reading"));
  if (summary.predictions > summary.steps) {
    report.text += ", " + count_of(summary.predictions, "prediction");
  }
  if (summary.gated > 0) report.text += fmt::format(", {} gated", summary.gated);
  if (summary.replayed > 0) {
    report.text += fmt::format(", {} replayed", count_of(summary.replayed, "late row"));
  }
  report.text += fmt::format("; log-likelihood {:.10g}\n", summary.log_likelihood);
  if (summary.accuracy) report_accuracy(*summary.accuracy, report);
}

}  // namespace credent::cli
