#pragma once

#include <cstdint>

namespace credent {

inline constexpr int max_probes = 1 << 20;

enum class ProbeFamily {
  /// The blur around scattered positions, weighted so that their sum tends to the closed form.
  gaussian,
  /// A histogram over three deviations either side of the mean, whose outer cells are open.
  cells,
  /// The standardised moments up to degree four.
  moments,
  /// The cumulative distribution at scattered positions.
  segments,
  /// Boxes with the blur's variances around scattered positions.
  windows
};

struct ProbeOptions {
  ProbeFamily family = ProbeFamily::gaussian;
  /// More see finer differences and take longer. 0 takes 256 d², but at most 4,096. `cells` rounds
  /// to a whole grid, and `moments` has its own count.
  int count = 0;
  std::uint64_t seed = 0;
};

}  // namespace credent
