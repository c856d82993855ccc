#include "reporting/history/database.h"

#include <algorithm>
#include <thread>

#include <fmt/core.h>
#include <sqlite3.h>

#include "core/base/error.h"
#include "core/base/signals.h"

namespace ww::history {
namespace {

void check(sqlite3* connection, int code) {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
  const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
  throw Error(Fault::surroundings,
              fmt::format("{}: {}", ::sqlite3_db_filename(connection, "main"), ::sqlite3_errmsg(connection)),
              damaged ? "move the file away to start a new history" : "");
}

void check(sqlite3_stmt* statement, int code) {
  check(::sqlite3_db_handle(statement), code);
}

int wait_for_writer(void* patience, int pauses) {
  constexpr Seconds pause(0.01);
  Seconds longest = *static_cast<const Seconds*>(patience);
  // Whoever stops a run does not wait long.
  if (SignalWatcher::received() != 0) longest = std::min(longest, Seconds(1));
  if (pause * pauses >= longest) return 0;
  std::this_thread::sleep_for(pause);
  return 1;
}

}  // namespace

Statement::Statement(sqlite3_stmt* statement) : statement_(statement, ::sqlite3_finalize) {}

void Statement::reset() {
  ::sqlite3_reset(statement_.get());
}

void Statement::bind(int place, std::int64_t value) {
  check(statement_.get(), ::sqlite3_bind_int64(statement_.get(), place, value));
}

void Statement::bind(int place, double value) {
  check(statement_.get(), ::sqlite3_bind_double(statement_.get(), place, value));
}

void Statement::bind(int place, std::string_view value) {
  check(statement_.get(), ::sqlite3_bind_text64(statement_.get(), place, value.empty() ? "" : value.data(),
                                                value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Statement::bind(int place, Bytes value) {
  check(statement_.get(), ::sqlite3_bind_blob64(statement_.get(), place, value.data.data(), value.data.size(),
                                                SQLITE_TRANSIENT));
}

bool Statement::next() {
  const int code = ::sqlite3_step(statement_.get());
  check(statement_.get(), code);
  return code == SQLITE_ROW;
}

void Statement::run() {
  next();
  reset();
}

std::int64_t Statement::integer(int column) const {
  return ::sqlite3_column_int64(statement_.get(), column);
}

std::optional<std::int64_t> Statement::integer_if_set(int column) const {
  if (::sqlite3_column_type(statement_.get(), column) == SQLITE_NULL) return std::nullopt;
  return integer(column);
}

double Statement::real(int column) const {
  return ::sqlite3_column_double(statement_.get(), column);
}

std::string Statement::text(int column) const {
  const auto* bytes = static_cast<const char*>(::sqlite3_column_blob(statement_.get(), column));
  if (bytes == nullptr) return {};
  return {bytes, static_cast<std::size_t>(::sqlite3_column_bytes(statement_.get(), column))};
}

Database::Database(const fs::path& path, Seconds patience)
    : patience_(std::make_unique<Seconds>(patience)), connection_(nullptr, ::sqlite3_close_v2) {
  sqlite3* opened = nullptr;
  const int code = ::sqlite3_open(path.c_str(), &opened);
  connection_.reset(opened);
  if (code != SQLITE_OK) {
    throw Error(Fault::surroundings,
                fmt::format("cannot open {}: {}", path.native(), ::sqlite3_errstr(code)));
  }
  ::sqlite3_busy_handler(opened, wait_for_writer, patience_.get());
}

void Database::migrate(const std::vector<std::string>& scripts) {
  const auto version = [&] {
    Statement query = prepare("PRAGMA user_version");
    query.next();
    const auto found = static_cast<std::size_t>(query.integer(0));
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
  check(connection_.get(), ::sqlite3_exec(connection_.get(), script.c_str(), nullptr, nullptr, nullptr));
}

Statement Database::prepare(std::string_view sql) {
  sqlite3_stmt* statement = nullptr;
  check(connection_.get(), ::sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()),
                                                &statement, nullptr));
  return Statement(statement);
}

std::int64_t Database::last_inserted() const {
  return ::sqlite3_last_insert_rowid(connection_.get());
}

}  // namespace ww::history
