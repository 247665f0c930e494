#include "host/serve/plugin/database.hpp"

#include <filesystem>
#include <system_error>

#include "host/serve/store.hpp"

namespace credent {

void Database::Query::bind(int place, std::int64_t value) {
  database_->check(sqlite3_bind_int64(statement_.get(), place, value));
}

void Database::Query::bind(int place, std::optional<double> value) {
  database_->check(value ? sqlite3_bind_double(statement_.get(), place, *value)
                         : sqlite3_bind_null(statement_.get(), place));
}

void Database::Query::bind(int place, std::string_view bytes) {
  // A null pointer would bind NULL.
  database_->check(sqlite3_bind_blob64(statement_.get(), place, bytes.empty() ? "" : bytes.data(),
                                       bytes.size(), SQLITE_STATIC));
}

bool Database::Query::next() {
  const int code = sqlite3_step(statement_.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) database_->check(code);
  return code == SQLITE_ROW;
}

std::int64_t Database::Query::integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

std::optional<double> Database::Query::number(int column) const {
  if (sqlite3_column_type(statement_.get(), column) == SQLITE_NULL) return std::nullopt;
  return sqlite3_column_double(statement_.get(), column);
}

std::string Database::Query::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  if (data == nullptr) return {};
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

Database::Database(const std::string& path) : path_(path), connection_(nullptr, &sqlite3_close) {
  sqlite3* connection = nullptr;
  // An absolute path is never taken for ":memory:" or a "file:" address.
  const int code = sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &connection,
                                   SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  check(code);
}

std::int64_t Database::integer(const char* sql) {
  Query rows = query(sql);
  return rows.next() ? rows.integer(0) : 0;
}

void Database::execute(const std::string& script) {
  check(sqlite3_exec(connection_.get(), script.c_str(), nullptr, nullptr, nullptr));
}

sqlite3_stmt* Database::prepared(const char* sql) {
  auto found = statements_.find(sql);
  if (found == statements_.end()) {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr));
    found = statements_.try_emplace(sql, statement, &sqlite3_finalize).first;
  }
  return found->second.get();
}

void Database::check(int code) const {
  if (code == SQLITE_OK) return;
  if (code == SQLITE_BUSY) throw InvalidArgument(path_ + ": is in use by another program");
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
    throw InvalidArgument(damaged_store(path_));
  }
  std::string cause = sqlite3_errmsg(connection_.get());
  const int system_error = sqlite3_system_errno(connection_.get());
  if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system_error != 0) {
    cause += " (" + std::generic_category().message(system_error) + ")";
  } else if (code == SQLITE_IOERR) {
    // SQLite forgets the system's error when a commit fails.
    cause += "; the disk, a quota or the limit on a file's size may be used up";
  }
  throw StoreFailure(path_ + ": " + cause);
}

}  // namespace credent
