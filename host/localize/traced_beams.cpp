#include "host/localize/traced_beams.hpp"

#include <fmt/core.h>

#include <cmath>
#include <vector>

#include "credent/core/error.hpp"

namespace credent {
namespace {

void check_map_options(const MapOptions& options) {
  if (!(options.resolution > 0) || !std::isfinite(options.resolution)) {
    throw InvalidArgument("the resolution must be positive");
  }
  if (!(options.max_range > 0)) throw InvalidArgument("the maximum range must be positive");
  if (!(options.hit_share >= 0 && options.hit_share < 1)) {
    throw InvalidArgument("the share of hits must be at least 0 and under 1");
  }
  if (options.every < 1) throw InvalidArgument("the step between scans must be at least 1");
  if (!is_finite(options.mount)) throw InvalidArgument("the laser's mount must be finite");
}

void check_mapped_scan(const LogRecord& record, std::size_t number) {
  if (!record.pose || !is_finite(*record.pose)) {
    throw InvalidArgument(
        fmt::format("scan {} has no pose; a map needs a log with corrected poses", number));
  }
  if (!record.scan.angles.empty() && record.scan.angles.size() != record.scan.ranges.size()) {
    throw InvalidArgument(fmt::format("scan {} does not have one angle for each range", number));
  }
}

/// A laser's angles seldom change, so each beam keeps the sine and cosine of its last.
struct LastAngle {
  double angle = 0;
  double cosine = 1;
  double sine = 0;
};

}  // namespace

void for_each_traced_scan(std::span<const LogRecord> scans, const MapOptions& options,
                          const BeamVisitor& visit) {
  check_map_options(options);
  std::vector<LastAngle> angles;
  std::vector<TracedBeam> beams;
  for (std::size_t i = 0; i < scans.size(); i += options.every) {
    check_mapped_scan(scans[i], i + 1);
    const Scan& scan = scans[i].scan;
    const Pose laser = compose(*scans[i].pose, options.mount);
    const double cosine = std::cos(laser.heading);
    const double sine = std::sin(laser.heading);
    angles.resize(scan.ranges.size());
    beams.clear();
    for (std::size_t beam = 0; beam < scan.ranges.size(); ++beam) {
      const double range = scan.ranges[beam];
      const double angle = options.upside_down ? -scan.angle(beam) : scan.angle(beam);
      if (!scan.has_return(beam) || range >= options.max_range || !std::isfinite(angle)) continue;
      LastAngle& last = angles[beam];
      if (angle != last.angle) last = {angle, std::cos(angle), std::sin(angle)};
      beams.push_back({range, cosine * last.cosine - sine * last.sine,
                       sine * last.cosine + cosine * last.sine});
    }
    if (!beams.empty()) visit(laser, beams);
  }
}

}  // namespace credent
