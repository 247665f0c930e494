#include "host/world/meaning/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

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

RelationDeriver::Offer RelationDeriver::offer(const PlacementGrid::Entry& subject, std::int64_t id,
                                              const PlacementGrid::Member& object) const {
  const Placement& own = subject.second.placement;
  const double probability = object.weight * geometric_probability(type_, own, object.placement);
  if (!(subject.second.weight * probability >= least_derived)) return {subject.first, id};
  const double squared = (own.position - object.placement.position).squaredNorm();
  return {subject.first,
          id,
          probability * subject.second.weight,
          {-std::min(probability, 0.5), squared, id}};
}

RelationDeriver::Changes RelationDeriver::follow(const SceneView& scene,
                                                 std::span<const std::int64_t> changed) {
  std::vector<std::int64_t> ids(changed.begin(), changed.end());
  sort_ids(ids);
  struct Move {
    std::int64_t id;
    std::optional<PlacementGrid::Member> from, to;
  };
  std::vector<Move> moves;
  Changes changes;
  std::size_t still_subjects = 0;
  for (const std::int64_t id : ids) {
    const std::optional<Placement> placement =
        scene.contains(id) ? scene.placement(id) : std::nullopt;
    const auto enter = [&](PlacementGrid& grid, const std::string& type) {
      const double weight = !placement ? 0 : type.empty() ? 1 : scene.is_a(id, type);
      Move move{id};
      if (const PlacementGrid::Member* old = grid.find(id)) move.from = *old;
      if (weight >= least_derived) move.to = {*placement, std::min(weight, 1.0)};
      move.to ? grid.put(id, *move.to) : grid.erase(id);
      return move;
    };
    const Move subject = enter(subjects_, type_.subject);
    if (subject.from || subject.to) changes.subjects.push_back(id);
    still_subjects += subject.to ? 1 : 0;
    if (const Move object = enter(objects_, type_.object); object.from || object.to) {
      moves.push_back(object);
    }
  }
  if (still_subjects == subjects_.members().size()) return changes;
  for (const auto& [id, from, to] : moves) {
    for (const auto* place : {&to, &from}) {
      if (!*place) continue;
      subjects_.around((*place)->placement, type_.distance, around_);
      for (const PlacementGrid::Entry* subject : around_) {
        if (std::ranges::binary_search(changes.subjects, subject->first)) continue;
        const Offer now = to ? offer(*subject, id, *to) : Offer{subject->first, id};
        if (place == &to ? now.probability > 0
                         : now.probability == 0 && offer(*subject, id, **place).probability > 0) {
          changes.offers.push_back(now);
        }
      }
    }
  }
  return changes;
}

RelationDeriver::Choice RelationDeriver::derive(std::int64_t subject) {
  const auto own = subjects_.members().find(subject);
  if (own == subjects_.members().end()) return {};
  objects_.around(own->second.placement, type_.distance, around_);
  // Without its own weight, which the shares below begin with.
  const PlacementGrid::Entry whole(subject, {own->second.placement});
  double left = own->second.weight;
  ranked_.clear();
  for (const PlacementGrid::Entry* object : around_) {
    if (object->first == subject) continue;
    const Offer one = offer(whole, object->first, object->second);
    if (left * one.probability >= least_derived || (type_.unique && one.probability > 0)) {
      ranked_.push_back(one);
    }
  }
  Choice choice;
  if (type_.unique) {
    std::ranges::sort(ranked_, {}, &Offer::rank);
  } else if (std::ssize(ranked_) > max_relations_per_subject) {
    std::ranges::nth_element(ranked_, ranked_.begin() + max_relations_per_subject, {},
                             &Offer::rank);
    choice.bar = ranked_[max_relations_per_subject].rank;
  }
  choice.related.reserve(std::min<std::size_t>(ranked_.size(), max_relations_per_subject));
  for (const Offer& one : ranked_) {
    if (std::ssize(choice.related) == max_relations_per_subject) break;
    const double probability = left * one.probability;
    if (probability >= least_derived) choice.related.push_back({one.object, probability});
    if (type_.unique) left *= 1 - one.probability;
  }
  std::ranges::sort(choice.related, {}, &RelatedEntity::id);
  return choice;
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
