// The little of SQLite that the history needs. Every failure throws an Error that names the file.
#pragma once

#include <memory>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/file.h"

struct sqlite3;
struct sqlite3_stmt;

namespace ww::history {

struct Bytes {
  std::string_view data;
};

class Statement {
 public:
  // Starts afresh with these parameters, which are copied.
  template <class... Values>
  Statement& with(const Values&... values) {
    reset();
    [[maybe_unused]] int place = 0;
    (bind(++place, values), ...);
    return *this;
  }
  // Moves to the next row, and returns whether there is one.
  bool next();
  void run();

  std::int64_t integer(int column) const;
  std::optional<std::int64_t> integer_if_set(int column) const;
  double real(int column) const;
  std::string text(int column) const;

 private:
  friend class Database;
  explicit Statement(sqlite3_stmt* statement);

  void reset();
  void bind(int place, std::int64_t value);
  void bind(int place, int value) { bind(place, std::int64_t{value}); }
  void bind(int place, double value);
  void bind(int place, std::string_view value);
  void bind(int place, Bytes value);

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

// What is not committed when it closes is rolled back.
class Database {
 public:
  // Creates the file if needed. `patience` is how long to wait for another writer.
  Database(const fs::path& path, Seconds patience);

  // Runs the scripts that this file has not had yet, all or none. Its schema version is their number.
  // Refuses a file of a later version, and leaves it as it is.
  void migrate(const std::vector<std::string>& scripts);
  void execute(const std::string& script);
  Statement prepare(std::string_view sql);
  std::int64_t last_inserted() const;

 private:
  std::unique_ptr<Seconds> patience_;  // SQLite keeps its address
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace ww::history
