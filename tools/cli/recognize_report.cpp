#include "tools/cli/recognize_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tools/cli/terminal.hpp"

namespace credent::cli {
namespace {

/// A line for each state that occurs, with a column for each if they fit a terminal.
std::string confusion_text(const LabelScores& scores, const std::vector<std::string>& names) {
  constexpr std::size_t most_columns = 16;
  std::vector<int> states;
  std::size_t width = 0;
  for (int state = 0; state < scores.states(); ++state) {
    if (std::isnan(scores.f1(state))) continue;
    states.push_back(state);
    width = std::max(width, printable(names[state]).size());
  }
  const std::size_t columns = states.size() <= most_columns ? states.size() : 0;
  const std::size_t digits = std::to_string(scores.rows()).size() + 1;
  std::string text = fmt::format("{:{}}     F1", "", width + 4);
  for (std::size_t j = 0; j < columns; ++j) text += fmt::format("{:>{}}", j + 1, digits + 1);
  text += columns > 0 ? "  <- recognised as\n" : "\n";
  for (std::size_t i = 0; i < states.size(); ++i) {
    text += fmt::format("{:>3} {:<{}} {:.4f}", i + 1, printable(names[states[i]]), width,
                        scores.f1(states[i]));
    for (std::size_t j = 0; j < columns; ++j) {
      text += fmt::format("{:>{}}", scores.count(states[i], states[j]), digits + 1);
    }
    text += '\n';
  }
  return text;
}

void report_scores(const LabelScores& scores, const std::vector<std::string>& names,
                   Report& report) {
  constexpr int most_matrix_states = 1000;
  Json f1 = Json::array();
  Json confusion = Json::array();
  for (int label = 0; label < scores.states(); ++label) {
    f1.push_back(scores.f1(label));
    if (scores.states() > most_matrix_states) continue;
    Json& row = confusion.emplace_back(Json::array());
    for (int state = 0; state < scores.states(); ++state) row.push_back(scores.count(label, state));
  }
  report.fields.update({{"labelled_rows", scores.rows()},
                        {"accuracy", scores.accuracy()},
                        {"macro_f1", scores.macro_f1()},
                        {"states", names},
                        {"f1", f1},
                        {"confusion", confusion}});
  report.text += fmt::format("against the labels of {}: accuracy {:.4f}, macro-F1 {:.4f}\n{}",
                             count_of(scores.rows(), "row"), scores.accuracy(), scores.macro_f1(),
                             confusion_text(scores, names));
}

}  // namespace

void report_recognition(const Network& network, const RecognitionSummary& summary,
                        const std::string& method, Report& report) {
  const std::vector<std::string> warnings = summary.warnings();
  for (const std::string& warning : warnings) print_message("warning", warning);
  report.fields.update({{"method", method},
                        {"rows", summary.rows},
                        {"sequences", summary.sequences},
                        {"log_likelihood", summary.log_likelihood},
                        {"approximate", summary.approximate || summary.selection.approximate},
                        {"replayed", summary.replayed},
                        {"too_late", summary.too_late},
                        {"replaced", summary.replaced},
                        {"warnings", warnings}});
  report.text = fmt::format("{}: {}", method, count_of(summary.rows, "row"));
  if (summary.sequences > 1) report.text += " in " + count_of(summary.sequences, "sequence");
  if (summary.replayed > 0) {
    report.text += fmt::format(", {} replayed", count_of(summary.replayed, "late row"));
  }
  report.text += fmt::format("; log-likelihood {:.10g}\n", summary.log_likelihood);
  if (summary.scores) {
    report_scores(*summary.scores, network.domain(summary.scored_node).states, report);
  }
}

}  // namespace credent::cli
