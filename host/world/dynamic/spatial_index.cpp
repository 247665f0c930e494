#include "host/world/dynamic/spatial_index.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

namespace credent::dynamic {
namespace {

using GridCell = Eigen::Array<std::int64_t, 3, 1>;

GridCell grid_cell(const Eigen::Vector3d& point, double cells_per_unit) {
  return (point.array() * cells_per_unit).max(-1e18).min(1e18).floor().cast<std::int64_t>();
}

std::uint64_t cell_hash(std::uint64_t x, std::uint64_t y, std::uint64_t z) {
  std::uint64_t hash = x * 0x9E3779B97F4A7C15 + y * 0xC2B2AE3D27D4EB4F + z * 0x165667B19E3779F9;
  hash = (hash ^ (hash >> 32)) * 0xD6E8FEB86659FD93;
  return hash ^ (hash >> 32);
}

}  // namespace

void SpatialIndex::Level::grow() {
  std::vector<std::vector<Entry>> old(2 * buckets.size());
  old.swap(buckets);
  for (const std::vector<Entry>& entries : old) {
    for (const Entry& entry : entries) bucket(entry.hash).push_back(entry);
  }
}

void SpatialIndex::place(Hypothesis* hypothesis, Handle& handle, const Reach& reach,
                         double margin) {
  const double radius = static_cast<double>(reach.radius) + reach.growth;
  const double width = std::clamp(2 * std::sqrt(radius * radius + margin * margin), 0.5, 1e30);
  int exponent = std::ilogb(width) + 1;
  // An entry stays on a level that nearly suits it, so that it does not flit between two.
  if (handle.held && std::abs(std::log2(width) + 0.5 - handle.level) < 0.75)
    exponent = handle.level;
  const GridCell cell = grid_cell(reach.centre, std::ldexp(1.0, -exponent));
  const std::uint64_t hash = cell_hash(cell.x(), cell.y(), cell.z());
  if (handle.held && (handle.level != exponent || handle.hash != hash)) remove(hypothesis, handle);

  Level& level = levels_[exponent];
  level.radius = std::max(level.radius, radius);
  level.lower = level.lower.cwiseMin(reach.centre);
  level.upper = level.upper.cwiseMax(reach.centre);
  if (handle.held) {
    std::ranges::find(level.bucket(hash), hypothesis, &Entry::hypothesis)->reach = reach;
    return;
  }
  if (++level.count > level.buckets.size()) level.grow();
  level.bucket(hash).push_back({reach, hypothesis, hash});
  handle = {true, exponent, hash};
}

void SpatialIndex::remove(const Hypothesis* hypothesis, Handle& handle) {
  if (!handle.held) return;
  handle.held = false;
  const auto level = levels_.find(handle.level);
  std::vector<Entry>& entries = level->second.bucket(handle.hash);
  *std::ranges::find(entries, hypothesis, &Entry::hypothesis) = entries.back();
  entries.pop_back();
  if (4 * entries.size() + 4 < entries.capacity()) entries.shrink_to_fit();
  if (--level->second.count == 0) levels_.erase(level);
}

void SpatialIndex::find_in(const SceneRegion& region, int dimension,
                           std::vector<Found>& found) const {
  Eigen::Vector3d lower = region.lower();
  Eigen::Vector3d upper = region.upper();
  lower.tail(3 - dimension).setZero();
  upper.tail(3 - dimension).setZero();
  search(lower, upper, 0, std::nullopt, found);
}

void SpatialIndex::search(const Eigen::Vector3d& lower, const Eigen::Vector3d& upper, double margin,
                          std::optional<double> time, std::vector<Found>& found) const {
  found.clear();
  const auto test = [&](const Entry& entry) {
    const Reach& reach = entry.reach;
    const double squared =
        (lower - reach.centre).cwiseMax(reach.centre - upper).cwiseMax(0.0).squaredNorm();
    const double elapsed = time ? std::abs(*time - reach.time) : reach.seconds;
    double radius = reach.radius;
    if (elapsed <= reach.seconds) radius += std::min<double>(reach.rate * elapsed, reach.growth);
    if (squared <= radius * radius + margin * margin) found.push_back({entry.hypothesis, squared});
  };
  for (const auto& each : levels_) {
    const Level& level = each.second;
    const double widening = 1.001 * std::sqrt(level.radius * level.radius + margin * margin);
    const Eigen::Vector3d from = (lower.array() - widening).max(level.lower.array());
    const Eigen::Vector3d to = (upper.array() + widening).min(level.upper.array());
    if ((from.array() > to.array()).any()) continue;
    const double cells_per_unit = std::ldexp(1.0, -each.first);
    const GridCell first = grid_cell(from, cells_per_unit);
    const GridCell last = grid_cell(to, cells_per_unit);
    if ((last - first + 1).cast<double>().prod() > static_cast<double>(level.buckets.size())) {
      for (const std::vector<Entry>& entries : level.buckets) std::ranges::for_each(entries, test);
      continue;
    }
    // In a large scene each cell is far from the last in memory, so several are fetched at once.
    std::array<std::uint64_t, 32> hashes;
    std::size_t count = 0;
    const auto visit_cells = [&] {
      const std::span waiting(hashes.data(), std::exchange(count, 0));
      for (const std::uint64_t hash : waiting) {
        const std::vector<Entry>& entries = level.bucket(hash);
        fetch_ahead(entries.data(), std::min<std::size_t>(entries.size(), 8) * sizeof(Entry));
      }
      for (const std::uint64_t hash : waiting) {
        for (const Entry& entry : level.bucket(hash)) {
          if (entry.hash == hash) test(entry);
        }
      }
    };
    for (std::int64_t z = first.z(); z <= last.z(); ++z) {
      for (std::int64_t y = first.y(); y <= last.y(); ++y) {
        for (std::int64_t x = first.x(); x <= last.x(); ++x) {
          hashes[count] = cell_hash(x, y, z);
          fetch_ahead(&level.bucket(hashes[count]), 1);
          if (++count == hashes.size()) visit_cells();
        }
      }
    }
    visit_cells();
  }
}

}  // namespace credent::dynamic
