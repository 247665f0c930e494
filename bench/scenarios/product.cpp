#include <numeric>

#include "bench/scenarios/scenarios.hpp"
#include "bench/scenarios/timing.hpp"
#include "credent/mixture/algebra.hpp"
#include "credent/mixture/model.hpp"

namespace credent::bench {
namespace {

std::vector<GaussianMixture> equal_pieces(const std::string& path, int count) {
  const GaussianMixture whole = read_model(path).mixture;
  std::vector<GaussianMixture> pieces;
  std::vector<int> components(whole.size() / count);
  for (int m = 0; m < count; ++m) {
    std::iota(components.begin(), components.end(), m * (whole.size() / count));
    pieces.push_back(whole.subset(components));
  }
  return pieces;
}

}  // namespace

nlohmann::json time_product(const std::vector<std::string>& arguments) {
  const int count = std::stoi(arguments[2]);
  const std::vector<GaussianMixture> f = equal_pieces(arguments[0], count);
  const std::vector<GaussianMixture> g = equal_pieces(arguments[1], count);
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  std::vector<ScaledMixture> results;
  const double seconds = best_seconds([&] {
    results.clear();
    results = multiply(context, f, g);
  });
  const MixtureBatch left(context, f);
  const MixtureBatch right(context, g);
  double log_constants = 0;
  const double batch_seconds =
      best_seconds([&] { log_constants = multiply(context, left, right).log_constants.sum(); });
  const GaussianMixture& last = results.back().mixture;
  return {{"seconds", seconds},
          {"batch_seconds", batch_seconds},
          {"log_constants", log_constants},
          {"mean_square", last.mean().squaredNorm() + last.covariance().trace()}};
}

}  // namespace credent::bench
