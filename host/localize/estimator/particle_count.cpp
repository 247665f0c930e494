#include "host/localize/estimator/particle_count.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/args/particle_pass.hpp"

namespace credent {

double kld_count(double bins) {
  constexpr double divergence = 0.02;
  constexpr double normal_quantile = 2.326;
  const double freedom = std::max(bins - 1, 1.0);
  const double spread = 2 / (9 * freedom);
  return freedom / (2 * divergence) * std::pow(1 - spread + std::sqrt(spread) * normal_quantile, 3);
}

std::int64_t ParticleBudget::allow(double wanted, std::optional<double> seconds) const {
  // 1, 2, 3, 4, 6, 8, 12, ... tiles.
  std::int64_t count = std::min<std::int64_t>(kernels::particle_tile, most_);
  while (count < most_ && static_cast<double>(count) < wanted) {
    const auto half = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(count) / 2);
    const std::int64_t next =
        std::min(most_, count + std::max<std::int64_t>(half, kernels::particle_tile));
    if (seconds && static_cast<double>(next) * cost_ > *seconds) break;
    count = next;
  }
  return count;
}

// One slow scan, as when another process took the core, counts only so much.
void ParticleBudget::record(std::int64_t count, double seconds) {
  const double cost = seconds / static_cast<double>(count);
  cost_ = std::lerp(cost_, std::min(cost, 4 * cost_), 0.3);
}

}  // namespace credent
