#include "bench/scenarios/scenarios.hpp"
#include "bench/scenarios/timing.hpp"
#include "credent/io/csv_writer.hpp"
#include "credent/io/table.hpp"

namespace credent::bench {

nlohmann::json time_read_table(const std::vector<std::string>& words) {
  Executor executor(std::stoi(words[1]));
  Table table;
  const double seconds = best_seconds([&] { table = read_table(executor, {words[0]}); });
  return {{"seconds", seconds}, {"mean", table.values.mean()}};
}

nlohmann::json time_write_table(const std::vector<std::string>& words) {
  Executor executor(std::stoi(words[2]));
  const Table table = read_table(executor, {words[0]});
  const auto write = [&](const std::string& path) {
    OutputFile file(path);
    write_csv_header(file, table.columns);
    write_csv_rows(executor, file, table.values);
    file.commit();
  };
  write(words[1]);
  return {{"seconds", best_seconds([&] { write("/dev/null"); })}};
}

}  // namespace credent::bench
