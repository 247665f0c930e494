#pragma once

// Finds the entities around a place, seen from above.

#include <Eigen/Core>
#include <cstdint>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "credent/world/scene_view.hpp"
#include "host/world/state_bytes.hpp"

namespace credent::meaning {

class PlacementGrid {
 public:
  struct Member {
    Placement placement;
    /// The probability that it is of the type that the grid is for.
    double weight = 1;
  };

  using Entry = std::pair<const std::int64_t, Member>;

  /// `cell` is in metres, and suits searches with about that margin.
  explicit PlacementGrid(double cell = 1) : cell_(cell) {}
  /// The cells point at the members, so a copy lists them afresh.
  PlacementGrid(const PlacementGrid& other);
  PlacementGrid(PlacementGrid&&) = default;
  PlacementGrid& operator=(PlacementGrid&&) = default;

  /// Adds or moves.
  void put(std::int64_t id, const Member& member);
  void erase(std::int64_t id);

  [[nodiscard]] const Member* find(std::int64_t id) const;
  [[nodiscard]] const std::map<std::int64_t, Member>& members() const { return members_; }
  /// Those whose boxes may lie within `margin` of this one's, and some that are further
  /// off, each once and in any order.
  void around(const Placement& placement, double margin, std::vector<const Entry*>& found) const;

  void save(StateWriter& writer) const;
  void load(StateReader& reader);

 private:
  /// The first and last cell along each axis.
  struct Cells {
    std::int64_t x0, x1, y0, y1;

    [[nodiscard]] double count() const;
    [[nodiscard]] bool overlaps(const Cells& other) const;
    friend bool operator==(const Cells&, const Cells&) = default;
  };

  /// A member in a cell's list, with the first of its cells.
  struct Listed {
    const Entry* entry;
    std::int64_t x0, y0;
  };

  [[nodiscard]] Cells cells_of(const Placement& placement, double margin) const;

  double cell_;
  std::map<std::int64_t, Member> members_;
  std::unordered_map<std::uint64_t, std::vector<Listed>> cells_;
  /// Those that cover too many cells to be listed in each.
  std::set<std::int64_t> large_;
};

/// Ascending, each once.
void sort_ids(std::vector<std::int64_t>& ids);

/// The probability that a Gaussian lies between two limits.
[[nodiscard]] double share_between(double mean, double variance, double low, double high);

}  // namespace credent::meaning
