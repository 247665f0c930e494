#pragma once

// Relations that follow from where things are.

#include <cstdint>
#include <set>
#include <vector>

#include "credent/world/relations.hpp"
#include "host/world/meaning/placement_grid.hpp"

namespace credent::meaning {

/// The entities that one type of relation can join.
class RelationDeriver {
 public:
  explicit RelationDeriver(const RelationType& type);

  /// Takes an entity's present state, and adds the subjects whose relations that may change.
  void follow(const SceneView& scene, std::int64_t id, std::set<std::int64_t>& subjects);
  /// At most `max_relations_per_subject`, by ascending id.
  [[nodiscard]] std::vector<RelatedEntity> derive(std::int64_t subject) const;

  void save(StateWriter& writer) const;
  void load(StateReader& reader);

 private:
  RelationType type_;
  PlacementGrid subjects_;
  PlacementGrid objects_;
};

}  // namespace credent::meaning
