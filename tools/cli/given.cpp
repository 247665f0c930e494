#include "tools/cli/given.hpp"

#include <fmt/core.h>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "credent/io/input_file.hpp"
#include "credent/io/table_reader.hpp"
#include "tools/cli/terminal.hpp"

namespace credent::cli {

void declare_given(Arguments& arguments, std::vector<std::string>& given) {
  arguments.option("--given A,B", given, "Columns to take as inputs, besides the model's own");
}

Model load_model(const std::string& path, const std::vector<std::string>& given) {
  InputFile file(path);
  return load_model(file, given);
}

Model load_model(InputFile& file, const std::vector<std::string>& given) {
  Model model = read_model(file);
  add_given(model, given, file.name());
  return model;
}

void read_columns(Session& session, const std::vector<std::string>& paths,
                  const std::vector<std::string>& columns, TableOptions options,
                  const ChunkVisitor& visit) {
  options.every_record = true;
  if (options.columns.empty()) {
    options.columns = columns;
    options.by_position = true;
  } else if (options.columns.size() != columns.size()) {
    throw InvalidArgument(
        fmt::format("--columns must name one column for each of {}", list_names(columns)));
  }
  TableReader reader(session.context(), paths, options);
  std::int64_t before = 0;
  while (const std::optional<RowChunk> chunk = reader.next()) {
    visit(*chunk, before);
    before += chunk->values.rows();
  }
  for (const std::string& note : reader.description().notes) session.note(note);
}

void read_inputs(Session& session, const std::vector<std::string>& paths, const Model& model,
                 const std::string& source, const TableOptions& options,
                 const ChunkVisitor& visit) {
  if (model.given.empty()) {
    throw InvalidArgument(source + ": the model has no inputs; name them with --given");
  }
  std::int64_t incomplete = 0;
  read_columns(session, paths, model.given, options,
               [&](const RowChunk& chunk, std::int64_t before) {
                 incomplete += chunk.values.array().isNaN().rowwise().any().count();
                 visit(chunk, before);
               });
  if (incomplete > 0) {
    session.note(fmt::format("missing inputs are marginalised in {}", count_of(incomplete, "row")));
  }
}

std::optional<Eigen::Index> first_without_value(const Eigen::Ref<const Eigen::MatrixXd>& results) {
  if (results.allFinite()) return std::nullopt;
  Eigen::Index row = 0;
  while (results.row(row).allFinite()) ++row;
  return row;
}

void refuse_far_row(std::int64_t record) {
  throw InvalidArgument(
      fmt::format("row {} lies too far from the model for its result to be a number", record));
}

}  // namespace credent::cli
