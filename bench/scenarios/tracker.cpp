#include "credent/track/tracker.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "bench/scenarios/scenarios.hpp"
#include "bench/scenarios/timing.hpp"
#include "credent/mixture/weak_distance.hpp"
#include "tests/track/scenes.hpp"

namespace credent::bench {
namespace {

const std::map<std::string, TrackMethod> track_methods = {{"gnn", TrackMethod::gnn},
                                                          {"pda", TrackMethod::pda},
                                                          {"ipda", TrackMethod::ipda},
                                                          {"jipda", TrackMethod::jipda},
                                                          {"mht", TrackMethod::mht}};

nlohmann::json json_rows(const Eigen::MatrixXd& matrix) {
  nlohmann::json rows = nlohmann::json::array();
  for (const auto row : matrix.rowwise()) rows.push_back(std::vector(row.begin(), row.end()));
  return rows;
}

/// Two false detections for each target, and one target in 57 × 57 deviations of the noise.
test::PlaneScene crowd_of(int targets) {
  return {.targets = targets, .side = 400 * std::sqrt(targets / 50.0), .clutter = 2 * targets};
}

}  // namespace

nlohmann::json describe_crowd(const std::vector<std::string>& words) {
  const test::PlaneScene scene = crowd_of(std::stoi(words[0]));
  test::PlaneSimulation simulation(scene, std::stoi(words[2]));
  nlohmann::json result{{"start", json_rows(simulation.states())},
                        {"acceleration", scene.acceleration},
                        {"speed", scene.speed},
                        {"detection_probability", scene.detection_probability},
                        {"clutter_density", scene.clutter / (scene.side * scene.side)}};
  for (int scan = 0; scan < std::stoi(words[1]); ++scan) {
    result["detections"].push_back(json_rows(simulation.next().positions));
    result["truth"].push_back(json_rows(simulation.states().leftCols(2)));
  }
  return result;
}

nlohmann::json time_tracker(const std::vector<std::string>& words) {
  Context context(
      {.device = words[5] == "cuda" ? DeviceChoice::cuda : DeviceChoice::cpu, .threads = 1});
  const test::PlaneScene scene = crowd_of(std::stoi(words[0]));
  test::PlaneSimulation simulation(scene, std::stoi(words[2]));
  const Eigen::MatrixXd start = simulation.states();
  std::vector<Detections> scans(std::stoi(words[1]));
  for (Detections& scan : scans) scan = simulation.next();

  const bool known = words[4] == "known";
  TrackerOptions options{.method = track_methods.at(words[3])};
  if (known) {
    options.clutter_density = scene.clutter / (scene.side * scene.side);
    options.initial_existence = 0;
    options.survival = 1;
  }
  TrackerSummary summary;
  const auto follow = [&](const auto& take) {
    Tracker tracker(context, scene.model(), options);
    for (Eigen::Index t = 0; known && t < start.rows(); ++t) {
      tracker.add({start.row(t), Eigen::MatrixXd::Identity(4, 4)});
    }
    tracker.predict(0);
    double time = 0;
    for (const Detections& scan : scans) take(tracker.step(++time, scan));
    summary = tracker.summary();
  };
  nlohmann::json result;
  result["seconds"] = best_seconds([&] { follow([](const auto&) {}); }) / std::ssize(scans);
  result["examined_pairs"] = summary.examined_pairs / summary.scans;
  follow([&](const std::vector<Track>& tracks) {
    nlohmann::json& places = result["estimates"].emplace_back(nlohmann::json::array());
    for (const Track& track : tracks) {
      if (track.existence > 0.5) places.push_back({track.estimate.mean[0], track.estimate.mean[1]});
    }
  });
  return result;
}

nlohmann::json count_identity_switches(const std::vector<std::string>& words) {
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  const auto switches = [&](const std::vector<TrackAttribute>& attributes, int column) {
    return test::identity_switches(context, track_methods.at(words[0]), attributes, column,
                                   std::stoi(words[1]), 2);
  };
  return {{"none", switches({}, 0)},
          {"colour", switches({{"colour", TrackAttributeKind::histogram, 8}}, 0)},
          {"size", switches({{"size", TrackAttributeKind::number, 1}}, 8)},
          {"class", switches({{"class", TrackAttributeKind::label, 3}}, 9)}};
}

// The thesis gives the noise, the counts, the blur and the window. The motion and the clutter's
// density are our choice.
nlohmann::json track_with_reduction(const std::vector<std::string>& words) {
  const std::map<std::string, ReduceMethod> methods = {{"auto", ReduceMethod::automatic},
                                                       {"prune", ReduceMethod::prune},
                                                       {"west", ReduceMethod::west},
                                                       {"salmond", ReduceMethod::salmond},
                                                       {"runnalls", ReduceMethod::runnalls},
                                                       {"williams", ReduceMethod::williams},
                                                       {"wc", ReduceMethod::wc},
                                                       {"wd", ReduceMethod::wd}};
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  const double density = std::stod(words[2]);
  const test::PlaneScene scene{.side = std::sqrt(100 / density),
                               .clutter = 100,
                               .detection_probability = 1,
                               .acceleration = 1,
                               .around_target = true};
  const WeakOptions weak = WeakOptions::isotropic(49, 200, 4e4);
  TrackerOptions options{.method = TrackMethod::mht,
                         .detection_probability = 1,
                         .clutter_density = density,
                         .initial_existence = 0,
                         .survival = 1};
  options.reduction = {.method = methods.at(words[0]), .probes = {.count = 1000}};
  if (words[3] == "given") {
    options.reduction.weak = weak;
    options.reduction.weak.window_mean = Eigen::Vector4d(200, 200, 0, 0);
  }
  double log_errors = 0;
  double before_sizes = 0;
  double measuring = 0;
  options.on_reduction = [&](const GaussianMixture& before, const GaussianMixture& after) {
    const Stopwatch stopwatch;
    const double error =
        weak_distance(context, before.leading(2), after.leading(2), weak).normalised;
    log_errors += std::log10(std::max(error, 1e-8));  // the root of the rounding error
    before_sizes += before.size();
    measuring += stopwatch.seconds();
  };

  const Stopwatch stopwatch;
  int lost = 0;
  double reductions = 0;
  std::int64_t refused = 0;
  for (int run = 0; run < std::stoi(words[1]); ++run) {
    test::PlaneSimulation simulation(scene, run);
    simulation.states() << 0, 0, 8, 8;
    Tracker tracker(context, scene.model(), options);
    tracker.add({simulation.states().row(0), Eigen::MatrixXd::Identity(4, 4)});
    tracker.predict(0);
    int astray = 0;
    for (int scan = 1; scan <= 50 && astray < 5; ++scan) {
      const Eigen::VectorXd& mean = tracker.step(scan, simulation.next()).at(0).estimate.mean;
      const double gap = (mean.head(2) - simulation.states().row(0).head(2).transpose()).norm();
      astray = gap > 20 ? astray + 1 : 0;
    }
    lost += astray == 5 ? 1 : 0;
    reductions += static_cast<double>(tracker.summary().reductions);
    refused += tracker.summary().refused_reductions;
  }
  return {{"lost", lost},
          {"log_wsd", log_errors / reductions},
          {"components", before_sizes / reductions},
          {"refused", refused},
          {"seconds", (stopwatch.seconds() - measuring) / reductions}};
}

}  // namespace credent::bench
