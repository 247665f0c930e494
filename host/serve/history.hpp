#pragma once

// What is read back from a store: its log, and the world at an earlier time.

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string_view>

#include "credent/world/world.hpp"
#include "host/serve/store.hpp"

namespace credent {

/// The world's time on a clock that was never set back.
[[nodiscard]] std::optional<double> steady_time(const World& world);

/// Writes the oldest snapshot as a line, then the batches after it up to `last`. False if `write`
/// said so, or one is missing.
bool write_stored_log(Store& store, std::int64_t last,
                      const std::function<bool(std::string_view)>& write);

/// Reaches times that the live world's own history has left behind, by replaying from a snapshot.
/// That happens on the caller's thread, for one caller at a time.
class StoredHistory {
 public:
  /// A time by the clock of the live world.
  struct Moment {
    double time = 0;
    double clock_offset = 0;
  };

  explicit StoredHistory(Store& store) : store_(&store) {}

  /// Runs `query` on a world that can answer for `moment`, and tells times by its clock. Throws
  /// HttpRefusal if that is not retained.
  void ask(Moment moment, const std::function<void(const World&)>& query);

 private:
  /// Of a record, or with line 0 the start of a batch.
  struct Place {
    std::int64_t batch = 0;
    std::int64_t line = 0;

    bool operator==(const Place&) const = default;
  };

  [[nodiscard]] World start_from(const SnapshotMark& mark);
  /// Applies records until the world is past the steady `time`, or up to but without `end`. Returns
  /// the place of the last.
  Place advance(World& world, double time, const std::optional<Place>& end);

  Store* store_;
  std::mutex mutex_;
  /// Kept for the next query, which is often for a time close by.
  std::optional<World> world_;
  Place place_;
};

}  // namespace credent
