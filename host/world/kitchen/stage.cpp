#include "host/world/kitchen/stage.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace credent::kitchen {
namespace {

const Eigen::Vector3d grip_offset{0, 0.05, 0.03};

}  // namespace

std::span<const PropKind> prop_kinds() {
  static const std::vector<PropKind> kinds = {
      {"table", {1.6, 0.9, 0.75}, {"brown"}},
      {"chest", {0.8, 0.48, 1.0}, {"brown", "white"}},
      {"person", {0.45, 0.3, 1.72}, {"blue", "red", "green", "grey"}},
      {"hand", {0.09, 0.16, 0.04}, {"brown", "beige"}},
      {"cup", {0.08, 0.08, 0.1}, {"red", "blue", "white"}},
      {"plate", {0.22, 0.22, 0.025}, {"white", "blue"}},
      {"kettle", {0.16, 0.16, 0.24}, {"grey", "white"}},
      {"bread", {0.13, 0.09, 0.06}, {"brown", "beige"}},
      {"cucumber", {0.25, 0.045, 0.045}, {"green"}},
      {"card", {0.06, 0.09, 0.01}, {"blue"}},
      {"plant", {0.2, 0.2, 0.36}, {"green"}},
      {"can", {0.26, 0.12, 0.18}, {"green", "grey"}},
      {"toy", {0.05, 0.15, 0.17}, {"yellow"}, false},
  };
  return kinds;
}

const PropKind& prop_kind(std::string_view type) {
  return *std::ranges::find(prop_kinds(), type, &PropKind::type);
}

Eigen::Vector3d Dice::between(const Eigen::Vector3d& low, const Eigen::Vector3d& high) {
  return {between(low.x(), high.x()), between(low.y(), high.y()), between(low.z(), high.z())};
}

double Dice::normal() {
  const double radius = std::sqrt(-2 * std::log1p(-uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

Eigen::Vector3d Dice::normal3() { return {normal(), normal(), normal()}; }

int Dice::poisson(double mean) {
  int count = 0;
  for (double left = mean + std::log1p(-uniform()); left > 0; left += std::log1p(-uniform())) {
    ++count;
  }
  return count;
}

int Stage::add(std::string_view type, const Eigen::Vector3d& foot, bool present) {
  const PropKind& kind = prop_kind(type);
  KitchenThing& thing = things.emplace_back();
  thing.type = type;
  thing.colour = dice.pick(kind.colours);
  thing.present = present;
  // Furniture has its exact size, so that scripts know how high it is.
  const double spread = type == "table" || type == "chest" ? 0 : 0.04;
  thing.placement.size = kind.size + spread * kind.size.cwiseProduct(dice.normal3());
  thing.placement.position = foot + Eigen::Vector3d(0, 0, thing.placement.size.z() / 2);
  return static_cast<int>(things.size()) - 1;
}

Eigen::Vector3d Stage::grip(int thing) const { return things[thing].position() + grip_offset; }

void Stage::advance() {
  if (!next_round) return;
  if (player.script.empty() && player.frames_done == player.frames) {
    next_round();
    ++rounds;
  }
  for (KitchenThing& thing : things) thing.placement.velocity.setZero();
  move(player);
  if (visitor.body >= 0) move(visitor);
}

void Stage::move(Actor& actor) {
  while (actor.frames_done == actor.frames) {
    if (actor.script.empty()) return;
    const Cue cue = std::move(actor.script.front());
    actor.script.pop_front();
    actor.body_goal = actor.body_start = at(actor.body);
    if (actor.hand >= 0) actor.hand_goal = actor.hand_start = at(actor.hand);
    actor.frames = static_cast<int>(std::lround(cue.seconds * frames_per_second));
    actor.frames_done = 0;
    if (cue.start) cue.start();
  }
  // The course of least jerk, which people's arms follow closely.
  const double t = static_cast<double>(++actor.frames_done) / actor.frames;
  const double share = t * t * t * (10 - 15 * t + 6 * t * t);
  const double rate = 30 * t * t * (1 - t) * (1 - t) * frames_per_second / actor.frames;
  const Eigen::Vector3d walk = actor.body_goal - actor.body_start;
  at(actor.body) = actor.body_start + share * walk;
  things[actor.body].placement.velocity = rate * walk;
  if (actor.hand < 0) return;

  const Eigen::Vector3d way = actor.hand_goal - actor.hand_start;
  const Eigen::Vector3d arc{0, 0, 0.6 * std::min((way - walk).norm(), 0.5)};
  Placement& hand = things[actor.hand].placement;
  hand.position = actor.hand_start + share * way + share * (1 - share) * arc;
  hand.velocity = rate * (way + (1 - 2 * share) * arc);
  if (actor.held >= 0) {
    at(actor.held) = hand.position - grip_offset;
    things[actor.held].placement.velocity = hand.velocity;
  }
}

}  // namespace credent::kitchen
