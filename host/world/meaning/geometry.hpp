#pragma once

// Relations that follow from where things are.

#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "credent/world/relations.hpp"
#include "host/world/meaning/placement_grid.hpp"

namespace credent::meaning {

/// The entities that one type of relation can join.
class RelationDeriver {
 public:
  /// Orders a subject's objects: the surer first, and of equally sure ones the nearest.
  using Rank = std::tuple<double, double, std::int64_t>;

  /// How a subject stands to an object.
  struct Offer {
    std::int64_t subject = 0;
    std::int64_t object = 0;
    /// 0 if it is too unlikely to be kept. That a subject has one object is not yet allowed for.
    double probability = 0;
    Rank rank = {};
  };
  struct Changes {
    /// Those that changed themselves, ascending.
    std::vector<std::int64_t> subjects;
    /// For the other subjects, the changed objects that they are or were related to.
    std::vector<Offer> offers;
  };
  struct Choice {
    /// At most `max_relations_per_subject`, by ascending id.
    std::vector<RelatedEntity> related;
    /// Of the best object for which that left no room.
    std::optional<Rank> bar;
  };

  explicit RelationDeriver(const RelationType& type);

  /// Takes the present state of entities.
  [[nodiscard]] Changes follow(const SceneView& scene, std::span<const std::int64_t> changed);
  [[nodiscard]] Choice derive(std::int64_t subject);

  void save(StateWriter& writer) const;
  void load(StateReader& reader);

 private:
  [[nodiscard]] Offer offer(const PlacementGrid::Entry& subject, std::int64_t id,
                            const PlacementGrid::Member& object) const;

  RelationType type_;
  PlacementGrid subjects_;
  PlacementGrid objects_;
  std::vector<const PlacementGrid::Entry*> around_;
  std::vector<Offer> ranked_;
};

}  // namespace credent::meaning
