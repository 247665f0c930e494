#pragma once

#include <string>

#include "credent/intent/recognize.hpp"
#include "tools/cli/session.hpp"

namespace credent::cli {

/// The options of submodel selection in `recognize`.
class SelectionArguments {
 public:
  void declare(Arguments& arguments);

  /// Sets `options.filter.selection`, after any tuning, whose trials go into the report. Call it
  /// when the other options are complete. Throws InvalidArgument for options that contradict each
  /// other.
  void apply(Session& session, const Network& network, RecognizeOptions& options,
             Report& report) const;

 private:
  SelectionOptions given_;
  std::string tuning_path_;
};

/// Adds the field `selection`, and a line of text if it was active.
void report_selection(const Network& network, const RecognitionSummary& summary, Report& report);

}  // namespace credent::cli
