#pragma once

// The file that a service keeps: a log of batches, snapshots of the world, and receipts.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "credent/core/error.hpp"

namespace credent {

/// The store took nothing of a write, as on a full disk. It stays usable.
class StoreFailure : public Error {
 public:
  using Error::Error;
};

[[nodiscard]] inline std::string damaged_store(const std::string& path) {
  return path + ": the store is damaged; restore it from a copy";
}

/// The lines of one request. Batches are numbered from 1 without gaps.
struct NewBatch {
  std::int64_t number = 0;
  /// From `Store::pack`.
  std::string_view packed_lines;
  /// Empty if the sender gave none.
  std::string_view key;
  std::string_view digest;
};

struct StoredBatch {
  std::string key;
  std::string lines;
};

/// What became of a batch, which is known only after it was stored.
struct BatchSettlement {
  std::int64_t number = 0;
  std::string key;
  std::string answer;
  /// Replaces the lines, if some were rejected.
  std::optional<std::string> accepted_lines;
};

struct StoredReceipt {
  std::int64_t batch = 0;
  std::string digest;
  /// Empty until the batch is settled.
  std::string answer;
};

/// Where a snapshot lies in the history.
struct SnapshotMark {
  /// The last batch in it.
  std::int64_t batch = 0;
  /// The world's time plus its clock's offset, which never falls. None before its first record.
  std::optional<double> time;
};

struct StoredSnapshot {
  SnapshotMark mark;
  std::string state;
  /// The latest events, for subscribers that come back after a restart.
  std::string events;
};

/// Any thread may call it. Each write is one transaction, on the disk when it returns.
class Store {
 public:
  virtual ~Store() = default;

  /// Makes an empty file a store, with `state` as the snapshot before any batch.
  virtual void create(std::string_view state) = 0;
  /// That first state, which outlasts retention. Nothing before `create`.
  [[nodiscard]] virtual std::optional<std::string> origin() = 0;

  /// Takes no lock, so that each sender's thread can do this work for its own batch.
  [[nodiscard]] virtual std::string pack(std::string_view lines) const = 0;
  /// Forgets all but the latest `keep_keys` receipts. A receipt keeps its first answer.
  virtual void append(std::span<const NewBatch> batches, std::span<const BatchSettlement> settled,
                      std::int64_t keep_keys) = 0;
  /// Adds one after `log_bytes` more of the log. Then drops the oldest snapshots, each with the
  /// batches up to the next, until the rest takes at most `retain_bytes` unpacked, or only this one
  /// is left.
  virtual void add_snapshot(const StoredSnapshot& snapshot, std::int64_t log_bytes,
                            std::int64_t retain_bytes) = 0;
  /// Replaces those of the last snapshot.
  virtual void keep_events(std::string_view events) = 0;

  [[nodiscard]] virtual std::optional<StoredReceipt> receipt(std::string_view key) = 0;
  [[nodiscard]] virtual std::optional<StoredBatch> batch(std::int64_t number) = 0;
  [[nodiscard]] virtual std::int64_t last_batch() = 0;
  /// Oldest first.
  [[nodiscard]] virtual std::vector<SnapshotMark> snapshots() = 0;
  [[nodiscard]] virtual std::optional<StoredSnapshot> snapshot(std::int64_t batch) = 0;
};

}  // namespace credent
