#pragma once

// A scene that a test arranges by hand, with the relations and situations that follow it.

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "credent/world/scene_rules.hpp"

namespace credent::test {

class StagedScene : public SceneView {
 public:
  struct Thing {
    std::string type;
    Placement placement;
    std::map<std::string, double, std::less<>> values = {};
  };

  explicit StagedScene(const std::string& text = "")
      : rules(parse_scene_rules(text)), relations(rules.relations), situations(rules.situations) {}

  Thing& put(std::int64_t id, const std::string& type, const Eigen::Vector3d& position,
             const Eigen::Vector3d& size = Eigen::Vector3d::Zero(), double deviation = 1e-3) {
    changed.push_back(id);
    return things[id] = {type,
                         {.time = now,
                          .position = position,
                          .variance = Eigen::Vector3d::Constant(deviation * deviation),
                          .size = size}};
  }
  void remove(std::int64_t id) {
    changed.push_back(id);
    things.erase(id);
  }
  /// The changes of situations, as in "+laid:1 -bare:1".
  std::string advance(double time) {
    now = time;
    const auto touched = relations.update(*this, time, std::exchange(changed, {}));
    std::string text;
    for (const SituationChange& change : situations.update(*this, relations, time, touched)) {
      text += (text.empty() ? "" : " ") + std::string(change.begun ? "+" : "-") +
              change.situation.name + ":" + std::to_string(change.situation.subject);
    }
    return text;
  }

  bool contains(std::int64_t id) const override { return things.contains(id); }
  std::optional<Placement> placement(std::int64_t id) const override {
    ++questions;
    return contains(id) ? std::optional(things.at(id).placement) : std::nullopt;
  }
  double is_a(std::int64_t id, std::string_view type) const override {
    ++questions;
    return contains(id) && things.at(id).type == type ? 1 : 0;
  }
  double probability_of(std::int64_t id, std::string_view attribute,
                        std::string_view value) const override {
    return number(id, std::string(attribute) + "=" + std::string(value)).value_or(0);
  }
  double probability_between(std::int64_t id, std::string_view attribute, int, double low,
                             double high) const override {
    const std::optional<double> value = number(id, attribute);
    return value && *value >= low && *value <= high ? 1 : 0;
  }

  SceneRules rules;
  RelationStore relations;
  SituationEngine situations;
  std::map<std::int64_t, Thing> things;
  std::vector<std::int64_t> changed;
  double now = 0;
  mutable int questions = 0;

 private:
  std::optional<double> number(std::int64_t id, std::string_view name) const {
    if (!contains(id)) return std::nullopt;
    const auto found = things.at(id).values.find(name);
    return found == things.at(id).values.end() ? std::nullopt : std::optional(found->second);
  }
};

}  // namespace credent::test
