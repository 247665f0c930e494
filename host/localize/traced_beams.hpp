#pragma once

// The beams of a log with corrected poses, as they lie in the map.

#include <functional>
#include <span>

#include "credent/localize/build_map.hpp"

namespace credent {

struct TracedBeam {
  double range = 0;
  /// Its direction, of length 1.
  double x = 0;
  double y = 0;
};

using BeamVisitor = std::function<void(const Pose& laser, std::span<const TracedBeam> beams)>;

/// Visits each scan that `options` choose, with its returns that are near enough. Throws
/// InvalidArgument for an option out of range and a scan without a pose.
void for_each_traced_scan(std::span<const LogRecord> scans, const MapOptions& options,
                          const BeamVisitor& visit);

}  // namespace credent
