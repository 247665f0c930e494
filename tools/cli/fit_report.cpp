#include "tools/cli/fit_report.hpp"

#include <fmt/core.h>

#include "credent/io/column_names.hpp"
#include "tools/cli/inputs.hpp"
#include "tools/cli/terminal.hpp"

namespace credent::cli {
namespace {

Json candidate_fields(const CandidateReport& candidate) {
  return {{"name", candidate.name},
          {"components", candidate.size},
          {"validation_nll", candidate.score},
          {"behind_best", candidate.behind_best.difference},
          {"standard_error", candidate.behind_best.standard_error},
          {"folds", candidate.folds},
          {"seconds", candidate.seconds},
          {"fate", to_string(candidate.fate)}};
}

std::string candidate_table(const std::vector<CandidateReport>& candidates) {
  if (candidates.empty()) return {};
  std::vector<std::vector<std::string>> lines = {
      {"candidate", "components", "held-out NLL", "behind best", "folds", "seconds", "fate"}};
  for (const CandidateReport& candidate : candidates) {
    const auto [difference, error] = candidate.behind_best;
    const bool scored = candidate.fate != Fate::failed;
    const bool best = difference == 0 && error == 0;
    lines.push_back({candidate.name, fmt::format("{:.0f}", candidate.size),
                     scored ? fmt::format("{:.4f}", candidate.score) : "",
                     scored && !best ? fmt::format("{:.4f} +- {:.4f}", difference, error) : "",
                     std::to_string(candidate.folds), fmt::format("{:.3f}", candidate.seconds),
                     std::string(to_string(candidate.fate))});
  }
  return align("<>>>>><", lines) + '\n';
}

std::string validation_name(ValidationScheme scheme, bool by_files) {
  if (scheme == ValidationScheme::automatic) return "none";
  if (scheme == ValidationScheme::groups && !by_files) return "groups";
  return word_for(validation_schemes(), scheme);
}

std::string whereabouts(const StreamSummary& stream, int ranks) {
  return (stream.spilled_rows > 0 ? fmt::format("; {} on disk", stream.spilled_rows) : "") +
         (ranks > 1 ? fmt::format("; {} ranks", ranks) : "");
}

}  // namespace

Choices<ValidationScheme> validation_schemes() {
  return {{"auto", ValidationScheme::automatic},
          {"rows", ValidationScheme::rows},
          {"blocks", ValidationScheme::blocks},
          {"files", ValidationScheme::groups}};
}

Report fit_report(const TableDescription& table, const FitOptions& options,
                  const StreamResult& outcome, bool by_files, int ranks) {
  const auto& [result, stream] = outcome;
  const FitSummary& summary = result.summary;
  const std::string method = word_for(options.method);
  const std::string validation = validation_name(summary.validation, by_files);
  Json candidates = Json::array();
  for (const CandidateReport& one : summary.candidates) candidates.push_back(candidate_fields(one));

  const std::vector given(table.columns.begin(), table.columns.begin() + options.given);
  std::string columns = list_names(std::span(table.columns).subspan(given.size()));
  if (!given.empty()) columns += " given " + list_names(given);

  Report report;
  report.fields = {{"rows", stream.rows},
                   {"skipped_rows", table.skipped_rows},
                   {"incomplete_rows", stream.incomplete_rows},
                   {"columns", table.columns},
                   {"given", given},
                   {"ignored_columns", table.ignored_columns},
                   {"method", method},
                   {"components", result.mixture.size()},
                   {"training_nll", summary.training_nll},
                   {"iterations", summary.iterations},
                   {"stop_reason", to_string(summary.stop_reason)},
                   {"precision", word_for(summary.precision)},
                   {"validation", validation},
                   {"candidates", candidates},
                   {"sample_rows", stream.sample_rows},
                   {"spilled_rows", stream.spilled_rows},
                   {"resumed_passes", stream.resumed_passes},
                   {"ranks", ranks},
                   {"pass_seconds", stream.pass_seconds},
                   {"seconds", summary.seconds}};
  report.text =
      candidate_table(summary.candidates) +
      align(
          "<<",
          {{"data", fmt::format("{} of {}", count_of(stream.rows, "row"), columns) +
                        whereabouts(stream, ranks)},
           {"validation", validation},
           {"model", fmt::format("{} by {}", count_of(result.mixture.size(), "component"), method)},
           {"final fit", fmt::format("{}, {}", count_of(summary.iterations, "iteration"),
                                     to_string(summary.stop_reason))},
           {"training NLL", fmt::format("{:.4f} nats per row", summary.training_nll)},
           {"time", fmt::format("{:.3f} s in {}", summary.seconds, word_for(summary.precision))}});
  return report;
}

}  // namespace credent::cli
