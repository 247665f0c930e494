#pragma once

// Lines of a log, and a world that keeps its events.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "credent/world/world.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {

/// `more` is further attributes, each after a comma.
inline std::string detection(double x, double y, std::string_view more = "",
                             double deviation = 0.1) {
  return fmt::format(R"({{"attributes": {{"position": {{"mean": [{}, {}], "deviation": {}}}{}}}}})",
                     x, y, deviation, more);
}

/// A record from an object and further members.
inline std::string stamped(double time, std::string_view object, std::string_view more = "") {
  return fmt::format(R"({{"time": {}{}, {})", time, more, object.substr(1));
}

inline std::string seen(double time, double x, double y, std::string_view more = "",
                        double deviation = 0.1) {
  return stamped(time, detection(x, y, more, deviation));
}

inline std::string named(double time, std::string_view name, double x, double y,
                         std::string_view more = "") {
  return stamped(time, detection(x, y, more), fmt::format(R"(, "entity": "{}")", name));
}

inline constexpr std::string_view whole_room = R"(, "view": {"min": [-10, -10], "max": [10, 10]})";

inline std::string scan(double time, const std::vector<std::string>& detections,
                        std::string_view more = whole_room) {
  return fmt::format(R"({{"time": {}, "detections": [{}]{}}})", time, fmt::join(detections, ", "),
                     more);
}

inline std::string tick(double time) {
  return fmt::format(R"({{"time": {}, "clock": "tick"}})", time);
}

inline Eigen::VectorXd mean_of(const Representative& representative,
                               std::string_view attribute = "position") {
  const Belief* belief = find_attribute(representative.attributes, attribute);
  return belief != nullptr ? belief->mean() : Eigen::VectorXd::Constant(3, 1e99);
}

inline std::vector<std::int64_t> ids_of(const Scene& scene) {
  std::vector<std::int64_t> ids;
  for (const Representative& each : scene.representatives) ids.push_back(each.id);
  return ids;
}

class LoggedWorld : public World {
 public:
  explicit LoggedWorld(const std::string& yaml = "") : World({yaml}) {}

  /// The representatives of its observations.
  std::vector<std::int64_t> feed(const std::string& line) {
    const WorldChanges& changes = apply(line);
    events.insert(events.end(), changes.events.begin(), changes.events.end());
    return changes.representatives;
  }

  /// The events since the last call, except for updates, as "KIND ID CAUSE NAME".
  std::vector<std::string> news() {
    std::vector<std::string> list;
    for (; told_ < events.size(); ++told_) {
      const WorldEvent& event = events[told_];
      if (event.kind == WorldEventKind::updated) continue;
      list.push_back(fmt::format("{} {}{}{}{}{}", event_kind_name(event.kind), event.representative,
                                 event.cause.empty() ? "" : " ", event.cause,
                                 event.name.empty() ? "" : " ", event.name));
    }
    return list;
  }

  [[nodiscard]] Representative at(std::int64_t id) const { return find({id}).value(); }
  [[nodiscard]] std::int64_t count() const { return status().representatives; }
  [[nodiscard]] std::vector<std::int64_t> ids(const std::string& query = "{}") const {
    return ids_of(scene(parse_scene_query(query)));
  }

  std::vector<WorldEvent> events;

 private:
  std::size_t told_ = 0;
};

class Noise {
 public:
  explicit Noise(unsigned seed = 1) : engine_(seed) {}

  double normal(double deviation) { return deviation * normal_(engine_); }
  double uniform(double most = 1) { return std::uniform_real_distribution(0.0, most)(engine_); }
  int below(int count) { return static_cast<int>(engine_() % count); }

 private:
  std::mt19937 engine_;
  std::normal_distribution<double> normal_;
};

}  // namespace credent::test
