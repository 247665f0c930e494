// scenario NAME FILE...: runs one of scenarios.hpp and prints its JSON.

#include <cstdio>
#include <string_view>

#include "bench/scenarios/scenarios.hpp"
#include "bench/scenarios/timing.hpp"

int main(int argc, char** argv) {
  using namespace credent::bench;
  const std::string_view name = argc > 1 ? argv[1] : "";
  --argc;
  ++argv;
  if (name == "log-density") return run_scenario(argc, argv, {"MODEL", "TABLE"}, time_log_density);
  if (name == "kalman") return run_scenario(argc, argv, {"MODEL", "SYSTEM", "TABLE"}, time_kalman);
  if (name == "kalman-batch")
    return run_scenario(argc, argv, {"MODEL", "TABLE"}, time_kalman_batch);
  if (name == "product") return run_scenario(argc, argv, {"A", "B", "PIECES"}, time_product);
  if (name == "qp") return run_scenario(argc, argv, {"MATRIX"}, time_qp);
  if (name == "read-table") return run_scenario(argc, argv, {"TABLE"}, time_read_table);
  std::fputs("usage: scenario log-density|kalman|kalman-batch|product|qp|read-table FILE...\n",
             stderr);
  return 2;
}
