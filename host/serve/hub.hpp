#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "credent/serve/service.hpp"
#include "host/serve/batch.hpp"
#include "host/serve/event_feed.hpp"
#include "host/serve/store.hpp"

namespace credent {

struct BatchReceipt {
  /// As `RecordBatch::answer` gave it.
  std::string answer;
  /// Whether the key was known, so that nothing was applied now.
  bool repeated = false;
};

/// Keeps the world, its store and its events in step.
///
/// A batch passes three threads. Its sender's parses it. The store's writes all that are waiting
/// in one transaction. Only then does the world's apply it, publish its events and answer, so the
/// scene is never ahead of the disk. Queries queue on the world's thread with the batches.
class Hub {
 public:
  /// Loads the last snapshot, and applies the batches after it. `on_failure` is called if the world
  /// can go on no longer.
  Hub(Store& store, const ServiceOptions& options, std::function<void()> on_failure);
  Hub(const Hub&) = delete;
  Hub& operator=(const Hub&) = delete;
  ~Hub();

  /// For `World::parse` only.
  [[nodiscard]] const World& parser() const { return world_; }
  [[nodiscard]] const EventFeed& events() const { return events_; }

  /// Brings the world of an earlier program to today's version. That is a record like any other, so
  /// all that came before it still replays as it first went. On a full disk it waits for the next
  /// start.
  void upgrade();

  /// Returns once the batch is durable and applied. Throws HttpRefusal.
  [[nodiscard]] BatchReceipt submit(RecordBatch& batch, std::string_view key);
  /// Runs `query` on the world's thread, and passes on what it throws.
  void ask(const std::function<void(const World&)>& query);

  /// Writes the log up to the present, until `write` returns false. Retention waits for it.
  bool export_log(const std::function<bool(std::string_view)>& write);
  /// Why the last write failed; empty if it did not.
  [[nodiscard]] std::string store_problem();

  /// Takes a last snapshot and ends the threads. Nothing may be under way. Throws Error after a
  /// failure of the world.
  void close();

 private:
  /// Lives on its sender's stack until `done` is set.
  struct Submission {
    /// Null asks only that the settlements so far be written.
    RecordBatch* batch = nullptr;
    NewBatch entry = {};
    std::promise<BatchReceipt> done = {};
  };
  struct DueSnapshot {
    StoredSnapshot snapshot;
    /// `log_bytes_` at that time.
    std::int64_t log_bytes = 0;
  };

  void recover();
  void end_threads();
  void hand_to_store(Submission& submission);
  void hand_to_world(std::function<void()> task);

  // On the store's thread.
  void keep_writing();
  [[nodiscard]] bool is_new(Submission& submission, const std::vector<Submission*>& group);
  [[nodiscard]] bool write_group(const std::vector<Submission*>& group);
  void write_snapshot(const DueSnapshot& due);
  void report(const std::string& problem);

  // On the world's thread.
  void keep_applying();
  [[nodiscard]] std::string apply(RecordBatch& batch, std::int64_t number, std::string_view key);
  void finish(Submission& submission);
  void take_snapshot(std::int64_t event_bytes);
  void require_sound_world() const;

  Store* store_;
  ServiceOptions options_;
  std::function<void()> on_failure_;
  EventFeed events_;
  std::atomic<int> exports_ = 0;

  // The world's thread owns these.
  World world_;
  std::int64_t applied_ = 0;
  /// Since the snapshot that this process started from.
  std::int64_t log_bytes_ = 0;
  std::int64_t next_snapshot_at_ = 0;
  std::string frames_;
  bool failed_ = false;

  // The store's thread owns these.
  std::int64_t written_ = 0;
  std::int64_t snapshot_batch_ = 0;
  std::int64_t snapshot_log_bytes_ = 0;
  std::vector<BatchSettlement> unwritten_;

  std::mutex mutex_;
  std::condition_variable store_called_;
  std::condition_variable world_called_;
  std::vector<Submission*> submissions_;
  std::vector<BatchSettlement> settlements_;
  std::optional<DueSnapshot> due_snapshot_;
  std::deque<std::function<void()>> tasks_;
  std::string store_problem_;
  bool closing_ = false;

  std::thread store_thread_;
  std::thread world_thread_;
};

}  // namespace credent
