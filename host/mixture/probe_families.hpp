#pragma once

#include <vector>

#include "credent/mixture/probes.hpp"

namespace credent {

/// As `place_probes`, but Gaussian probes hold their common covariance only once.
[[nodiscard]] Probes place_compact_probes(Context& context,
                                          const std::vector<Distribution>& distributions,
                                          const ProbeOptions& options, const WeakOptions& weak);

/// `probe_distance` over the probes that `place_probes` gives the two.
[[nodiscard]] WeakDistance placed_probe_distance(Context& context, const Distribution& f,
                                                 const Distribution& g, const ProbeOptions& options,
                                                 const WeakOptions& weak);

}  // namespace credent
