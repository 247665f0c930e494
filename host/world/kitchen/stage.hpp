#pragma once

// One table of the simulated kitchen, with its things and the people who move them.

#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "credent/world/kitchen_simulator.hpp"
#include "host/learn/random.hpp"

namespace credent::kitchen {

inline constexpr int frames_per_second = 10;

/// A kind of thing, with its usual size in metres and colours.
struct PropKind {
  std::string_view type;
  Eigen::Vector3d size;
  std::vector<std::string_view> colours;
  /// Whether the detector has a name for it.
  bool named = true;
};

[[nodiscard]] std::span<const PropKind> prop_kinds();
[[nodiscard]] const PropKind& prop_kind(std::string_view type);

class Dice : public Random {
 public:
  using Random::Random;

  double between(double low, double high) { return low + (high - low) * uniform(); }
  Eigen::Vector3d between(const Eigen::Vector3d& low, const Eigen::Vector3d& high);
  bool chance(double probability) { return uniform() < probability; }
  double normal();
  Eigen::Vector3d normal3();
  int poisson(double mean);
  template <class List>
  auto& pick(List& list) {
    return list[bits() % std::size(list)];
  }
};

/// A stretch of a script. Its `start` may set the goals of the person, who gets there by its end.
struct Cue {
  double seconds = 0;
  std::function<void()> start = {};
};

/// A person and their hand. Things go by their positions in `Stage::things`.
struct Actor {
  int body = -1;
  /// -1 for one whose hands never show.
  int hand = -1;
  int held = -1;
  std::deque<Cue> script;
  Eigen::Vector3d body_goal = Eigen::Vector3d::Zero();
  Eigen::Vector3d hand_goal = Eigen::Vector3d::Zero();

  Eigen::Vector3d body_start = Eigen::Vector3d::Zero();
  Eigen::Vector3d hand_start = Eigen::Vector3d::Zero();
  int frames = 0;
  int frames_done = 0;
};

enum class Gaze : std::uint8_t {
  close,
  /// A glance a second, with ten times the noise and no details.
  far,
  away
};

/// Positions are relative to the floor under the middle of the table.
struct Stage {
  Stage(std::uint64_t seed, std::uint64_t number) : dice(seed, 2 * number) {}

  Dice dice;
  std::vector<KitchenThing> things;
  Actor player;
  /// Walks by in front of the table, if there is one.
  Actor visitor;
  Gaze gaze = Gaze::close;
  /// Adds one round of the scene to the scripts.
  std::function<void()> next_round;
  int rounds = 0;

  /// A thing that stands at this point.
  int add(std::string_view type, const Eigen::Vector3d& foot, bool present = true);
  [[nodiscard]] Eigen::Vector3d& at(int thing) { return things[thing].placement.position; }
  /// Where a hand holds it.
  [[nodiscard]] Eigen::Vector3d grip(int thing) const;
  /// Plays one frame.
  void advance();

 private:
  void move(Actor& actor);
};

/// Furnishes a stage, which must not move afterwards, and gives it its script.
void set_scene(Stage& stage, KitchenScene scene);
/// A table with `count` - 1 things on it, at most ten in all, and no script.
void set_still_life(Stage& stage, int count);

}  // namespace credent::kitchen
