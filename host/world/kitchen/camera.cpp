#include "host/world/kitchen/camera.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace credent::kitchen {
namespace {

using Point = Eigen::Vector3d;

/// The robot's head, relative to the stage.
const Point eye{0, -2.2, 1.6};
constexpr double far_noise_factor = 10;
constexpr double wrong_label_share = 0.08;
/// A thing this near to a hand is seen half as often.
constexpr double covered_distance = 0.1;

struct Box {
  Point low;
  Point high;

  [[nodiscard]] bool holds(const Point& point) const {
    return (point.array() >= low.array()).all() && (point.array() <= high.array()).all();
  }
};

const Box whole_stage{{-2, -1.4, 0}, {2, 1.2, 2}};
const Box table_only{{-0.95, -0.6, 0}, {0.95, 0.6, 2}};
const Box behind_robot{{-2, -4.5, 0}, {2, -2.5, 2}};
/// Half of the clutter falls here, where it does most harm.
const Box over_table{{-0.8, -0.45, 0.75}, {0.8, 0.45, 1.35}};

/// What lies behind an upright thing as the robot sees it, up to the thing's height.
struct Shadow {
  explicit Shadow(const KitchenThing& thing)
      : ray((thing.position() - eye).head<2>().normalized()),
        top(thing.position().z() + thing.placement.size.z() / 2) {
    const double distance = (thing.position() - eye).head<2>().norm();
    slope = thing.placement.size.x() / 2 / distance;
    from = distance + thing.placement.size.y() / 2;
    to = top >= eye.z() ? from + 4 : from * (eye.z() - over_table.low.z()) / (eye.z() - top);
  }

  [[nodiscard]] Eigen::Vector2d side() const { return {-ray.y(), ray.x()}; }
  [[nodiscard]] bool hides(const KitchenThing& thing) const {
    const Eigen::Vector2d offset = (thing.position() - eye).head<2>();
    const double along = offset.dot(ray);
    const double head = thing.position().z() + thing.placement.size.z() / 2;
    return along > from && along < to && std::abs(offset.dot(side())) < slope * along &&
           (top >= eye.z() || head < eye.z() + (top - eye.z()) * along / from);
  }

  Eigen::Vector2d ray;
  double top;
  double slope = 0;
  double from = 0;
  double to = 0;
};

bool is_furniture(const KitchenThing& thing) { return thing.placement.size.x() > 0.7; }

void write_shadow(JsonWriter& json, const Shadow& shadow, const Point& origin) {
  json.begin_object().key("polygon").begin_array();
  for (const auto& [along, side] :
       {std::pair(shadow.from, -1), {shadow.to, -1}, {shadow.to, 1}, {shadow.from, 1}}) {
    write_point(json, (origin + eye).head<2>() +
                          along * (shadow.ray + side * shadow.slope * shadow.side()));
  }
  json.end_array();
  write_point(json.key("height"), Eigen::Vector2d(0, shadow.top));
  json.end_object();
}

}  // namespace

void write_point(JsonWriter& json, const Eigen::Ref<const Eigen::VectorXd>& point) {
  json.begin_array();
  for (const double coordinate : point) json.value(std::round(coordinate * 1e4) / 1e4);
  json.end_array();
}

void Camera::write_detection(JsonWriter& json, const KitchenThing& thing, Gaze gaze) {
  const auto label = [&](std::string_view key, std::string_view right, std::string_view wrong) {
    const bool mistaken = dice_.chance(wrong_label_share);
    json.key(key).begin_object().field(mistaken ? wrong : right, 0.8).end_object();
  };
  const double noise = options_.noise * (gaze == Gaze::far ? far_noise_factor : 1);
  json.begin_object().key("attributes").begin_object();
  json.key("position").begin_object();
  write_point(json.key("mean"), origin_ + thing.position() + noise * dice_.normal3());
  json.field("deviation", noise).end_object();

  const Point& size = thing.placement.size;
  const double spread = 0.006 + std::round(30 * size.maxCoeff()) / 1000;
  json.key("size").begin_object();
  write_point(json.key("mean"), (size + spread * dice_.normal3()).cwiseMax(0.001));
  json.field("deviation", std::round(spread * 1000) / 1000).end_object();

  const std::span<const PropKind> kinds = prop_kinds();
  label("colour", thing.colour, dice_.pick(dice_.pick(kinds).colours));
  const PropKind& other = dice_.pick(kinds);
  if (prop_kind(thing.type).named) label("type", thing.type, other.named ? other.type : "cup");
  constexpr std::array faces = {"sun", "moon", "star"};
  if (thing.face_up) label("face", thing.face, dice_.pick(faces));
  if (thing.moisture && gaze == Gaze::close) {
    json.key("moisture").begin_object();
    json.field("mean", std::round(1000 * *thing.moisture + 30 * dice_.normal()) / 1000);
    json.field("deviation", 0.03).end_object();
  }
  json.end_object().end_object();
}

int Camera::look(const Stage& stage, double time, std::string& log) {
  const bool still = !stage.next_round;
  const bool away = stage.gaze == Gaze::away;
  const Box& view = away ? behind_robot : still ? table_only : whole_stage;
  std::vector<Shadow> shadows;
  for (const KitchenThing& thing : stage.things) {
    if (options_.occlusion && !still && thing.present && view.holds(thing.position()) &&
        thing.placement.size.z() > 0.15 && !is_furniture(thing)) {
      shadows.emplace_back(thing);
    }
  }

  std::vector<KitchenThing> seen;
  for (const KitchenThing& thing : stage.things) {
    if (!thing.present || !view.holds(thing.position())) continue;
    double chance = options_.detection_probability;
    if (options_.occlusion && !still && !is_furniture(thing)) {
      const Point& hand = stage.things[stage.player.hand].position();
      if (thing.type != "hand" && (hand - thing.position()).norm() < covered_distance) chance /= 2;
      if (std::ranges::any_of(shadows, [&](const Shadow& s) { return s.hides(thing); })) chance = 0;
    }
    if (dice_.chance(chance)) seen.push_back(thing);
  }
  // A bare wall gives no false detections, so that there are looks that saw nothing.
  const double clutter = away ? 0 : options_.clutter;
  for (int left = dice_.poisson(clutter); left > 0; --left) {
    const std::span<const PropKind> small = prop_kinds().subspan(2);
    const PropKind& kind = dice_.pick(small);
    const Box& box = dice_.chance(0.5) ? over_table : view;
    seen.push_back(
        {.type = std::string(kind.type),
         .colour = std::string(dice_.pick(kind.colours)),
         .placement = {.position = dice_.between(box.low, box.high), .size = kind.size}});
  }
  dice_.shuffle(seen);

  JsonWriter json(log);
  json.begin_object().field("time", time).field("sensor", "synthetic camera");
  const double density = clutter / 2 / (over_table.high - over_table.low).prod();
  json.field("clutter", std::round(density * 1000) / 1000).key("view").begin_object();
  write_point(json.key("min"), origin_ + view.low);
  write_point(json.key("max"), origin_ + view.high);
  json.end_object();
  if (!shadows.empty()) {
    json.key("hidden").begin_array();
    for (const Shadow& shadow : shadows) write_shadow(json, shadow, origin_);
    json.end_array();
  }
  json.key("detections").begin_array();
  for (const KitchenThing& thing : seen) write_detection(json, thing, stage.gaze);
  json.end_array().end_object();
  log += '\n';
  return static_cast<int>(seen.size());
}

}  // namespace credent::kitchen
