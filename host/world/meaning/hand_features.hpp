#pragma once

// Binds a network's fragments to the objects around each person, and measures their features.

#include <cstdint>
#include <span>
#include <vector>

#include "host/world/meaning/feature_columns.hpp"
#include "host/world/meaning/placement_grid.hpp"

namespace credent::meaning {

/// What the features of one person carry from slice to slice.
struct Bindings {
  /// Each slot's object; 0 for none.
  std::vector<std::int64_t> objects;
  /// For each column that measures `held`: the object that was close in the last slice, or 0.
  std::vector<std::int64_t> close;
};

class HandFeatures {
 public:
  HandFeatures(const Network& network, IntentionOptions options);

  [[nodiscard]] const FeatureLayout& layout() const { return layout_; }
  [[nodiscard]] const IntentionOptions& options() const { return options_; }
  [[nodiscard]] const PlacementGrid& people() const { return grids_[0]; }

  /// Takes an entity's present state.
  void follow(const SceneView& scene, std::int64_t id);
  /// The person within reach that is nearest as seen from above, or 0.
  [[nodiscard]] std::int64_t person_at(const Eigen::Vector3d& position) const;
  /// A value for each column.
  [[nodiscard]] std::vector<double> measure(const RelationStore& relations, std::int64_t person,
                                            double time, Bindings& bindings) const;

  void save(StateWriter& writer) const;
  void load(StateReader& reader);

 private:
  /// An entity at the time of a slice. Its id is 0 if there is none.
  struct Point {
    std::int64_t id = 0;
    Eigen::Vector3d position = Eigen::Vector3d::Zero();
    Eigen::Vector3d velocity = Eigen::Vector3d::Zero();
  };

  [[nodiscard]] const PlacementGrid& hands() const { return grids_[1]; }
  [[nodiscard]] const PlacementGrid& objects(int type) const { return grids_[2 + type]; }
  [[nodiscard]] Point point(const PlacementGrid& grid, std::int64_t id, double time) const;
  [[nodiscard]] std::vector<Point> hands_of(const RelationStore& relations, std::int64_t person,
                                            double time) const;
  void bind(int type, const Point& person, std::span<const Point> hands, Bindings& bindings) const;

  IntentionOptions options_;
  FeatureLayout layout_;
  /// People, hands and each type of object, and the type of each of those.
  std::vector<PlacementGrid> grids_;
  std::vector<std::string> grid_types_;
};

}  // namespace credent::meaning
