#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "credent/world/region.hpp"
#include "host/world/dynamic/motion.hpp"

namespace credent::dynamic {

struct Hypothesis;

/// Starts to bring memory into the cache.
inline void fetch_ahead(const void* start, std::size_t bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += 64) {
    __builtin_prefetch(static_cast<const char*>(start) + offset);
  }
}

/// Finds the hypotheses that are within reach of a place, in a time that does not grow with their
/// number. Each lies in one cell of a hashed grid, whose cells are as wide as its reach needs. What
/// is found depends only on the reaches, but its order depends on the past.
class SpatialIndex {
 public:
  /// Where an entry is kept.
  struct Handle {
    bool held = false;
    int level = 0;
    std::uint64_t hash = 0;
  };
  struct Found {
    Hypothesis* hypothesis = nullptr;
    double squared_distance = 0;
  };

  /// Adds or moves it. `margin` is the expected radius of searches near it.
  void place(Hypothesis* hypothesis, Handle& handle, const Reach& reach, double margin);
  void remove(const Hypothesis* hypothesis, Handle& handle);

  /// Those whose reach at `time`, widened in quadrature by `margin`, holds the point.
  void find(const Eigen::Vector3d& point, double margin, double time,
            std::vector<Found>& found) const {
    search(point, point, margin, time, found);
  }
  /// Those that may be in the region at some time.
  void find_in(const SceneRegion& region, int dimension, std::vector<Found>& found) const;

 private:
  void search(const Eigen::Vector3d& lower, const Eigen::Vector3d& upper, double margin,
              std::optional<double> time, std::vector<Found>& found) const;

  struct Entry {
    Reach reach;
    Hypothesis* hypothesis = nullptr;
    std::uint64_t hash = 0;
  };
  struct Level {
    std::vector<std::vector<Entry>> buckets = std::vector<std::vector<Entry>>(16);
    std::size_t count = 0;
    /// Bounds on all that it has held.
    double radius = 0;
    Eigen::Vector3d lower = Eigen::Vector3d::Constant(1e300);
    Eigen::Vector3d upper = Eigen::Vector3d::Constant(-1e300);

    std::vector<Entry>& bucket(std::uint64_t hash) { return buckets[hash & (buckets.size() - 1)]; }
    [[nodiscard]] const std::vector<Entry>& bucket(std::uint64_t hash) const {
      return buckets[hash & (buckets.size() - 1)];
    }
    void grow();
  };

  /// By the binary logarithm of the cells' width.
  std::map<int, Level> levels_;
};

}  // namespace credent::dynamic
