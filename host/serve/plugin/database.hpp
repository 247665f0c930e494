#pragma once

// SQLite's connection and statements, with errors as exceptions.

#include <sqlite3.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace credent {

/// For one thread at a time. Throws StoreFailure, or InvalidArgument for a file that is locked or
/// damaged.
class Database {
 public:
  /// A statement with its values bound. Bound text is not copied, and must outlive it.
  class Query {
   public:
    Query(Database& database, sqlite3_stmt* statement)
        : database_(&database), statement_(statement, &sqlite3_reset) {}

    void bind(int place, std::int64_t value);
    void bind(int place, std::optional<double> value);
    void bind(int place, std::string_view bytes);

    /// Moves to the next row, if there is one.
    [[nodiscard]] bool next();
    [[nodiscard]] std::int64_t integer(int column) const;
    [[nodiscard]] std::optional<double> number(int column) const;
    [[nodiscard]] std::string bytes(int column) const;

   private:
    Database* database_;
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  };

  explicit Database(const std::string& path);

  /// `sql` is a literal, and is compiled once.
  template <class... Values>
  [[nodiscard]] Query query(const char* sql, const Values&... values) {
    Query result(*this, prepared(sql));
    [[maybe_unused]] int place = 0;
    (result.bind(++place, values), ...);
    return result;
  }
  template <class... Values>
  void run(const char* sql, const Values&... values) {
    (void)query(sql, values...).next();
  }
  /// The first column of the first row, or 0.
  [[nodiscard]] std::int64_t integer(const char* sql);
  /// Several statements.
  void execute(const std::string& script);

  /// Keeps all that `work` writes, or none of it.
  template <class Work>
  void transaction(const Work& work) {
    try {
      run("BEGIN IMMEDIATE");
      work();
      run("COMMIT");
    } catch (...) {
      // SQLite has done so itself after some errors, and this then fails harmlessly.
      sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
      throw;
    }
  }

 private:
  sqlite3_stmt* prepared(const char* sql);
  void check(int code) const;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace credent
