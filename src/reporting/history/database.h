// A Database wraps the little of SQLite that the history needs. Every failure throws an Error that names the
// file.
#pragma once

#include <map>
#include <memory>
#include <variant>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/file.h"

struct sqlite3;
struct sqlite3_stmt;

namespace ww::history {

struct Bytes {
  std::string_view data;
};
using Parameters = std::initializer_list<std::variant<std::int64_t, double, std::string_view, Bytes>>;

// One value, as each of SQLite's types.
struct Cell {
  std::optional<std::int64_t> integer;  // nothing for NULL
  double real = 0;
  std::string text;
};
using Row = std::vector<Cell>;

// What is not committed when the database closes is rolled back.
class Database {
 public:
  // Creates the file if needed.
  explicit Database(const fs::path& path);

  // Runs the scripts that this file has not had yet, all or none. Its schema version is their number.
  // Refuses a file of a later version, and leaves it as it is.
  void migrate(const std::vector<std::string>& scripts);
  void execute(const std::string& script);
  // Runs one statement, and returns all its rows. Each statement is compiled only once.
  std::vector<Row> run(const std::string& sql, Parameters parameters = {});
  std::optional<Row> first_row(const std::string& sql, Parameters parameters);

 private:
  void check(int code) const;

  std::shared_ptr<sqlite3> connection_;
  std::map<std::string, std::shared_ptr<sqlite3_stmt>> statements_;
};

}  // namespace ww::history
