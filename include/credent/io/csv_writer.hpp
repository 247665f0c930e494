#pragma once

#include <Eigen/Core>
#include <span>
#include <string>
#include <vector>

#include "credent/core/executor.hpp"
#include "credent/io/output_file.hpp"

namespace credent {

/// Writes the line of column names. A name is quoted where it has to be, and one that a spreadsheet
/// would run as a formula gets an apostrophe in front, which `read_table` takes off again.
void write_csv_header(OutputFile& file, std::span<const std::string> columns);

/// Appends one line per row, with the fewest digits that read back as the same number. A column
/// that has `labels` holds positions among them, or NaN, and they are written as names are.
void write_csv_rows(Executor& executor, OutputFile& file,
                    const Eigen::Ref<const Eigen::MatrixXd>& rows,
                    std::span<const std::vector<std::string>> labels = {});

}  // namespace credent
