#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <mutex>
#include <system_error>

#include "host/serve/plugin/database.hpp"
#include "host/serve/plugin/parts.hpp"

namespace credent {
namespace {

/// "CRDW", in the place where SQLite lets a program mark its files.
constexpr std::int64_t store_application_id = 0x43524457;
constexpr std::int64_t store_version = 1;

// `lines`, `state` and `text` are packed. Small columns come first, so that reading them does not
// walk a large one's pages.
constexpr const char* store_schema = R"(
  CREATE TABLE origin (format TEXT NOT NULL, state BLOB NOT NULL);
  CREATE TABLE log (batch INTEGER PRIMARY KEY, key BLOB NOT NULL, lines BLOB NOT NULL);
  CREATE TABLE snapshots (batch INTEGER PRIMARY KEY, time REAL, log_bytes INTEGER NOT NULL,
                          state_bytes INTEGER NOT NULL, state BLOB NOT NULL);
  CREATE TABLE events (batch INTEGER PRIMARY KEY, text BLOB NOT NULL);
  CREATE TABLE receipts (number INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE,
                         batch INTEGER NOT NULL, digest BLOB NOT NULL, answer BLOB);
)";

void check_store_marks(const std::string& path, std::int64_t application, std::int64_t version) {
  if (application != store_application_id) {
    throw InvalidArgument(path + ": is not a credent world store; name a new file to make one");
  }
  if (version > store_version) {
    throw InvalidArgument(path + ": is a store of version " + std::to_string(version) +
                          ", and this credent reads up to " + std::to_string(store_version) +
                          "; use a newer credent");
  }
}

/// Looks at the file's header before SQLite does, which might recover a journal or change the mode.
Descriptor claim_store_file(const std::string& path, bool may_create) {
  const auto fail = [&](const std::string& cause) { throw InvalidArgument(path + ": " + cause); };
  Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK | (may_create ? O_CREAT : 0),
                       S_IRUSR | S_IWUSR));
  struct stat status {};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) {
    fail("cannot open the store: " + std::generic_category().message(errno));
  }
  if (!S_ISREG(status.st_mode)) fail("a store must be a plain file");
  // Where the file system has no such locks, SQLite's own lock remains.
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    fail("is in use by another credent server");
  }
  std::array<char, 100> header{};
  if (pread(file.get(), header.data(), header.size(), 0) == 0) return file;
  const auto big_endian = [&](std::size_t offset) {
    std::int64_t value = 0;
    for (std::size_t i = 0; i < 4; ++i) value = value << 8 | std::uint8_t(header[offset + i]);
    return value;
  };
  const bool is_sqlite = std::string_view(header.data(), 15) == "SQLite format 3";
  check_store_marks(path, is_sqlite ? big_endian(68) : 0, big_endian(60));
  return file;
}

class SqliteStore : public Store {
 public:
  SqliteStore(const std::string& path, bool may_create)
      : path_(path), file_(claim_store_file(path, may_create)), database_(path) {
    // FULL syncs the write-ahead log at every commit. Debian builds with secure_delete, which
    // would overwrite all that retention drops. Checkpoints are small, since commits wait for them.
    database_.execute(
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA page_size = 16384; PRAGMA synchronous = FULL;"
        "PRAGMA secure_delete = OFF; PRAGMA trusted_schema = OFF; PRAGMA temp_store = MEMORY;"
        "PRAGMA wal_autocheckpoint = 192; PRAGMA journal_size_limit = 8388608;");
    created_ = database_.integer("SELECT count(*) FROM sqlite_master") > 0;
    if (created_) {
      check_store_marks(path, database_.integer("PRAGMA application_id"),
                        database_.integer("PRAGMA user_version"));
      database_.execute("PRAGMA journal_mode = WAL");
    }
  }

  void create(std::string_view state) override {
    const std::string packed = pack_bytes(state);
    const std::lock_guard lock(mutex_);
    // Not yet through the write-ahead log, so that a kill leaves the file empty or marked.
    database_.transaction([&] {
      database_.execute("PRAGMA application_id = " + std::to_string(store_application_id) +
                        "; PRAGMA user_version = " + std::to_string(store_version) + ";" +
                        store_schema);
      database_.run("INSERT INTO origin VALUES ('credent-world-store', ?)", packed);
      database_.run("INSERT INTO snapshots VALUES (0, NULL, 0, ?, ?)", std::ssize(state), packed);
    });
    database_.execute("PRAGMA journal_mode = WAL");
    created_ = true;
  }

  std::optional<std::string> origin() override {
    const std::lock_guard lock(mutex_);
    return created_ ? first_bytes("SELECT state FROM origin") : std::nullopt;
  }

  std::string pack(std::string_view lines) const override { return pack_bytes(lines); }

  void append(std::span<const NewBatch> batches, std::span<const BatchSettlement> settled,
              std::int64_t keep_keys) override {
    const std::lock_guard lock(mutex_);
    database_.transaction([&] {
      for (const BatchSettlement& batch : settled) {
        if (!batch.key.empty()) {
          database_.run(
              "UPDATE receipts SET answer = ? WHERE key = ? AND batch = ? AND answer IS NULL",
              batch.answer, batch.key, batch.number);
        }
        if (batch.accepted_lines) {
          database_.run("UPDATE log SET lines = ? WHERE batch = ?",
                        pack_bytes(*batch.accepted_lines), batch.number);
        }
      }
      for (const NewBatch& batch : batches) {
        database_.run("INSERT INTO log VALUES (?, ?, ?)", batch.number, batch.key,
                      batch.packed_lines);
        if (!batch.key.empty()) {
          database_.run("INSERT INTO receipts (key, batch, digest) VALUES (?, ?, ?)", batch.key,
                        batch.number, batch.digest);
        }
      }
      database_.run("DELETE FROM receipts WHERE number <= (SELECT max(number) FROM receipts) - ?",
                    keep_keys);
    });
  }

  void add_snapshot(const StoredSnapshot& snapshot, std::int64_t log_bytes,
                    std::int64_t retain_bytes) override {
    const std::string state = pack_bytes(snapshot.state);
    const std::string events = pack_bytes(snapshot.events);
    const std::lock_guard lock(mutex_);
    const std::int64_t batch = snapshot.mark.batch;
    database_.transaction([&] {
      // Dropping comes first, so that the new snapshot takes the freed pages.
      std::int64_t first = batch;
      std::int64_t room = retain_bytes - std::ssize(snapshot.state) - log_bytes;
      for (auto older = database_.query(
               "SELECT batch, state_bytes, log_bytes FROM snapshots ORDER BY batch DESC");
           older.next() && (room -= older.integer(1)) >= 0; room -= older.integer(2)) {
        first = older.integer(0);
      }
      database_.run("DELETE FROM snapshots WHERE batch < ?", first);
      database_.run("DELETE FROM log WHERE batch <= ?", first);
      database_.run("DELETE FROM events");
      database_.run("INSERT INTO snapshots VALUES (?, ?, ?, ?, ?)", batch, snapshot.mark.time,
                    log_bytes, std::ssize(snapshot.state), state);
      database_.run("INSERT INTO events VALUES (?, ?)", batch, events);
    });
  }

  void keep_events(std::string_view events) override {
    const std::string packed = pack_bytes(events);
    const std::lock_guard lock(mutex_);
    database_.transaction([&] { database_.run("UPDATE events SET text = ?", packed); });
  }

  std::optional<StoredReceipt> receipt(std::string_view key) override {
    const std::lock_guard lock(mutex_);
    auto row = database_.query("SELECT batch, digest, answer FROM receipts WHERE key = ?", key);
    if (!row.next()) return std::nullopt;
    return StoredReceipt{row.integer(0), row.bytes(1), row.bytes(2)};
  }

  std::optional<StoredBatch> batch(std::int64_t number) override {
    const std::lock_guard lock(mutex_);
    auto row = database_.query("SELECT key, lines FROM log WHERE batch = ?", number);
    if (!row.next()) return std::nullopt;
    return StoredBatch{row.bytes(0), unpacked(row.bytes(1))};
  }

  std::int64_t last_batch() override {
    const std::lock_guard lock(mutex_);
    return std::max(database_.integer("SELECT max(batch) FROM log"),
                    database_.integer("SELECT max(batch) FROM snapshots"));
  }

  std::vector<SnapshotMark> snapshots() override {
    const std::lock_guard lock(mutex_);
    std::vector<SnapshotMark> marks;
    for (auto rows = database_.query("SELECT batch, time FROM snapshots ORDER BY batch");
         rows.next();) {
      marks.push_back({rows.integer(0), rows.number(1)});
    }
    return marks;
  }

  std::optional<StoredSnapshot> snapshot(std::int64_t batch) override {
    const std::lock_guard lock(mutex_);
    auto row = database_.query("SELECT time, state FROM snapshots WHERE batch = ?", batch);
    if (!row.next()) return std::nullopt;
    return StoredSnapshot{
        {batch, row.number(0)},
        unpacked(row.bytes(1)),
        first_bytes("SELECT text FROM events WHERE batch = ?", batch).value_or("")};
  }

 private:
  template <class... Values>
  std::optional<std::string> first_bytes(const char* sql, const Values&... values) {
    auto row = database_.query(sql, values...);
    return row.next() ? std::optional(unpacked(row.bytes(0))) : std::nullopt;
  }

  std::string unpacked(std::string_view packed) const {
    std::optional<std::string> bytes = unpack_bytes(packed);
    if (!bytes) throw InvalidArgument(damaged_store(path_));
    return std::move(*bytes);
  }

  std::string path_;
  /// Outlives the connection, since closing any descriptor of a file gives up SQLite's lock on it.
  Descriptor file_;
  std::mutex mutex_;
  Database database_;
  bool created_ = false;
};

}  // namespace

std::unique_ptr<Store> open_sqlite_store(const std::string& path, bool may_create) {
  return std::make_unique<SqliteStore>(path, may_create);
}

}  // namespace credent
