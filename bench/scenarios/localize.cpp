#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "bench/scenarios/scenarios.hpp"
#include "tests/localize/carmen_runs.hpp"
#include "tools/bench/floor_plan.hpp"

namespace credent::bench {
namespace {

constexpr int timed_beams = 100;

/// A stretch of driving whose scans all have `timed_beams` returns.
struct Stretch {
  OccupancyMap map;
  Pose start;
  std::vector<Pose> odometry;
  std::vector<Scan> scans;
};

test::Building building_at(const std::filesystem::path& path) {
  return {path.parent_path(), path.filename()};
}

Stretch office_stretch(std::size_t steps) {
  FloorPlan plan;
  for (double x = 0; x < 40; x += 8) {
    for (double y = 0; y < 40; y += 8) plan.boxes.push_back({x, y, x + 8, y + 8});
  }
  Stretch stretch{plan.map(), on_circle(0, 19, 21)};
  for (std::size_t step = 0; step < steps; ++step) {
    stretch.odometry.push_back(on_circle(static_cast<double>(step), 19, 21));
    stretch.scans.push_back(plan.scan(stretch.odometry.back(), timed_beams));
  }
  return stretch;
}

Stretch stretch_of(const std::string& place, std::size_t steps) {
  if (place == "office") return office_stretch(steps);
  const test::Building building = building_at(place);
  constexpr int first = 100;
  Stretch stretch{building.map, building.truth(first)};
  for (std::size_t i = building.source[first]; stretch.scans.size() < steps; ++i) {
    const Scan& whole = building.raw.at(i).scan;
    std::vector<std::size_t> returns;
    for (std::size_t beam = 0; beam < whole.ranges.size(); ++beam) {
      if (whole.has_return(beam) && whole.ranges[beam] < 30) returns.push_back(beam);
    }
    Scan& scan = stretch.scans.emplace_back();
    for (int n = 0; n < timed_beams; ++n) {
      const std::size_t beam = returns.at(n * returns.size() / timed_beams);
      scan.angles.push_back(whole.angle(beam));
      scan.ranges.push_back(whole.ranges[beam]);
    }
    stretch.odometry.push_back(building.odometry(i));
  }
  return stretch;
}

nlohmann::json listed(const Pose& pose) { return {pose.x, pose.y, pose.heading}; }

nlohmann::json percentiles(std::vector<double> seconds) {
  std::sort(seconds.begin(), seconds.end());
  return {{"median", seconds[seconds.size() / 2]},
          {"p99", seconds[(seconds.size() * 99 + 99) / 100 - 1]},
          {"worst", seconds.back()}};
}

/// Every scan then costs the same work.
LocalizerOptions plain_filter(const std::string& count) {
  return {.particles = std::stoll(count),
          .fixed_count = true,
          .search = false,
          .hold = false,
          .motion = {.drive = Drive::omnidirectional}};
}

}  // namespace

nlohmann::json describe_drive(const std::vector<std::string>& words) {
  const Stretch stretch = stretch_of(words[0], std::stoul(words[1]));
  nlohmann::json steps;
  for (std::size_t i = 0; i < stretch.scans.size(); ++i) {
    const Scan& scan = stretch.scans[i];
    std::vector<double> angles(timed_beams);
    for (int beam = 0; beam < timed_beams; ++beam) angles[beam] = scan.angle(beam);
    steps.push_back(
        {{"step", listed(between(stretch.odometry[i > 0 ? i - 1 : 0], stretch.odometry[i]))},
         {"angles", angles},
         {"ranges", scan.ranges}});
  }
  const OccupancyMap& map = stretch.map;
  return {{"width", map.width()},
          {"resolution", map.resolution()},
          {"cells", std::vector<int>(map.cells().begin(), map.cells().end())},
          {"start", listed(between(map.origin(), stretch.start))},
          {"steps", steps}};
}

nlohmann::json time_localizer(const std::vector<std::string>& words) {
  const Stretch stretch = stretch_of(words[0], std::stoul(words[1]));
  const std::string& device = words[3];
  const bool on_gpu = device == "cuda";
  Context context({.device = on_gpu ? DeviceChoice::cuda : DeviceChoice::cpu,
                   .threads = 1,
                   .instruction_set = on_gpu || device == "cpu" ? "" : device});
  LocalizerOptions options = plain_filter(words[2]);
  options.start = stretch.start;
  Localizer localizer(context, stretch.map, options);

  // The first updates also record a GPU's graphs.
  constexpr std::size_t untimed = 2;
  const auto latencies = [&](bool spread) {
    std::vector<double> seconds;
    for (std::size_t i = 0; i < stretch.scans.size(); ++i) {
      if (spread) localizer.reset();
      const double own = localizer.update(stretch.odometry[i], stretch.scans[i]).latency_seconds;
      if (i >= untimed) seconds.push_back(own);
    }
    return percentiles(seconds);
  };
  nlohmann::json result = {{"converged", latencies(false)}};
  result["pose"] = listed(between(stretch.map.origin(), localizer.estimate().pose));
  result["spread"] = latencies(true);
  return result;
}

nlohmann::json time_localizer_on_log(const std::vector<std::string>& words) {
  const test::Building building = building_at(words[0]);
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  LocalizerOptions options;
  if (words[1] == "rays") {
    options.laser.model = BeamModel::ray_cast;
  } else if (words[1] == "budget") {
    options.budget = 0.002;
  } else if (words[1] != "default") {
    options = plain_filter(words[1]);
  }
  const test::TrackedLog run = test::track_log(context, building, options);
  std::vector<double> seconds;
  for (const Localization& estimate : run.estimates) seconds.push_back(estimate.latency_seconds);
  return {
      {"rmse", run.rmse},
      {"lost", static_cast<double>(run.counts.lost_scans) / static_cast<double>(seconds.size())},
      {"latency", percentiles(seconds)}};
}

nlohmann::json run_localizer_trials(const std::vector<std::string>& words) {
  const test::Building building = building_at(words[0]);
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  nlohmann::json found;
  for (const int count : {2000, 20'000, 200'000}) {
    found[std::to_string(count)] = test::global_trials(context, building, {.particles = count});
  }
  const auto trials =
      test::kidnappings(context, building, test::track_log(context, building, {}), 20, {});
  nlohmann::json result = {{"found", found},
                           {"passed", std::count_if(trials.begin(), trials.end(),
                                                    std::mem_fn(&test::Kidnapping::passes))}};
  for (const test::Kidnapping& trial : trials) {
    result["flagged"].push_back(trial.flagged);
    result["recovered"].push_back(trial.recovered);
  }
  return result;
}

}  // namespace credent::bench
