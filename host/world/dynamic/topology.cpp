#include "host/world/dynamic/topology.hpp"

#include <algorithm>
#include <cmath>

namespace credent::dynamic {

const Place* Topology::place_of(const Eigen::Vector3d& point, int dimension) const {
  const auto place = std::ranges::find_if(
      places, [&](const Place& each) { return each.region.depth(point, dimension) >= 0; });
  return place == places.end() ? nullptr : &*place;
}

double Topology::prior(const Eigen::Vector3d& point, int dimension) const {
  const Place* place = place_of(point, dimension);
  const double factor = place != nullptr ? place->prior : elsewhere;
  if (!map) return factor;
  const auto cell = map->cell_of(point.x(), point.y());
  const std::int8_t value = cell ? map->at(cell->column, cell->row) : OccupancyMap::unknown;
  return factor * (value < 0 ? unknown : std::lerp(1.0, occupied, value / 100.0));
}

bool Topology::blocks(const Eigen::Vector3d& from, const Eigen::Vector3d& to) const {
  if (!map) return false;
  // From `to`, and no farther than across the map. Half a cell's step crosses no wall unnoticed.
  const Eigen::Vector2d way = (from - to).head<2>();
  const double step = map->resolution() / 2;
  const double steps = std::min(way.norm() / step, 2.0 * (map->width() + map->height()));
  bool clear = false;
  for (int i = 0; i < steps; ++i) {
    const Eigen::Vector2d point = to.head<2>() + i * step * way.normalized();
    const auto cell = map->cell_of(point.x(), point.y());
    const bool wall = cell && map->at(cell->column, cell->row) > 50;
    if (wall && clear) return true;
    clear = clear || !wall;
  }
  return false;
}

void Topology::save_map(StateWriter& state) const {
  state.put(map.has_value());
  if (!map) return;
  state.put(map->width()).put(map->height()).put(map->resolution());
  state.put(map->origin().x).put(map->origin().y).put(map->origin().heading).put_list(map->cells());
}

void Topology::load_map(StateReader& state) {
  if (!state.get<bool>()) return;
  int width = 0;
  int height = 0;
  double resolution = 0;
  Pose origin;
  state.get(width).get(height).get(resolution).get(origin.x).get(origin.y).get(origin.heading);
  map.emplace(width, height, resolution, origin, state.get_list<std::int8_t>());
}

}  // namespace credent::dynamic
