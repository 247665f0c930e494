// Times every kernel through Device::run, in both precisions, on data that stays on the device.

#include <benchmark/benchmark.h>

#include <CLI/CLI.hpp>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "credent/core/error.hpp"
#include "credent/io/table.hpp"
#include "credent/mixture/model.hpp"
#include "tools/bench/kernels/family.hpp"

namespace credent::bench {
namespace {

void add_benchmark(const KernelCase& kernel, kernels::Device& device, const Problem& problem) {
  const auto measure = [&device, &problem, kernel](benchmark::State& state) {
    const KernelWork prepared = kernel.prepare(device, problem);
    prepared.work.call();  // loads the kernel and touches the output's pages
    for ([[maybe_unused]] auto iteration : state) prepared.work.call();
    state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(prepared.work.items));
    state.counters["multiplications"] = prepared.multiplications;
    if (prepared.mean_log_density) state.counters["mean_log_density"] = prepared.mean_log_density();
  };
  benchmark::RegisterBenchmark(kernel.name.c_str(), measure)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

int run(int argc, char** argv) {
  std::string model;
  std::vector<std::string> tables;
  std::int64_t rows = 16384;
  std::string device = "cpu";
  int threads = 1;
  CLI::App app("Times every kernel. --benchmark_filter=float32 chooses a precision.");
  app.add_option("model", model, "The mixture")->required();
  CLI::Option* table_option = app.add_option("--table", tables, "The rows");
  app.add_option("--rows", rows, "Rows to draw from the mixture instead")
      ->capture_default_str()
      ->excludes(table_option);
  app.add_option("--device", device)->capture_default_str()->check(CLI::IsMember({"cpu", "cuda"}));
  app.add_option("--threads", threads, "0 uses every core")->capture_default_str();
  // Google Benchmark takes its own options out of the list; alone, it would answer --help too.
  if (argc > 2) benchmark::Initialize(&argc, argv);
  CLI11_PARSE(app, argc, argv);

  Context context(
      {.device = device == "cpu" ? DeviceChoice::cpu : DeviceChoice::cuda, .threads = threads});
  Eigen::MatrixXd table;
  if (!tables.empty()) {
    table = read_table(context, tables).values;
    rows = table.rows();
  }
  const Problem problem{read_model(model).mixture, rows - rows % kernels::row_padding,
                        std::move(table)};
  if (problem.rows <= 0) throw InvalidArgument("the kernels take at least 64 rows");
  if (!tables.empty() && problem.table.cols() != problem.mixture.dimension()) {
    throw InvalidArgument("the table and the model differ in their number of columns");
  }
  benchmark::AddCustomContext("device", context.device_name());
  for (const KernelCase& kernel : kernel_cases()) add_benchmark(kernel, context.device(), problem);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}

}  // namespace
}  // namespace credent::bench

int main(int argc, char** argv) try {
  return credent::bench::run(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
