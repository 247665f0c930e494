#pragma once

#include "credent/filter/filter_summary.hpp"
#include "tools/cli/session.hpp"

namespace credent::cli {

/// Adds the fields and the text of a summary to `report`, and tells the user of its warnings.
void report_stream(const FilterSummary& summary, const std::string& method, Report& report);

}  // namespace credent::cli
