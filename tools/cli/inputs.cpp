#include "tools/cli/inputs.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "credent/io/input_file.hpp"

namespace credent::cli {
namespace {

Table noted(Session& session, Table table) {
  for (const std::string& note : table.notes) session.note(note);
  return table;
}

}  // namespace

void declare_format_options(Arguments& arguments, TextFormat& format) {
  arguments.section("Tables");
  arguments.choice("--separator", format.separator,
                   {{"auto", std::nullopt},
                    {"comma", ','},
                    {"semicolon", ';'},
                    {"tab", '\t'},
                    {"space", ' '},
                    {"bar", '|'}},
                   "What stands between cells");
  arguments.choice("--decimal", format.decimal,
                   {{"auto", std::nullopt}, {"point", '.'}, {"comma", ','}}, "The decimal mark");
  arguments.option("--header LINE", format.header,
                   "The line with the column names; 0 for none [auto]");
}

void declare_table_options(Arguments& arguments, TableOptions& options) {
  declare_format_options(arguments, options.format);
  arguments.option("--weight COLUMN", options.weight, "The column of row weights");
}

void declare_names(Arguments& arguments, std::vector<std::string>& names) {
  arguments.option("--names A,B", names, "Names for all columns, in their order");
}

void declare_time_scale(Arguments& arguments, double& scale) {
  arguments.option("--time-scale F", scale,
                   "Multiplies the times, such as 1e-9 for stamps in nanoseconds");
}

void declare_precision(Arguments& arguments, Precision& precision) {
  arguments.choice("--precision", precision, words_of<Precision>(), "Arithmetic of the kernels");
}

double guess_rows(const std::vector<std::string>& paths, std::size_t columns) {
  constexpr double cell_bytes = 8;
  double rows = 0;
  for (const std::string& path : paths) {
    std::error_code no_file;
    const auto bytes =
        static_cast<double>(std::filesystem::file_size(path == "-" ? "/dev/stdin" : path, no_file));
    rows += no_file ? unknown_length : bytes / cell_bytes / static_cast<double>(columns);
  }
  return rows;
}

Table load_table(Session& session, const std::vector<std::string>& paths,
                 const TableOptions& options) {
  return noted(session, read_table(session.context(), paths, options));
}

Table load_table(Session& session, InputFile& file, const TableOptions& options) {
  return noted(session, read_table(session.context(), file, options));
}

PointSet take_points(Table& table, const std::string& source) {
  try {
    return PointSet(std::move(table.values), std::move(table.weights));
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("{}: {}", source, error.what()));
  }
}

Model load_density(InputFile& file) {
  Model model = read_model(file);
  if (!model.given.empty()) {
    throw InvalidArgument(
        fmt::format("{}: the model is conditional on {}, but this command needs a plain density",
                    file.name(), list_names(model.given)));
  }
  return model;
}

GaussianMixture load_mixture(const std::string& path, const std::vector<std::string>& columns,
                             int given, const std::string& source) {
  return mixture_over(read_model(path), path, columns, given, source);
}

}  // namespace credent::cli
