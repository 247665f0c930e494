#include <algorithm>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "bench/scenarios/scenarios.hpp"
#include "constant_velocity_model.hpp"
#include "credent/io/table.hpp"
#include "growth_model.hpp"
#include "host/core/stopwatch.hpp"

namespace credent::bench {

nlohmann::json time_particles(const std::vector<std::string>& arguments) {
  const std::string& model = arguments[0];
  const std::string& device = arguments[3];
  const bool on_gpu = device == "cuda";
  Context context({.device = on_gpu ? DeviceChoice::cuda : DeviceChoice::cpu,
                   .threads = 1,
                   .instruction_set = on_gpu || device == "cpu" ? "" : device});
  const Eigen::MatrixXd readings = read_table(context, {arguments[1]}).values.transpose();
  const FilterOptions options{.particles = {.count = std::stoll(arguments[2]), .threshold = 1}};

  // The time is the first value of the growth model and of a system; for the other it is the step.
  const bool timed = model != "constant-velocity";
  std::vector<double> values;
  std::unique_ptr<Filter> start;
  if (model == "growth") {
    values = {0};
    start = make_particle_filter(context, growth_model(), values, options);
  } else if (model == "constant-velocity") {
    values = {1, 0, 0};
    start = make_particle_filter(context, constant_velocity_model(), values, options);
  } else {
    const System system = load_system(model);
    values.assign(system.initial_values().begin(), system.initial_values().end());
    start = make_particle_filter(context, system, options);
  }

  const std::unique_ptr<Filter> filter = start->clone();
  Eigen::MatrixXd means(start->estimate().mean.size(), readings.cols());
  const auto step = [&](Eigen::Index n) {
    if (timed) values[0] = static_cast<double>(n + 1);
    filter->predict(values);
    filter->update(0, std::span(&readings(0, n), readings.rows()), values);
    means.col(n) = filter->estimate().mean;
  };
  // The first step has nothing to resample, and is not timed.
  const auto restart = [&] {
    filter->assign(*start);
    step(0);
  };
  double seconds = std::numeric_limits<double>::infinity();
  for (const Stopwatch total; total.seconds() < 0.5;) {
    restart();
    const Stopwatch stopwatch;
    for (Eigen::Index n = 1; n < readings.cols(); ++n) step(n);
    seconds = std::min(seconds, stopwatch.seconds() / static_cast<double>(readings.cols() - 1));
  }

  restart();
  std::vector<double> latencies;
  for (Eigen::Index n = 1; n < readings.cols(); ++n) {
    const Stopwatch stopwatch;
    step(n);
    latencies.push_back(stopwatch.seconds());
  }
  std::sort(latencies.begin(), latencies.end());
  return {{"device", context.device_name()},
          {"seconds", seconds},
          {"p99_seconds", latencies[(latencies.size() * 99 + 99) / 100 - 1]},
          {"log_likelihood", filter->log_likelihood()},
          {"means", std::vector<double>(means.data(), means.data() + means.size())}};
}

}  // namespace credent::bench
