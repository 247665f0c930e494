#pragma once

// A world's configuration file. docs/reference/world-model.md lists the keys named here.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "credent/world/concept_learning.hpp"
#include "credent/world/scene_rules.hpp"
#include "credent/world/world.hpp"
#include "host/world/dynamic/motion.hpp"
#include "host/world/dynamic/topology.hpp"

namespace credent::dynamic {

struct ExistenceSettings {
  /// A hypothesis enters the scene at the first, asks to be looked at below the second, and is
  /// deleted below the third.
  double creation = 0.6;
  double reconfirmation = 0.5;
  double deletion = 0.1;
  /// Seconds in which the existence halves unobserved: of an entity at rest, of one that was last
  /// seen moving, and at most, of a hypothesis that has not entered the scene.
  double half_life = 3600;
  double moving_half_life = 30;
  double tentative_half_life = 10;
  /// Beyond this, those give way that are nearest to their next threshold.
  std::int64_t max_representatives = 1'000'000;
};

struct AssociationSettings {
  /// New entities for each observation, per unit of area or volume. More tells close neighbours
  /// apart sooner, and makes more duplicates.
  double birth_density = 1e-3;
  /// How many deleted representatives are kept, to be recognised when they return.
  int remembered = 128;
  /// The probability that it takes to recognise an entity by its attributes alone.
  double recognition = 0.9;
};

struct SensorSettings {
  double detection_probability = 0.9;
  double clutter = 0;
  /// By default 0.8, or 0.3 in clutter.
  std::optional<double> confidence;
};

struct HistorySettings {
  double seconds = 3600;
  double megabytes = 32;
  /// A representative's past is kept no finer than this many seconds.
  double interval = 0.1;
};

/// Empty fields match everything.
struct AgingRule {
  std::string type;
  std::string context;
  std::string place;
  double half_life = 0;
};

struct MotionRule {
  std::string type;
  MotionModel model;
};

struct Settings {
  std::string text;

  ExistenceSettings existence;
  AssociationSettings association;
  HistorySettings history;
  /// A time further than this from the scene's is believed only when others follow it.
  double max_gap = 3600;
  /// The fewest seconds between two `updated` events of a representative that is just observed.
  double update_interval = 0;
  SensorSettings any_sensor;
  std::map<std::string, SensorSettings, std::less<>> sensors;
  /// The first that matches holds. The last of `motion` matches everything.
  std::vector<AgingRule> aging;
  std::vector<MotionRule> motion;
  Topology topology;
  Scheme scheme;
  std::map<std::string, Task, std::less<>> tasks;
  MatchOptions matching;
  ConceptLearningOptions learning;
  /// Whether concepts are learned unasked. By default, once there are any.
  std::optional<bool> learns;
  SceneRules rules;

  /// From the files that the text names.
  std::vector<ConceptModule> concepts;
  std::string network;
};

/// Throws InvalidArgument with file, line and cause. Without `files`, no file is read.
[[nodiscard]] Settings read_settings(const WorldConfig& config, bool files);

}  // namespace credent::dynamic
