#pragma once

// What the commands share in reading tables and models.

#include <string>
#include <vector>

#include "credent/io/table.hpp"
#include "credent/mixture/model_columns.hpp"
#include "tools/cli/session.hpp"

namespace credent::cli {

/// Declares the options of `TextFormat`, in a section of their own.
void declare_format_options(Arguments& arguments, TextFormat& format);
/// The same and --weight.
void declare_table_options(Arguments& arguments, TableOptions& options);

void declare_names(Arguments& arguments, std::vector<std::string>& names);
void declare_time_scale(Arguments& arguments, double& scale);
void declare_precision(Arguments& arguments, Precision& precision);

/// About how many rows these files hold, going by their size. A pipe counts as `unknown_length`.
[[nodiscard]] double guess_rows(const std::vector<std::string>& paths, std::size_t columns);

/// Reads the tables as one, and passes on the reader's notes.
[[nodiscard]] Table load_table(Session& session, const std::vector<std::string>& paths,
                               const TableOptions& options);
[[nodiscard]] Table load_table(Session& session, InputFile& file, const TableOptions& options);

/// Moves the values and the weights out of `table`. `source` names it in messages.
[[nodiscard]] PointSet take_points(Table& table, const std::string& source);

/// Reads a model that is a plain density, and refuses a conditional one.
[[nodiscard]] Model load_density(InputFile& file);

/// Reads a model for a fit to build on; see `mixture_over`.
[[nodiscard]] GaussianMixture load_mixture(const std::string& path,
                                           const std::vector<std::string>& columns, int given,
                                           const std::string& source);

}  // namespace credent::cli
