#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "host/serve/http.hpp"

namespace credent {

/// The latest events as the text of a server-sent stream, written once for all subscribers. Each of
/// those keeps only its place, so publishing never waits for one.
class EventFeed {
 public:
  /// Events are kept, and forgotten, in runs of about this size or less.
  static constexpr std::size_t run_bytes = 65536;

  explicit EventFeed(std::int64_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  /// Appends an event's lines up to its data. The caller adds that, and an empty line.
  static void begin_frame(std::string& frames, std::int64_t id, std::string_view kind);

  /// `frames` are whole, and their ids count up to `last_id`. They may be empty.
  void publish(std::string_view frames, std::int64_t last_id);
  /// The latest whole frames that fit into `max_bytes`.
  [[nodiscard]] std::string tail(std::int64_t max_bytes) const;
  [[nodiscard]] std::int64_t last_id() const;

  /// Sends the events after the id `after` that are of one of `kinds`, or all if that is empty, for
  /// as long as they are wanted. Where the next one is gone or never was, a `reset` event takes the
  /// subscriber to the present.
  void follow(HttpOutput& output, std::int64_t after, const std::vector<std::string>& kinds) const;

 private:
  struct Run {
    std::int64_t first_id;
    std::int64_t last_id;
    std::shared_ptr<const std::string> frames;
  };

  /// Waits a moment for runs past `after`. False if those cannot be had.
  [[nodiscard]] bool await(std::int64_t after, std::vector<Run>& runs) const;

  std::int64_t capacity_bytes_;
  mutable std::mutex mutex_;
  mutable std::condition_variable published_;
  std::deque<Run> runs_;
  std::int64_t bytes_ = 0;
  std::int64_t last_id_ = 0;
};

}  // namespace credent
