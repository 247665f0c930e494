#pragma once

// Experiments on the public laser logs, for tests and benchmarks; see docs/reference/localizer.md.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "credent/localize/build_map.hpp"
#include "credent/localize/localizer.hpp"

namespace credent::test {

inline bool is_near(const Pose& a, const Pose& b) {
  const Pose gap = between(a, b);
  return std::hypot(gap.x, gap.y) < 0.5 && std::abs(gap.heading) < 0.1745;
}

/// A raw log, its corrected scans, and the map of every second one of those.
struct Building {
  std::vector<LogRecord> raw;
  std::vector<LogRecord> corrected;
  /// For each corrected scan, the raw one with the same ranges.
  std::vector<std::size_t> source;
  OccupancyMap map;

  /// `name` is "intel", "csail" or "fr079".
  Building(const std::filesystem::path& folder, const std::string& name)
      : raw(read_scans(folder / ((name == "csail" ? "mit-csail" : name) + ".clf.bz2"))),
        corrected(
            read_scans(folder / ((name == "fr079" ? "freiburg-079" : name) + "-corrected.log.gz"))),
        map(build_map(corrected, {.every = 2}).map) {
    std::map<std::vector<float>, std::size_t> by_ranges;
    for (std::size_t i = 0; i < raw.size(); ++i) by_ranges.emplace(raw[i].scan.ranges, i);
    for (const LogRecord& record : corrected) source.push_back(by_ranges.at(record.scan.ranges));
  }

  [[nodiscard]] Pose odometry(std::size_t i) const { return raw[i].pose.value(); }
  [[nodiscard]] Pose truth(std::size_t k) const { return corrected[k].pose.value(); }
};

struct TrackedLog {
  /// For each raw scan from the first corrected one on.
  std::vector<Localization> estimates;
  LocalizerCounts counts;
  /// At the corrected scans that the map has not seen.
  double rmse = 0;
};

inline TrackedLog track_log(Context& context, const Building& building, LocalizerOptions options) {
  options.start = building.truth(0);
  Localizer localizer(context, building.map, options);
  TrackedLog run;
  for (std::size_t i = building.source[0]; i < building.raw.size(); ++i) {
    run.estimates.push_back(localizer.update(building.odometry(i), building.raw[i].scan));
  }
  run.counts = localizer.counts();
  const std::size_t scored = building.source.size() / 2;
  for (std::size_t k = 1; k < building.source.size(); k += 2) {
    const Pose gap =
        between(run.estimates.at(building.source[k] - building.source[0]).pose, building.truth(k));
    run.rmse += (gap.x * gap.x + gap.y * gap.y) / static_cast<double>(scored);
  }
  run.rmse = std::sqrt(run.rmse);
  return run;
}

/// How many of twenty global starts end at the true pose. Each sees 15 corrected scans that the map
/// has not, with their raw odometry.
inline int global_trials(Context& context, const Building& building,
                         const LocalizerOptions& options) {
  Localizer localizer(context, building.map, options);
  const std::size_t spacing = (building.source.size() - 30) / 40 * 2;
  int found = 0;
  for (std::size_t trial = 0; trial < 20; ++trial) {
    localizer.reset();
    const std::size_t last = trial * spacing + 29;
    for (std::size_t k = trial * spacing + 1; k <= last; k += 2) {
      localizer.update(building.odometry(building.source[k]), building.corrected[k].scan);
    }
    found += is_near(localizer.estimate().pose, building.truth(last)) ? 1 : 0;
  }
  return found;
}

struct Kidnapping {
  /// Scans after the jump until the flag rose, and until the pose was right and trusted for good.
  int flagged = 0;
  int recovered = 0;

  [[nodiscard]] bool passes() const { return flagged <= 10 && recovered <= 50; }
};

/// Follows 30 scans, then 60 from at least 3 m away, with odometry that shows no jump. The poses of
/// `whole`, the unspliced run, serve as the truth.
inline std::vector<Kidnapping> kidnappings(Context& context, const Building& building,
                                           const TrackedLog& whole, int count,
                                           const LocalizerOptions& options) {
  constexpr int before = 30;
  constexpr int after = 60;
  const auto truth = [&](std::size_t i) { return whole.estimates[i].pose; };
  const auto odometry = [&](std::size_t i) { return building.odometry(building.source[0] + i); };
  const auto scan = [&](std::size_t i) -> const Scan& {
    return building.raw[building.source[0] + i].scan;
  };
  const std::size_t length = whole.estimates.size() - after;
  Localizer localizer(context, building.map, options);
  Pose reported;
  const auto follow = [&](std::size_t i, bool first) -> const Localization& {
    if (!first) reported = compose(reported, between(odometry(i - 1), odometry(i)));
    return localizer.update(reported, scan(i));
  };
  std::vector<Kidnapping> results;
  for (int n = 0; n < count; ++n) {
    const std::size_t from = length * n / count;
    localizer.reset(truth(from));
    for (int i = 0; i < before; ++i) follow(from + i, i == 0);
    std::size_t to = (from + length * 3 / 7) % length;
    const Pose left = truth(from + before - 1);
    while (std::hypot(truth(to).x - left.x, truth(to).y - left.y) < 3) to = (to + 50) % length;
    Kidnapping& result = results.emplace_back(Kidnapping{after + 1, 1});
    for (int i = 0; i < after; ++i) {
      const Localization& estimate = follow(to + i, i == 0);
      if (estimate.lost) result.flagged = std::min(result.flagged, i + 1);
      if (estimate.lost || !is_near(estimate.pose, truth(to + i))) result.recovered = i + 2;
    }
  }
  return results;
}

}  // namespace credent::test
