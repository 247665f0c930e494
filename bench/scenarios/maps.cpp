#include <optional>

#include "bench/scenarios/scenarios.hpp"
#include "bench/scenarios/timing.hpp"
#include "credent/localize/build_map.hpp"

namespace credent::bench {

nlohmann::json time_read_log(const std::vector<std::string>& paths) {
  std::vector<LogRecord> scans;
  const double seconds = best_seconds([&] { scans = read_scans(paths[0]); });
  double sum = 0;
  for (const LogRecord& record : scans) {
    for (const float range : record.scan.ranges) sum += range;
  }
  return {{"seconds", seconds}, {"sum", sum}};
}

nlohmann::json time_build_map(const std::vector<std::string>& paths) {
  const std::vector<LogRecord> scans = read_scans(paths[0]);
  std::optional<BuiltMap> built;
  const double seconds = best_seconds([&] { built = build_map(scans); });
  return {{"seconds", seconds},
          {"beams", built->beams},
          {"occupied", built->map.count(OccupancyMap::occupied)}};
}

}  // namespace credent::bench
