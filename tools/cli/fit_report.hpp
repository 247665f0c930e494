#pragma once

#include "credent/io/table_reader.hpp"
#include "credent/learn/stream.hpp"
#include "tools/cli/session.hpp"

namespace credent::cli {

[[nodiscard]] Choices<ValidationScheme> validation_schemes();

/// The candidates and the outcome of a fit to `table` by `ranks` processes. `by_files` says that
/// the groups of the validation were files.
[[nodiscard]] Report fit_report(const TableDescription& table, const FitOptions& options,
                                const StreamResult& outcome, bool by_files, int ranks);

}  // namespace credent::cli
