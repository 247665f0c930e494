#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "credent/localize/occupancy_map.hpp"
#include "credent/world/region.hpp"
#include "host/world/state_bytes.hpp"

namespace credent::dynamic {

struct Place {
  std::string name;
  SceneRegion region;
  std::string region_json;
  /// Scales the odds that a first observation here is of something real.
  double prior = 1;
};

/// What is known of the surroundings beforehand (Belkin 3.4.2).
struct Topology {
  std::vector<Place> places;
  /// As `Place::prior`, for what is in no place.
  double elsewhere = 1;
  std::optional<OccupancyMap> map;
  /// Likewise for the map's occupied cells, and for those that are unknown or outside it.
  double occupied = 0.2;
  double unknown = 0.2;

  /// The first that holds the point, or null.
  [[nodiscard]] const Place* place_of(const Eigen::Vector3d& point, int dimension) const;
  [[nodiscard]] double prior(const Eigen::Vector3d& point, int dimension) const;
  /// Whether a wall of the map stands between the two, other than one that `to` itself is at.
  [[nodiscard]] bool blocks(const Eigen::Vector3d& from, const Eigen::Vector3d& to) const;

  void save_map(StateWriter& state) const;
  void load_map(StateReader& state);
};

}  // namespace credent::dynamic
