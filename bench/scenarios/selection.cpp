#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "bench/scenarios/scenarios.hpp"
#include "credent/intent/kitchen.hpp"
#include "credent/intent/network_filter.hpp"
#include "credent/intent/sequences.hpp"
#include "credent/kernels/context.hpp"
#include "host/core/stopwatch.hpp"

namespace credent::bench {
namespace {

struct SelectionRun {
  std::string name;
  NetworkFilter filter;
  /// It measures every so many rows, and predicts through the others.
  int period = 1;
  std::vector<double> seconds = {};
  std::vector<std::vector<double>> beliefs = {};

  void take(std::span<const double> row) {
    const Stopwatch stopwatch;
    filter.step(seconds.size() % period == 0 ? row : std::span<const double>());
    seconds.push_back(stopwatch.seconds());
    beliefs.push_back(filter.belief().marginals);
  }
};

struct KitchenTruth {
  int situation;
  int intention;
};

std::vector<SelectionRun> selection_runs(Context& context, const Network& network, bool variants) {
  std::vector<SelectionRun> runs;
  const auto add = [&](std::string name, SelectionOptions options, int period = 1) {
    runs.push_back({std::move(name), {context, network, {.selection = options}}, period});
  };
  constexpr SelectionMode on = SelectionMode::on;
  add("full", {.mode = SelectionMode::off});
  add("selection", {.mode = on});
  add("every third frame", {.mode = SelectionMode::off}, 3);
  if (!variants) return runs;
  add("horizon 1", {.mode = on, .look_ahead = 1});
  add("horizon 4", {.mode = on, .look_ahead = 4});
  add("Jensen-Shannon", {.mode = on, .criterion = SelectionCriterion::jensen_shannon});
  add("HMM distance", {.mode = on, .criterion = SelectionCriterion::hmm_distance});
  add("model cost 0.1", {.mode = on, .model_cost = 0.1});
  add("no recheck", {.mode = on, .recheck = 1});
  add("found situations", {.mode = on, .situations = SituationSource::found});
  return runs;
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / std::max(1.0, 1.0 * values.size());
}

double percentile_99(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() * 99 / 100];
}

nlohmann::json describe_run(const SelectionRun& run, const SelectionRun& full,
                            const std::vector<KitchenTruth>& truth) {
  std::vector<double> right;
  std::vector<double> errors;
  // Rows from each change of situation until the intention is recognised.
  std::vector<double> delays;
  bool waiting = false;
  for (std::size_t row = 0; row < truth.size(); ++row) {
    const std::vector<double>& belief = run.beliefs[row];
    right.push_back(std::ranges::max_element(belief) - belief.begin() == truth[row].intention);
    errors.push_back(0);
    for (std::size_t i = 0; i < belief.size(); ++i) {
      errors.back() += std::abs(belief[i] - full.beliefs[row][i]);
    }
    if (row > 0 && truth[row].situation != truth[row - 1].situation) {
      delays.push_back(0);
      waiting = true;
    }
    waiting = waiting && right.back() == 0;
    if (waiting) ++delays.back();
  }
  return {{"seconds", mean_of(run.seconds)},
          {"seconds_99", percentile_99(run.seconds)},
          {"accuracy", mean_of(right)},
          {"error", mean_of(errors)},
          {"error_99", percentile_99(errors)},
          {"delay", mean_of(delays)},
          {"work", run.filter.belief().selection.mean_work()}};
}

}  // namespace

nlohmann::json time_selection(const std::vector<std::string>& words) {
  const auto asks = [&](const char* flag) { return words[3].find(flag) != std::string::npos; };
  const Network network = kitchen_network({.nodes = std::stoi(words[0]),
                                           .intentions = 16,
                                           .components = std::stoi(words[1]),
                                           .unstructured = asks("unstructured"),
                                           .independent_actions = !asks("combinations")});
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  std::vector<SelectionRun> runs = selection_runs(context, network, asks("variants"));
  const std::vector<int> offsets = value_offsets(network);
  const int rows = std::stoi(words[2]);
  // Each filter takes a block of rows in turn, with its own parameters in the cache.
  Sequence block(std::clamp((1 << 21) / offsets.back(), 6, 240), offsets.back());
  NetworkSampler sampler(network, 1);
  std::vector<KitchenTruth> truth;
  while (std::ssize(truth) < rows) {
    for (auto row : block.rowwise()) {
      const std::span<const double> values = sampler.next();
      truth.push_back({static_cast<int>(values[offsets[network.node("situation")]]),
                       static_cast<int>(values[offsets[network.target()]])});
      for (int node = 0; node < network.size(); ++node) {
        const bool measured = network.children(node).empty();
        for (int cell = offsets[node]; cell < offsets[node + 1]; ++cell) {
          row[cell] = measured ? values[cell] : NAN;
        }
      }
    }
    for (SelectionRun& run : runs) {
      for (const auto& row : block.rowwise()) {
        run.take({row.data(), static_cast<std::size_t>(row.size())});
      }
    }
  }
  const Stopwatch planning;
  const SelectionPlan by_default = SubmodelSelector(network).plan();
  nlohmann::json result = {{"planning_seconds", planning.seconds()},
                           {"nodes", network.size()},
                           {"off_because", by_default.reason}};
  for (const SelectionRun& run : runs) result["runs"][run.name] = describe_run(run, runs[0], truth);
  return result;
}

}  // namespace credent::bench
