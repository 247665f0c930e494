#include <string>

#include "bench/scenarios/scenarios.hpp"
#include "bench/scenarios/timing.hpp"
#include "credent/mixture/model.hpp"
#include "credent/reduce/reduce.hpp"

namespace credent::bench {

nlohmann::json time_reduce_auto(const std::vector<std::string>& words) {
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  const GaussianMixture mixture = read_model(words[0]).mixture;
  const ReduceOptions options{.components = std::stoi(words[1]),
                              .weak = WeakOptions::isotropic(
                                  std::stod(words[2]), std::stod(words[3]), std::stod(words[4]))};
  ReduceSummary summary;
  const double seconds = best_seconds([&] { summary = reduce(context, mixture, options).summary; });
  return {{"seconds", seconds}, {"iterations", summary.iterations}};
}

}  // namespace credent::bench
