#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "bench/scenarios/scenarios.hpp"
#include "bench/scenarios/timing.hpp"
#include "credent/mixture/model.hpp"
#include "credent/reduce/reduce.hpp"

namespace credent::bench {
namespace {

/// `getrusage` would include what the parent process had when it started this one.
double peak_process_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status && word != "VmHWM:") status >> word;
  double kilobytes = 0;
  status >> kilobytes;
  return 1024 * kilobytes;
}

}  // namespace

nlohmann::json time_reduce_greedy(const std::vector<std::string>& words) {
  const std::map<std::string, ReduceMethod> methods = {{"prune", ReduceMethod::prune},
                                                       {"west", ReduceMethod::west},
                                                       {"salmond", ReduceMethod::salmond},
                                                       {"runnalls", ReduceMethod::runnalls},
                                                       {"williams", ReduceMethod::williams},
                                                       {"wc", ReduceMethod::wc},
                                                       {"wd", ReduceMethod::wd},
                                                       {"auto", ReduceMethod::automatic}};
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  const GaussianMixture mixture = read_model(words[0]).mixture;
  const ReduceOptions options{.method = methods.at(words[1]), .components = std::stoi(words[2])};
  Eigen::VectorXd weights;
  const double seconds =
      best_seconds([&] { weights = reduce(context, mixture, options).mixture.weights(); });
  return {{"seconds", seconds},
          {"weights", std::vector<double>(weights.begin(), weights.end())},
          {"peak_bytes", peak_process_bytes()}};
}

}  // namespace credent::bench
