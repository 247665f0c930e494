#include "credent/io/table.hpp"

#include "credent/core/error.hpp"
#include "host/io/out_of_memory.hpp"
#include "host/io/table_builder.hpp"

namespace credent {

std::vector<std::int64_t> Table::files() const {
  std::vector<std::int64_t> files;
  for (std::int64_t file = 0; file < std::ssize(file_rows); ++file) {
    files.insert(files.end(), file_rows[file], file);
  }
  return files;
}

Table read_table(Executor& executor, const std::vector<std::string>& paths,
                 const TableOptions& options) {
  if (paths.empty()) throw InvalidArgument("no table is named");
  io::TableBuilder builder(executor, options, io::Portion::file);
  for (const std::string& path : paths) {
    InputFile file(path);
    builder.open(file);
    io::reading(file.name(), [&] { builder.read(); });
  }
  return builder.take();
}

Table read_table(Executor& executor, InputFile& file, const TableOptions& options) {
  io::TableBuilder builder(executor, options, io::Portion::file);
  builder.open(file);
  io::reading(file.name(), [&] { builder.read(); });
  return builder.take();
}

}  // namespace credent
