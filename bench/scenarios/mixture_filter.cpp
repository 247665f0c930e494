#include "credent/filter/mixture_filter.hpp"

#include <map>
#include <memory>
#include <span>

#include "bench/scenarios/scenarios.hpp"
#include "bench/scenarios/timing.hpp"
#include "credent/io/table.hpp"

namespace credent::bench {
namespace {

std::vector<double> first_values(const System& system) {
  return {system.initial_values().begin(), system.initial_values().end()};
}

}  // namespace

nlohmann::json time_mixture_filter(const std::vector<std::string>& paths) {
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  const System system = load_system(paths[0]);
  const Eigen::MatrixXd readings = read_table(context, {paths[1]}).values.transpose();
  const std::vector<double> values = first_values(system);
  const auto start = make_mixture_filter(context, system);
  const auto filter = start->clone();
  const double seconds = best_seconds([&] {
    filter->assign(*start);
    for (const auto reading : readings.colwise()) {
      filter->predict(values);
      filter->update(0, std::span(reading.data(), reading.size()), values);
      (void)filter->estimate();
    }
  });
  return {{"seconds", seconds}, {"log_likelihood", filter->log_likelihood()}};
}

nlohmann::json score_single_steps(const std::vector<std::string>& paths) {
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  const std::map<std::string, FilterMethod> methods{
      {"ekf", FilterMethod::ekf}, {"ukf", FilterMethod::ukf}, {"mixture", FilterMethod::mixture}};
  const Eigen::MatrixXd trials = read_table(context, {paths[1]}).values.transpose();
  nlohmann::json scores;
  for (const auto trial : trials.colwise()) {
    const System system = load_system(paths[0], {{"start", trial[0]}});
    const std::vector<double> values = first_values(system);
    for (const auto& [name, method] : methods) {
      const auto filter = make_filter(context, system, {.method = method});
      filter->predict(values);
      filter->update(0, std::span(trial.data() + 2, 1), values);
      scores[name].push_back(-filter->log_density(std::span(trial.data() + 1, 1)));
    }
  }
  return scores;
}

nlohmann::json predict_densities(const std::vector<std::string>& arguments) {
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  const System system = load_system(arguments[0]);
  const Eigen::MatrixXd points = read_table(context, {arguments[1]}).values;
  const auto filter = make_mixture_filter(context, system);
  nlohmann::json steps;
  for (int step = 0; step < std::stoi(arguments[2]); ++step) {
    filter->predict(first_values(system));
    for (const double& x : points.col(0)) steps[step].push_back(filter->log_density({&x, 1}));
  }
  return {{"log_densities", steps}};
}

}  // namespace credent::bench
