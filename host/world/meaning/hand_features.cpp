#include "host/world/meaning/hand_features.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

namespace credent::meaning {
namespace {

/// Metres by which another object must be nearer to take a slot from the one that has it.
constexpr double incumbent_advantage = 0.1;
constexpr double unmeasured = std::numeric_limits<double>::quiet_NaN();

/// The members within `radius` as seen from above, by ascending id, with their distances.
std::vector<std::pair<double, std::int64_t>> within_radius(const PlacementGrid& grid,
                                                           const Eigen::Vector3d& centre,
                                                           double radius) {
  std::vector<const PlacementGrid::Entry*> around;
  grid.around({.position = centre}, radius, around);
  std::ranges::sort(around, {}, &PlacementGrid::Entry::first);
  std::vector<std::pair<double, std::int64_t>> found;
  for (const PlacementGrid::Entry* each : around) {
    const double distance = (each->second.placement.position - centre).head<2>().norm();
    if (distance <= radius) found.emplace_back(distance, each->first);
  }
  return found;
}

}  // namespace

HandFeatures::HandFeatures(const Network& network, IntentionOptions options)
    : options_(std::move(options)), grid_types_{options_.person, options_.hand} {
  check_intention_options(options_);
  layout_ = lay_out_features(network, options_);
  grid_types_.insert(grid_types_.end(), layout_.types.begin(), layout_.types.end());
  for (std::size_t grid = 0; grid < grid_types_.size(); ++grid) {
    grids_.emplace_back(grid < 2 ? options_.reach : options_.range);
  }
}

void HandFeatures::follow(const SceneView& scene, std::int64_t id) {
  const std::optional<Placement> placement =
      scene.contains(id) ? scene.placement(id) : std::nullopt;
  for (std::size_t grid = 0; grid < grids_.size(); ++grid) {
    if (placement && scene.is_a(id, grid_types_[grid]) > 0.5) {
      grids_[grid].put(id, {*placement});
    } else {
      grids_[grid].erase(id);
    }
  }
}

std::int64_t HandFeatures::person_at(const Eigen::Vector3d& position) const {
  const auto found = within_radius(people(), position, options_.reach);
  return found.empty() ? 0 : std::min_element(found.begin(), found.end())->second;
}

HandFeatures::Point HandFeatures::point(const PlacementGrid& grid, std::int64_t id,
                                        double time) const {
  const PlacementGrid::Member* member = id == 0 ? nullptr : grid.find(id);
  if (member == nullptr) return {};
  const Placement& at = member->placement;
  if (time - at.time > options_.stale) return {id, at.position};
  return {id, at.position + (time - at.time) * at.velocity, at.velocity};
}

std::vector<HandFeatures::Point> HandFeatures::hands_of(const RelationStore& relations,
                                                        std::int64_t person, double time) const {
  std::vector<std::int64_t> ids = {person};
  if (options_.hand != options_.person) {
    ids.clear();
    for (const RelatedEntity& part : relations.parts(person)) ids.push_back(part.id);
    const Eigen::Vector3d& centre = people().find(person)->placement.position;
    for (const auto& [distance, id] : within_radius(hands(), centre, options_.reach)) {
      if (!relations.whole(id) && person_at(hands().find(id)->placement.position) == person) {
        ids.push_back(id);
      }
    }
  }
  std::vector<Point> points;
  for (const std::int64_t id : ids) {
    const PlacementGrid::Member* hand = hands().find(id);
    if (hand != nullptr && time - hand->placement.time <= options_.stale) {
      points.push_back(point(hands(), id, time));
    }
  }
  return points;
}

void HandFeatures::bind(int type, const Point& person, std::span<const Point> hands,
                        Bindings& bindings) const {
  std::vector<std::int64_t*> slots;
  for (std::size_t slot = 0; slot < layout_.slot_types.size(); ++slot) {
    if (layout_.slot_types[slot] == type) slots.push_back(&bindings.objects[slot]);
  }
  const auto slot_with = [&](std::int64_t id) {
    return std::find_if(slots.begin(), slots.end(), [&](auto* slot) { return *slot == id; });
  };
  auto candidates = within_radius(objects(type), person.position, options_.range);
  std::erase_if(candidates, [&](const auto& candidate) { return candidate.second == person.id; });
  for (auto& [distance, id] : candidates) {
    if (!hands.empty()) distance = std::numeric_limits<double>::infinity();
    for (const Point& hand : hands) {
      distance =
          std::min(distance, (objects(type).find(id)->placement.position - hand.position).norm());
    }
    if (slot_with(id) != slots.end()) distance -= incumbent_advantage;
  }
  std::sort(candidates.begin(), candidates.end());
  candidates.resize(std::min(candidates.size(), slots.size()));
  for (std::int64_t* slot : slots) {
    const auto is_bound = [&](const auto& candidate) { return candidate.second == *slot; };
    if (std::none_of(candidates.begin(), candidates.end(), is_bound)) *slot = 0;
  }
  for (const auto& [distance, id] : candidates) {
    if (slot_with(id) == slots.end()) **slot_with(0) = id;
  }
}

std::vector<double> HandFeatures::measure(const RelationStore& relations, std::int64_t person,
                                          double time, Bindings& bindings) const {
  bindings.objects.resize(layout_.slot_types.size());
  bindings.close.resize(layout_.columns.size());
  const Point body = point(people(), person, time);
  const std::vector<Point> own_hands = hands_of(relations, person, time);
  for (int type = 0; type < std::ssize(layout_.types); ++type) {
    bind(type, body, own_hands, bindings);
  }
  const auto bound = [&](int slot) {
    return slot < 0 ? Point{}
                    : point(objects(layout_.slot_types[slot]), bindings.objects[slot], time);
  };

  std::vector<double> values;
  values.reserve(layout_.columns.size());
  for (const FeatureColumn& column : layout_.columns) {
    const Point first = bound(column.first);
    // The hand that is nearest to the object, or without one the fastest.
    const auto rank = [&](const Point& hand) {
      return first.id != 0 ? (hand.position - first.position).norm() : -hand.velocity.norm();
    };
    const auto hand = std::min_element(own_hands.begin(), own_hands.end(),
                                       [&](auto& a, auto& b) { return rank(a) < rank(b); });
    const std::array<Point, 4> ends = {hand == own_hands.end() ? Point{} : *hand, body, first,
                                       bound(column.second)};
    const FeatureRule& rule = column.rule;
    const Point& from = ends[static_cast<int>(rule.from)];
    const Point& to = ends[static_cast<int>(rule.to)];
    const bool both = from.id != 0 && to.id != 0;
    const Eigen::Vector3d offset = to.position - from.position;
    const auto answer = [&](bool yes) { return yes != column.reversed ? 1.0 : 0.0; };

    double value = unmeasured;
    switch (rule.measure) {
      case FeatureMeasure::distance:
        if (both) value = offset.norm();
        break;
      case FeatureMeasure::closing_speed:
        if (both) value = (from.velocity - to.velocity).dot(offset.normalized());
        break;
      case FeatureMeasure::speed:
        if (from.id != 0) value = from.velocity.norm();
        break;
      case FeatureMeasure::held: {
        std::int64_t& close = bindings.close[values.size()];
        const std::int64_t before =
            std::exchange(close, both && offset.norm() <= rule.within ? to.id : 0);
        if (both) value = answer(close != 0 && close == before);
        break;
      }
      case FeatureMeasure::present:
        value = answer(to.id != 0);
        break;
      case FeatureMeasure::relation:
        if (both) value = answer(relations.probability(rule.relation, from.id, to.id) > 0.5);
        break;
    }
    values.push_back(value);
  }
  return values;
}

void HandFeatures::save(StateWriter& writer) const {
  writer.put_count(grids_.size());
  for (const PlacementGrid& grid : grids_) grid.save(writer);
}

void HandFeatures::load(StateReader& reader) {
  StateReader::require(reader.get_count() == grids_.size());
  for (PlacementGrid& grid : grids_) grid.load(reader);
}

}  // namespace credent::meaning
