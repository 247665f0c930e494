#include "host/world/meaning/placement_grid.hpp"

#include <algorithm>
#include <cmath>

namespace credent::meaning {
namespace {

constexpr double max_listed_cells = 64;

std::uint64_t cell_key(std::int64_t x, std::int64_t y) {
  return (static_cast<std::uint64_t>(x) << 32) + static_cast<std::uint64_t>(y);
}

template <class Range, class Visit>
void each_cell(const Range& cells, Visit visit) {
  for (std::int64_t x = cells.x0; x <= cells.x1; ++x) {
    for (std::int64_t y = cells.y0; y <= cells.y1; ++y) visit(x, y);
  }
}

}  // namespace

double PlacementGrid::Cells::count() const {
  return static_cast<double>(x1 - x0 + 1) * static_cast<double>(y1 - y0 + 1);
}

bool PlacementGrid::Cells::overlaps(const Cells& other) const {
  return x0 <= other.x1 && other.x0 <= x1 && y0 <= other.y1 && other.y0 <= y1;
}

PlacementGrid::PlacementGrid(const PlacementGrid& other) : cell_(other.cell_) {
  for (const auto& [id, member] : other.members_) put(id, member);
}

PlacementGrid::Cells PlacementGrid::cells_of(const Placement& placement, double margin) const {
  const auto edge = [&](int axis, double side) {
    // Two deviations on either entity cover every relation that is likely enough to be kept.
    const double half =
        std::abs(placement.size[axis]) / 2 + 2 * std::sqrt(placement.variance[axis]) + margin;
    const double cell = std::floor((placement.position[axis] + side * half) / cell_);
    return static_cast<std::int64_t>(std::fmin(std::fmax(cell, -1e15), 1e15));
  };
  return {edge(0, -1), edge(0, 1), edge(1, -1), edge(1, 1)};
}

void PlacementGrid::put(std::int64_t id, const Member& member) {
  const Cells cells = cells_of(member.placement, 0);
  if (const auto old = members_.find(id); old != members_.end()) {
    if (cells_of(old->second.placement, 0) == cells) {
      old->second = member;
      return;
    }
    erase(id);
  }
  const Entry* entry = &*members_.emplace(id, member).first;
  if (cells.count() > max_listed_cells) {
    large_.insert(id);
  } else {
    each_cell(cells, [&](auto x, auto y) {
      cells_[cell_key(x, y)].push_back({entry, cells.x0, cells.y0});
    });
  }
}

void PlacementGrid::erase(std::int64_t id) {
  const auto member = members_.find(id);
  if (member == members_.end()) return;
  if (large_.erase(id) == 0) {
    each_cell(cells_of(member->second.placement, 0), [&](auto x, auto y) {
      std::vector<Listed>& list = cells_[cell_key(x, y)];
      std::erase_if(list, [&](const Listed& each) { return each.entry == &*member; });
      if (list.empty()) cells_.erase(cell_key(x, y));
    });
  }
  members_.erase(member);
}

const PlacementGrid::Member* PlacementGrid::find(std::int64_t id) const {
  const auto member = members_.find(id);
  return member == members_.end() ? nullptr : &member->second;
}

void PlacementGrid::around(const Placement& placement, double margin,
                           std::vector<const Entry*>& found) const {
  found.clear();
  const Cells cells = cells_of(placement, margin);
  const auto test = [&](const Entry& entry) {
    if (cells.overlaps(cells_of(entry.second.placement, 0))) found.push_back(&entry);
  };
  if (cells.count() > static_cast<double>(members_.size())) {
    std::ranges::for_each(members_, test);
    return;
  }
  for (const std::int64_t id : large_) test(*members_.find(id));
  each_cell(cells, [&](std::int64_t x, std::int64_t y) {
    const auto cell = cells_.find(cell_key(x, y));
    if (cell == cells_.end()) return;
    for (const Listed& each : cell->second) {
      // Of the cells that the two share, only the first counts.
      if (x == std::max(cells.x0, each.x0) && y == std::max(cells.y0, each.y0)) {
        found.push_back(each.entry);
      }
    }
  });
}

void PlacementGrid::save(StateWriter& writer) const {
  writer.put_count(members_.size());
  for (const auto& [id, member] : members_) {
    const Placement& at = member.placement;
    writer.put(id).put(member.weight).put(at.time);
    for (const Eigen::Vector3d* vector : {&at.position, &at.variance, &at.velocity, &at.size}) {
      writer.put(vector->x()).put(vector->y()).put(vector->z());
    }
  }
}

void PlacementGrid::load(StateReader& reader) {
  *this = PlacementGrid(cell_);
  for (std::size_t left = reader.get_count(); left > 0; --left) {
    std::int64_t id = 0;
    Member member;
    Placement& at = member.placement;
    reader.get(id).get(member.weight).get(at.time);
    for (Eigen::Vector3d* vector : {&at.position, &at.variance, &at.velocity, &at.size}) {
      reader.get(vector->x()).get(vector->y()).get(vector->z());
    }
    put(id, member);
  }
}

void sort_ids(std::vector<std::int64_t>& ids) {
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

double share_between(double mean, double variance, double low, double high) {
  const double scale = 1 / std::sqrt(2 * std::max(variance, 1e-12));
  return (std::erfc((mean - high) * scale) - std::erfc((mean - low) * scale)) / 2;
}

}  // namespace credent::meaning
