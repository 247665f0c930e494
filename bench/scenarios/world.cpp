#include <cmath>
#include <random>

#include "bench/scenarios/scenarios.hpp"
#include "bench/scenarios/timing.hpp"
#include "credent/world/world.hpp"
#include "host/core/memory_use.hpp"

namespace credent::bench {
namespace {

/// Coloured things on a grid of one metre, observed with a deviation of 5 cm.
class GridOfThings {
 public:
  GridOfThings(int count, int dimension)
      : count_(count),
        dimension_(dimension),
        side_(static_cast<int>(std::ceil(std::pow(count, 1.0 / dimension) - 1e-9))) {}

  [[nodiscard]] int any() { return static_cast<int>(engine_() % count_); }

  [[nodiscard]] std::string attributes(int thing, double shift = 0) {
    std::string mean;
    for (int axis = 0, rest = thing; axis < dimension_; ++axis, rest /= side_) {
      mean += fmt::format("{}{:.4f}", axis > 0 ? ", " : "", rest % side_ + shift + noise_(engine_));
    }
    const bool red = thing % 3 == 0;
    return fmt::format(R"("attributes": {{"position": {{"mean": [{}], "covariance": {}}}, )"
                       R"("colour": {{"red": {}, "blue": {}}}}})",
                       mean,
                       dimension_ == 2 ? "[[0.0025, 0], [0, 0.0025]]"
                                       : "[[0.0025, 0, 0], [0, 0.0025, 0], [0, 0, 0.0025]]",
                       red ? 0.9 : 0.1, red ? 0.1 : 0.9);
  }

  [[nodiscard]] std::string single(int thing, double shift = 0) {
    return fmt::format(R"({{"time": {:.3f}, {}}})", time_ += 0.001, attributes(thing, shift));
  }

  /// Of up to ten in a row.
  [[nodiscard]] std::string scan(int first) {
    const int last = std::min({first + 10, (first / side_ + 1) * side_, count_}) - 1;
    std::string detections;
    for (int thing = first; thing <= last; ++thing) {
      detections += fmt::format("{}{{{}}}", thing > first ? ", " : "", attributes(thing));
    }
    const int row = first / side_ % side_;
    const int floor = first / side_ / side_;
    return fmt::format(
        R"({{"time": {:.3f}, "detections": [{}], "view": {{"min": [{}, {}, {}], "max": [{}, {}, {}]}}}})",
        time_ += 0.01, detections, first % side_ - 0.5, row - 0.5, floor - 0.5, last % side_ + 0.5,
        row + 0.5, floor + 0.5);
  }

 private:
  int count_;
  int dimension_;
  int side_;
  double time_ = 1.8e9;
  std::mt19937 engine_{1};
  std::normal_distribution<double> noise_{0, 0.05};
};

}  // namespace

nlohmann::json time_world(const std::vector<std::string>& words) {
  const int count = std::stoi(words[0]);
  const bool scans = words[2] == "scans";
  const int observations = std::stoi(words[3]);
  GridOfThings things(count, std::stoi(words[1]));
  World world;
  for (int thing = 0; thing < count; ++thing) world.apply(things.single(thing));

  // Each round has new lines, and takes their events as JSON. The first warms up.
  std::vector<double> rounds;
  std::string events;
  for (int round = 0; round < 4; ++round) {
    std::vector<std::string> lines(observations / (scans ? 40 : 4));
    for (std::string& line : lines)
      line = scans ? things.scan(things.any()) : things.single(things.any());
    const std::int64_t before = world.status().observations;
    const Stopwatch stopwatch;
    for (const std::string& line : lines) {
      events.clear();
      for (const WorldEvent& event : world.apply(line).events) append_json(events, event);
    }
    rounds.push_back(stopwatch.seconds() /
                     static_cast<double>(world.status().observations - before));
  }
  const Stopwatch saving;
  const std::string state = world.save();
  const double save_seconds = saving.seconds();
  const Stopwatch loading;
  const World loaded = World::load(state);
  return {{"seconds", *std::min_element(rounds.begin() + 1, rounds.end())},
          {"representatives", loaded.status().representatives},
          {"state_bytes", state.size()},
          {"save_seconds", save_seconds},
          {"load_seconds", loading.seconds()}};
}

nlohmann::json measure_world_memory(const std::vector<std::string>& words) {
  const int observations = std::stoi(words[0]);
  GridOfThings things(1000, 2);
  World world;
  std::vector<std::int64_t> resident;
  // One record in a hundred is a false detection between the things, and one a look that removes
  // such.
  for (int record = 0; std::ssize(resident) < 10; ++record) {
    const int thing = things.any();
    world.apply(record % 100 == 1 ? things.scan(thing)
                                  : things.single(thing, record % 100 == 0 ? 0.38 : 0));
    if (world.status().observations * 10 >= observations * (std::ssize(resident) + 1)) {
      resident.push_back(resident_memory());
    }
  }
  return {{"resident_bytes", resident},
          {"representatives", world.status().representatives},
          {"events", world.status().last_event}};
}

}  // namespace credent::bench
