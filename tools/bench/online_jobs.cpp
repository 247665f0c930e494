#include <cmath>
#include <memory>

#include "credent/filter/filter.hpp"
#include "credent/intent/inference.hpp"
#include "credent/intent/kitchen.hpp"
#include "credent/intent/network_filter.hpp"
#include "credent/intent/train.hpp"
#include "credent/localize/localizer.hpp"
#include "tools/bench/floor_plan.hpp"
#include "tools/bench/jobs.hpp"

namespace credent::bench {
namespace {

constexpr const char* plane_target = R"(
states: [x, vx, y, vy]
prior: {mean: [0, 0, 0, 0], deviation: [2, 0.5, 2, 0.5]}
transition:
  equations: {x: x + vx * dt, y: y + vy * dt}
  noise: {deviation: [0.1, 0.3, 0.1, 0.3]}
sensors:
  position:
    equations: {px: x, py: y}
    noise: {deviation: 1}
)";

/// A linear system would need no sigma points.
constexpr const char* curved_target = R"(
states: [x, vx, y, vy]
prior: {mean: [0, 0, 0, 0], deviation: [2, 0.5, 2, 0.5]}
transition:
  equations: {x: x + vx * dt, y: y + vy * dt, vx: vx - 0.1 * sin(x), vy: vy - 0.1 * sin(y)}
  noise: {deviation: [0.1, 0.3, 0.1, 0.3]}
sensors:
  position:
    equations: {px: x + 0.1 * sin(y), py: y + 0.1 * sin(x)}
    noise: {deviation: 1}
)";

/// A Kalman step takes about as long as reading the clock.
constexpr int steps_per_call = 100;

JobCase filter_job(const std::string& name, const FilterOptions& options, int steps,
                   const char* text = plane_target) {
  return {name, "steps", [=](Context& context) {
            const System system = parse_system(text);
            const std::shared_ptr<Filter> filter = make_filter(context, system, options);
            const auto call = [filter, steps, values = system.initial_values(),
                               angle = 0.0]() mutable {
              const std::span<const double> inputs(values.data(), values.size());
              for (int step = 0; step < steps; ++step) {
                angle += 0.1;
                const double measured[] = {std::sin(angle), std::cos(angle)};
                filter->predict(inputs);
                filter->update(0, measured, inputs);
                (void)filter->estimate();
              }
            };
            return Work{call, static_cast<double>(steps)};
          }};
}

Work localising(Context& context) {
  // `on_circle` is back at its start after this many steps, to within 2 cm.
  constexpr int lap = 126;
  const FloorPlan plan{{{0, 0, 12, 9}, {1, 1, 2.5, 2}, {9, 6, 10, 8}}};
  const auto pose = [](int step) { return on_circle(step, 6, 4.5); };
  std::vector<Scan> scans(lap);
  for (int step = 0; step < lap; ++step) scans[step] = plan.scan(pose(step), 100);
  const auto localizer = std::make_shared<Localizer>(
      context, plan.map(),
      LocalizerOptions{.start = pose(0), .particles = 100'000, .fixed_count = true});
  return {[=, step = 0]() mutable {
    localizer->update(pose(step), scans[step]);
    step = (step + 1) % lap;
  }};
}

/// Slices of the kitchen in which only the leaves are measured.
Sequence measured_slices(const Network& network, int count) {
  Sequence rows = sample_sequence(network, count, 1);
  const std::vector<int> offsets = value_offsets(network);
  for (int node = 0; node < network.size(); ++node) {
    if (!network.children(node).empty()) rows.col(offsets[node]).setConstant(NAN);
  }
  return rows;
}

Work inferring(Context& /*context*/) {
  const Network network = kitchen_network();
  return {[inference = std::make_shared<Inference>(network), row = measured_slices(network, 1)] {
    inference->collect(std::span(row.data(), row.size()));
    inference->distribute();
  }};
}

Work recognising(Context& context) {
  const Network network = kitchen_network();
  return {[filter = std::make_shared<NetworkFilter>(context, network),
           rows = measured_slices(network, 500), slice = 0]() mutable {
    filter->step(std::span(rows.row(slice).data(), rows.cols()));
    slice = (slice + 1) % static_cast<int>(rows.rows());
  }};
}

Work training(Context& context) {
  constexpr int slices = 500;
  const Network network = kitchen_network();
  return {[&context, network, rows = sample_sequence(network, slices, 1)] {
            (void)train(context, network, std::span(&rows, 1));
          },
          slices};
}

}  // namespace

std::vector<JobCase> online_jobs() {
  return {
      filter_job("filter --method kalman, 100 steps", {FilterMethod::kalman}, steps_per_call),
      filter_job("filter --method ukf, curved, 100 steps", {FilterMethod::ukf}, steps_per_call,
                 curved_target),
      filter_job("filter --method mixture, 100 steps", {FilterMethod::mixture}, steps_per_call),
      filter_job("filter --method particle, 1e5 particles",
                 {.method = FilterMethod::particle, .particles = {.count = 100'000}}, 1),
      {"localize, 1e5 particles, 100 beams", "scans", localising},
      {"infer, 611 nodes", "queries", inferring},
      {"recognize, 611 nodes", "steps", recognising},
      {"train, 611 nodes, 500 slices", "slices", training},
  };
}

}  // namespace credent::bench
