// scenario NAME ARGUMENT...: runs one of scenarios.hpp and prints its JSON.

#include <fmt/format.h>

#include <map>
#include <string>
#include <vector>

#include "bench/scenarios/scenarios.hpp"
#include "bench/scenarios/timing.hpp"

namespace {

struct Scenario {
  std::vector<std::string> arguments;
  nlohmann::json (*measure)(const std::vector<std::string>&);
};

}  // namespace

int main(int argc, char** argv) {
  using namespace credent::bench;
  const std::map<std::string, Scenario> scenarios = {
      {"assignment", {{"TABLE", "matrix|pairs"}, time_assignment}},
      {"build-map", {{"LOG"}, time_build_map}},
      {"forest", {{"NODES", "COMPONENTS"}, time_forest}},
      {"inference", {{"NETWORK", "EVIDENCE"}, time_inference}},
      {"kalman", {{"MODEL", "SYSTEM", "TABLE"}, time_kalman}},
      {"kalman-batch", {{"MODEL", "TABLE"}, time_kalman_batch}},
      {"localize", {{"PLACE", "SCANS", "COUNT", "DEVICE"}, time_localizer}},
      {"localize-drive", {{"PLACE", "SCANS"}, describe_drive}},
      {"localize-log", {{"LOG", "SETTING"}, time_localizer_on_log}},
      {"localize-trials", {{"LOG"}, run_localizer_trials}},
      {"log-density", {{"MODEL", "TABLE"}, time_log_density}},
      {"long-sequence", {{"MODEL", "TABLE"}, time_long_sequence}},
      {"matching", {{"CONCEPTS", "THINGS", "OPTIONS"}, time_matching}},
      {"ontology", {{"FILE"}, time_ontology}},
      {"network-step", {{"NETWORK", "PEOPLE", "DEVICE"}, time_network_step}},
      {"mixture-filter", {{"SYSTEM", "TABLE"}, time_mixture_filter}},
      {"predictions", {{"SYSTEM", "POINTS", "STEPS"}, predict_densities}},
      {"single-steps", {{"SYSTEM", "TRIALS"}, score_single_steps}},
      {"particles", {{"MODEL", "TABLE", "COUNT", "DEVICE"}, time_particles}},
      {"product", {{"A", "B", "PIECES"}, time_product}},
      {"qp", {{"MATRIX"}, time_qp}},
      {"read-log", {{"LOG"}, time_read_log}},
      {"read-table", {{"TABLE", "THREADS"}, time_read_table}},
      {"write-table", {{"TABLE", "COPY", "THREADS"}, time_write_table}},
      {"reduce-auto", {{"MODEL", "K", "BLUR", "MEAN", "VARIANCE"}, time_reduce_auto}},
      {"reduce-greedy", {{"MODEL", "METHOD", "COUNT"}, time_reduce_greedy}},
      {"selection", {{"NODES", "COMPONENTS", "ROWS", "FLAGS"}, time_selection}},
      {"tracker", {{"TARGETS", "SCANS", "SEED", "METHOD", "START", "DEVICE"}, time_tracker}},
      {"tracker-crowd", {{"TARGETS", "SCANS", "SEED"}, describe_crowd}},
      {"tracker-reduction", {{"METHOD", "RUNS", "DENSITY", "WEAK"}, track_with_reduction}},
      {"tracker-switches", {{"METHOD", "MEETINGS"}, count_identity_switches}},
      {"world", {{"THINGS", "DIMENSION", "FORM", "OBSERVATIONS"}, time_world}},
      {"world-memory", {{"OBSERVATIONS"}, measure_world_memory}},
  };
  if (const auto found = scenarios.find(argc > 1 ? argv[1] : ""); found != scenarios.end()) {
    return run_scenario(argc - 1, argv + 1, found->second.arguments, found->second.measure);
  }
  for (const auto& [name, scenario] : scenarios) {
    fmt::print(stderr, "usage: scenario {} {}\n", name, fmt::join(scenario.arguments, " "));
  }
  return 2;
}
