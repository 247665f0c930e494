#pragma once

#include "credent/intent/recognize.hpp"
#include "tools/cli/session.hpp"

namespace credent::cli {

/// Prints the warnings, and fills the report.
void report_recognition(const Network& network, const RecognitionSummary& summary,
                        const std::string& method, Report& report);

}  // namespace credent::cli
