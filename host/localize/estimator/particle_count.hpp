#pragma once

#include <cstdint>
#include <optional>

namespace credent {

/// Enough particles for their histogram over this many occupied bins to be within 0.02 of the true
/// one in Kullback-Leibler divergence, 99 times in 100 (Fox, 2003).
[[nodiscard]] double kld_count(double bins);

/// Learns what a particle costs in one kind of work, and how many fit into a given time.
class ParticleBudget {
 public:
  /// `seconds_per_particle` is a first guess.
  ParticleBudget(std::int64_t most, double seconds_per_particle)
      : most_(most), cost_(seconds_per_particle) {}

  /// At least `wanted`, unless that is more than the most or takes longer than `seconds`, in which
  /// a tile of particles is always thought to fit. Counts come from a short list, since a GPU
  /// records a graph for each.
  [[nodiscard]] std::int64_t allow(double wanted, std::optional<double> seconds) const;
  void record(std::int64_t count, double seconds);

 private:
  std::int64_t most_;
  double cost_;
};

}  // namespace credent
