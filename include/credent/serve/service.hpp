#pragma once

// A world model behind HTTP, kept in a file. docs/reference/service.md is the manual.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "credent/world/world.hpp"

namespace credent {

struct ServiceOptions {
  /// The file. It is made if it is missing or empty.
  std::string store;
  /// A new store keeps it. An old one needs none, and refuses another than its own.
  std::optional<WorldConfig> config = {};

  /// Any but a loopback address needs `token`.
  std::string host = "127.0.0.1";
  /// 0 takes a free one.
  int port = 8080;
  /// If set, every request but those for the monitor page's own files must bear it.
  std::string token = {};
  /// Further names by which clients know this server, such as a proxy's. They need `token`.
  std::vector<std::string> allowed_hosts = {};

  /// Of a body, unpacked. Four times as much may be held at once.
  std::int64_t max_body_bytes = 32'000'000;
  /// Each has a thread. At most half are event streams, so that writers always find room.
  int max_connections = 256;
  /// For a request's headers, for silence, and for a client that reads nothing.
  double timeout_seconds = 10;

  /// Of log and snapshots. More lets queries and exports reach further back.
  std::int64_t retain_bytes = 1'000'000'000;
  /// Log between two snapshots, or four times a snapshot's size if that is more. Less makes a
  /// restart quicker, and ingestion slower.
  std::int64_t snapshot_bytes = 16'000'000;
  /// How many of the latest idempotency keys are remembered.
  std::int64_t keep_keys = 1'000'000;
  /// Memory for the latest events. More lets a subscriber fall further behind without a gap.
  std::int64_t event_bytes = 32'000'000;

  /// Hears of trouble with the store, on a thread of the service.
  std::function<void(const std::string&)> warn = {};
};

class WorldService {
 public:
  /// Takes the port and the store, and brings the world up to the last batch that was stored.
  /// Throws InvalidArgument, and changes no file, if either is in use, if the file is no store, or
  /// for unsound options.
  explicit WorldService(const ServiceOptions& options);
  WorldService(const WorldService&) = delete;
  WorldService& operator=(const WorldService&) = delete;
  ~WorldService();

  [[nodiscard]] int port() const;
  /// Such as "http://127.0.0.1:8080".
  [[nodiscard]] std::string url() const;

  /// Serves until `stop`, finishes the batches under way and takes a snapshot. Call it once.
  /// Throws Error if the world ran out of memory; what was acknowledged is in the store.
  void run();
  /// Safe on any thread and in a signal handler.
  void stop();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// Writes the log of a store that no server is using: the oldest state that it retains, then the
/// records since. `replay_log` turns that into the same scene. Throws InvalidArgument.
void export_store(const std::string& store, const std::function<void(std::string_view)>& write);

}  // namespace credent
