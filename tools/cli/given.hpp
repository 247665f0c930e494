#pragma once

// What the commands share that use a model at given inputs.

#include <functional>
#include <optional>

#include "credent/core/row_source.hpp"
#include "tools/cli/inputs.hpp"

namespace credent::cli {

void declare_given(Arguments& arguments, std::vector<std::string>& given);

/// Reads a model, and makes it conditional on the columns `given` as well as on its own.
[[nodiscard]] Model load_model(const std::string& path, const std::vector<std::string>& given);
[[nodiscard]] Model load_model(InputFile& file, const std::vector<std::string>& given);

/// Takes a chunk of rows, and the number of rows before it.
using ChunkVisitor = std::function<void(const RowChunk&, std::int64_t before)>;

/// Streams every record of `columns`, or of those that `options` names in their place, with NaN for
/// an empty cell. Then passes on the reader's notes.
void read_columns(Session& session, const std::vector<std::string>& paths,
                  const std::vector<std::string>& columns, TableOptions options,
                  const ChunkVisitor& visit);

/// The same for the model's inputs, with a note on missing ones. Throws InvalidArgument, naming
/// `source`, for a model without inputs.
void read_inputs(Session& session, const std::vector<std::string>& paths, const Model& model,
                 const std::string& source, const TableOptions& options, const ChunkVisitor& visit);

/// The first row that holds anything but finite numbers.
[[nodiscard]] std::optional<Eigen::Index> first_without_value(
    const Eigen::Ref<const Eigen::MatrixXd>& results);
/// Throws InvalidArgument. Records count from 1.
[[noreturn]] void refuse_far_row(std::int64_t record);

}  // namespace credent::cli
