#include "reporting/history/database.h"

#include <thread>

#include <fmt/core.h>
#include <sqlite3.h>

#include "core/base/error.h"
#include "core/base/signals.h"

namespace ww::history {
namespace {

int wait_for_writer(void* /*unused*/, int pauses) {
  constexpr Seconds pause(0.01);
  // Whoever stops a run does not wait long.
  const Seconds longest(SignalWatcher::received() == 0 ? 20 : 1);
  if (pause * pauses >= longest) return 0;
  std::this_thread::sleep_for(pause);
  return 1;
}

struct Binder {
  int operator()(std::int64_t value) const { return ::sqlite3_bind_int64(statement, place, value); }
  int operator()(double value) const { return ::sqlite3_bind_double(statement, place, value); }
  int operator()(std::string_view text) const {
    return ::sqlite3_bind_text64(statement, place, text.empty() ? "" : text.data(), text.size(),
                                 SQLITE_TRANSIENT, SQLITE_UTF8);
  }
  int operator()(Bytes bytes) const {
    return ::sqlite3_bind_blob64(statement, place, bytes.data.data(), bytes.data.size(), SQLITE_TRANSIENT);
  }

  sqlite3_stmt* statement;
  int place;
};

Cell cell_at(sqlite3_stmt* statement, int column) {
  if (::sqlite3_column_type(statement, column) == SQLITE_NULL) return {};
  Cell cell{::sqlite3_column_int64(statement, column), ::sqlite3_column_double(statement, column)};
  if (const auto* bytes = static_cast<const char*>(::sqlite3_column_blob(statement, column)))
    cell.text.assign(bytes, static_cast<std::size_t>(::sqlite3_column_bytes(statement, column)));
  return cell;
}

}  // namespace

Database::Database(const fs::path& path) {
  sqlite3* opened = nullptr;
  const int code = ::sqlite3_open(path.c_str(), &opened);
  connection_.reset(opened, ::sqlite3_close_v2);
  if (code != SQLITE_OK) {
    throw Error(Fault::surroundings,
                fmt::format("cannot open {}: {}", path.native(), ::sqlite3_errstr(code)));
  }
  ::sqlite3_busy_handler(opened, wait_for_writer, nullptr);
}

void Database::check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_DONE) return;
  const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
  const char* const file = ::sqlite3_db_filename(connection_.get(), "main");
  throw Error(Fault::surroundings, fmt::format("{}: {}", file, ::sqlite3_errmsg(connection_.get())),
              damaged ? "move the file away to start a new history" : "");
}

void Database::migrate(const std::vector<std::string>& scripts) {
  const auto version = [&] {
    const auto found = static_cast<std::size_t>(run("PRAGMA user_version").at(0)[0].integer.value());
    if (found <= scripts.size()) return found;
    throw Error(Fault::surroundings,
                fmt::format("{} has schema version {}, and this wheelworks knows only up to {}",
                            ::sqlite3_db_filename(connection_.get(), "main"), found, scripts.size()),
                "upgrade wheelworks, or give it another --state-dir");
  };
  const bool is_current = version() == scripts.size();
  // Not WAL, which breaks on the network file systems where home folders often are. A journal that stays
  // saves creating a file for each run.
  execute("PRAGMA journal_mode = PERSIST; PRAGMA journal_size_limit = 1000000; PRAGMA synchronous = NORMAL");
  if (is_current) return;
  execute("BEGIN IMMEDIATE");
  // Another run may have got here first.
  const std::size_t found = version();
  for (std::size_t i = found; i < scripts.size(); ++i) execute(scripts[i]);
  execute(fmt::format("PRAGMA user_version = {}; COMMIT", scripts.size()));
}

void Database::execute(const std::string& script) {
  check(::sqlite3_exec(connection_.get(), script.c_str(), nullptr, nullptr, nullptr));
}

std::vector<Row> Database::run(const std::string& sql, Parameters parameters) {
  if (!statements_.contains(sql)) {
    sqlite3_stmt* compiled = nullptr;
    check(::sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &compiled, nullptr));
    statements_[sql].reset(compiled, ::sqlite3_finalize);
  }
  sqlite3_stmt* const statement = statements_.at(sql).get();
  int place = 0;
  for (const auto& parameter : parameters) check(std::visit(Binder{statement, ++place}, parameter));
  std::vector<Row> rows;
  int code = ::sqlite3_step(statement);
  for (; code == SQLITE_ROW; code = ::sqlite3_step(statement)) {
    Row& row = rows.emplace_back();
    for (int column = 0; column < ::sqlite3_column_count(statement); ++column)
      row.push_back(cell_at(statement, column));
  }
  ::sqlite3_reset(statement);
  check(code);
  return rows;
}

std::optional<Row> Database::first_row(const std::string& sql, Parameters parameters) {
  std::vector<Row> rows = run(sql, parameters);
  return rows.empty() ? std::nullopt : std::optional(std::move(rows.front()));
}

}  // namespace ww::history
