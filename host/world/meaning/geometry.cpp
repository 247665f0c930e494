#include "host/world/meaning/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <tuple>

namespace credent::meaning {
namespace {

/// Less likely relations, and members of a type, are left out.
constexpr double least_derived = 0.05;
constexpr double least_cell = 0.5;

double geometric_probability(const RelationType& type, const Placement& subject,
                             const Placement& object) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Eigen::Vector3d offset = subject.position - object.position;
  const Eigen::Vector3d variance = subject.variance + object.variance;
  // Most pairs that share a cell of the grid are far from any relation.
  for (int axis = 0; axis < 2; ++axis) {
    const double gap =
        std::abs(offset[axis]) - (subject.size[axis] + object.size[axis]) / 2 - type.distance;
    if (gap > 0 && gap * gap > 9 * variance.sum() + 1e-10) return 0;
  }
  const auto within = [&](int axis) {
    const double half = object.size[axis] / 2 + type.distance;
    return share_between(offset[axis], variance[axis], -half, half);
  };
  const bool smaller = subject.size.head<2>().prod() < object.size.head<2>().prod();
  const double clearance = offset.z() - (subject.size.z() + object.size.z()) / 2;
  switch (type.geometry) {
    case RelationGeometry::near: {
      const Eigen::Vector3d gap =
          (offset.cwiseAbs() - (subject.size + object.size) / 2).cwiseMax(0);
      const double length = gap.norm();
      const double spread = length > 0 ? (gap / length).cwiseAbs2().dot(variance) : variance.mean();
      return share_between(length, spread, -type.distance, type.distance);
    }
    case RelationGeometry::on: {
      if (offset.z() < 0 || (offset.z() == 0 && !smaller)) return 0;
      return within(0) * within(1) *
             share_between(clearance, variance.z(), -type.distance, type.distance);
    }
    case RelationGeometry::above:
      if (offset.z() <= 0) return 0;
      return within(0) * within(1) *
             share_between(clearance, variance.z(), -type.distance, infinity);
    case RelationGeometry::inside:
      return smaller ? within(0) * within(1) * within(2) : 0;
    case RelationGeometry::none:
      break;
  }
  return 0;
}

}  // namespace

RelationDeriver::RelationDeriver(const RelationType& type)
    : type_(type),
      subjects_(std::max(type.distance, least_cell)),
      objects_(std::max(type.distance, least_cell)) {}

void RelationDeriver::follow(const SceneView& scene, std::int64_t id,
                             std::set<std::int64_t>& subjects) {
  const std::optional<Placement> placement =
      scene.contains(id) ? scene.placement(id) : std::nullopt;
  const auto enter = [&](PlacementGrid& grid, const std::string& type) {
    const double weight = !placement ? 0 : type.empty() ? 1 : scene.is_a(id, type);
    if (weight >= least_derived) {
      grid.put(id, {*placement, std::min(weight, 1.0)});
    } else {
      grid.erase(id);
    }
    return weight >= least_derived;
  };
  const bool was_subject = subjects_.find(id) != nullptr;
  if (enter(subjects_, type_.subject) || was_subject) subjects.insert(id);
  std::vector<std::int64_t> around;
  const auto add_related = [&](const Placement& object) {
    around.clear();
    subjects_.around(object, type_.distance, around);
    for (const std::int64_t subject : around) {
      if (!subjects.contains(subject) &&
          geometric_probability(type_, subjects_.find(subject)->placement, object) >=
              least_derived) {
        subjects.insert(subject);
      }
    }
  };
  if (const PlacementGrid::Member* old = objects_.find(id)) add_related(old->placement);
  if (enter(objects_, type_.object)) add_related(*placement);
}

std::vector<RelatedEntity> RelationDeriver::derive(std::int64_t subject) const {
  const PlacementGrid::Member* own = subjects_.find(subject);
  if (own == nullptr) return {};
  std::vector<std::int64_t> candidates;
  objects_.around(own->placement, type_.distance, candidates);
  sort_ids(candidates);

  // Of several that are equally sure, the nearest comes first.
  std::vector<std::tuple<double, double, std::int64_t, double>> ranked;
  for (const std::int64_t id : candidates) {
    if (id == subject) continue;
    const PlacementGrid::Member& other = *objects_.find(id);
    const double probability =
        other.weight * geometric_probability(type_, own->placement, other.placement);
    if (!(probability >= least_derived)) continue;
    ranked.emplace_back(-std::min(probability, 0.5),
                        (own->placement.position - other.placement.position).squaredNorm(), id,
                        probability);
  }
  std::make_heap(ranked.begin(), ranked.end(), std::greater<>());

  std::vector<RelatedEntity> related;
  double left = own->weight;
  for (;
       !ranked.empty() && std::ssize(related) < max_relations_per_subject && left >= least_derived;
       ranked.pop_back()) {
    std::pop_heap(ranked.begin(), ranked.end(), std::greater<>());
    const auto& [doubt, distance, id, probability] = ranked.back();
    if (left * probability >= least_derived) related.push_back({id, left * probability});
    if (type_.unique) left *= 1 - probability;
  }
  std::sort(related.begin(), related.end(), [](auto a, auto b) { return a.id < b.id; });
  return related;
}

void RelationDeriver::save(StateWriter& writer) const {
  subjects_.save(writer);
  objects_.save(writer);
}

void RelationDeriver::load(StateReader& reader) {
  subjects_.load(reader);
  objects_.load(reader);
}

}  // namespace credent::meaning
