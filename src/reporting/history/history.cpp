#include "reporting/history/history.h"

#include <algorithm>

#include <fmt/core.h>
#include <zlib.h>

#include "core/base/folder.h"
#include "core/base/lines.h"
#include "core/base/ownership.h"
#include "core/base/text.h"
#include "reporting/report/find_cause.h"
#include "reporting/report/formats.h"
#include "reporting/report/summary.h"

namespace ww::history {
namespace {

constexpr const char* file_name = "history.sqlite";

// Only ever append to this list: a file's schema version is the number of scripts that it has had.
std::vector<std::string> migrations() {
  return {R"(
    CREATE TABLE runs (
      number INTEGER PRIMARY KEY AUTOINCREMENT, unix_millis INTEGER NOT NULL, seconds REAL NOT NULL,
      exit_code INTEGER NOT NULL, result TEXT NOT NULL, recipes TEXT NOT NULL DEFAULT '',
      summary TEXT NOT NULL DEFAULT '', report_size INTEGER, report_zlib BLOB);
    CREATE TABLE locks (sha256 TEXT PRIMARY KEY, content TEXT NOT NULL);
    CREATE TABLE run_locks (run INTEGER, recipe TEXT, sha256 TEXT NOT NULL, PRIMARY KEY (run, recipe))
      WITHOUT ROWID;
    CREATE TABLE steps (
      name TEXT PRIMARY KEY, good_run INTEGER, good_key TEXT, failing_since INTEGER, signature TEXT)
      WITHOUT ROWID;
    CREATE TABLE executions (
      step TEXT, run INTEGER, key TEXT NOT NULL, passed INTEGER NOT NULL, seconds REAL NOT NULL,
      PRIMARY KEY (step, run)) WITHOUT ROWID;
    CREATE TABLE wheel_sizes (wheel TEXT PRIMARY KEY, size INTEGER NOT NULL, run INTEGER NOT NULL)
      WITHOUT ROWID;
    CREATE TABLE mirror_failures (mirror TEXT, run INTEGER, PRIMARY KEY (mirror, run)) WITHOUT ROWID;
  )",
          R"(
    CREATE TABLE bisections (step TEXT, failing_since INTEGER, finding TEXT NOT NULL, PRIMARY KEY (step, failing_since))
      WITHOUT ROWID;
    CREATE TABLE recipes (
      path TEXT, name TEXT, causes TEXT NOT NULL, failed TEXT NOT NULL, untold TEXT NOT NULL,
      PRIMARY KEY (path, name)) WITHOUT ROWID;
  )",
          R"(
    CREATE TABLE superseded_steps (name TEXT PRIMARY KEY, key TEXT NOT NULL) WITHOUT ROWID;
    ALTER TABLE recipes ADD run INTEGER;
    ALTER TABLE recipes ADD run_group TEXT;
    ALTER TABLE recipes ADD selection TEXT;
    ALTER TABLE recipes ADD known_failures TEXT;
    UPDATE recipes SET known_failures = failed;
    ALTER TABLE runs ADD has_untold_warnings INTEGER NOT NULL DEFAULT 0;
  )"};
}

std::string deflated(const std::string& text) {
  uLongf size = ::compressBound(text.size());
  std::string packed(size, '\0');
  if (::compress2(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(text.data()),
                  text.size(), Z_BEST_SPEED) != Z_OK) {
    throw Error(Fault::surroundings, "cannot compress the report");
  }
  packed.resize(size);
  return packed;
}

std::string inflated(const std::string& packed, uLongf size) {
  constexpr std::size_t best_ratio = 1032;
  std::string text(std::min<std::size_t>(size, packed.size() * best_ratio), '\0');
  size = text.size();
  if (::uncompress(reinterpret_cast<Bytef*>(text.data()), &size,
                   reinterpret_cast<const Bytef*>(packed.data()), packed.size()) != Z_OK) {
    throw Error(Fault::input, "the saved run is damaged");
  }
  return text;
}

std::string summary_of(const report::Run& run) {
  const auto state = [](const report::StepRecord& step) {
    if (!step.trend) return std::string();
    return fmt::format("{}: ", report::trend_state_names.at(static_cast<std::size_t>(step.trend->state)));
  };
  const std::vector<report::Problem> problems = report::problems(run);
  if (!problems.empty()) {
    const report::Problem& problem = problems.front();
    return state(problem.first()) + report::list_names(problem.steps, 1) + ": " +
           first_line(problem.cause().text);
  }
  if (run.end.failure) return first_line(run.end.failure->message);
  for (const report::StepRecord& step : run.steps) {
    if (step.trend) return state(step) + step.info.name;
  }
  return {};
}

constexpr std::string_view sqlite_magic = "SQLite format 3";

// SQLite would write in any database, and take any file of the journal's name for its own.
fs::path file_to_open(const fs::path& state_dir) {
  History::check_folder(state_dir);
  fs::path file = make_folders(state_dir) / file_name;
  const std::string head = head_of(fs::weakly_canonical(file));
  if (head.empty() || head.starts_with(sqlite_magic)) return file;
  throw Error(Fault::surroundings, file.native() + ": file is not a database",
              "move the file away to start a new history");
}

}  // namespace

void History::check_folder(const fs::path& state_dir) {
  const auto is_safe = [](const fs::path& file) {
    // What is no database, or has a later version, is reported when it is opened, and left alone.
    constexpr std::size_t user_version_at = 60;
    const std::string head = head_of(file, std::size_t{64} << 10U);
    if (!head.starts_with(sqlite_magic) || head.size() < user_version_at + 4) return true;
    std::size_t version = 0;
    for (const char byte : head.substr(user_version_at, 4))
      version = (version << 8U) | static_cast<unsigned char>(byte);
    return version > migrations().size() || contains(head, "CREATE TABLE run_locks");
  };
  const auto is_journal = [](const fs::path& journal) {
    // These bytes are the journal's magic number, which is zeroed between writes.
    const std::string head = head_of(journal, 4);
    return head == "\xd9\xd5\x05\xf9" || std::ranges::all_of(head, [](char byte) { return byte == 0; });
  };
  std::error_code unreachable;
  const fs::path file = fs::weakly_canonical(state_dir / file_name, unreachable);
  require_own(file, is_safe, "--state-dir");
  require_own(file.native() + "-journal", is_journal, "--state-dir");
}

History::History(const fs::path& state_dir) : database_(file_to_open(state_dir)) {
  database_.migrate(migrations());
}

std::string History::record(report::Run& run, const CommitLister& list_commits) try {
  database_.execute("BEGIN IMMEDIATE");
  judge_superseded_steps(database_, run);
  database_.run(
      "INSERT INTO runs (unix_millis, seconds, exit_code, result, has_untold_warnings) "
      "VALUES (?, ?, ?, ?, ?)",
      {run.unix_millis, run.seconds, run.end.exit_code, run.result(), report::has_warnings(run)});
  const std::int64_t number = database_.run("SELECT last_insert_rowid()").at(0)[0].integer.value();
  run.number = number;
  judge_steps(database_, run, number, [this](std::int64_t earlier) { return load(earlier); }, list_commits);
  judge_recipes(database_, run, number);
  note_drift(database_, run, number);
  std::string json = save(run, number);
  database_.execute("COMMIT");
  return json;
} catch (const Error&) {
  run.number.reset();
  throw;
}

std::string History::add_bisection(report::Run& run, const std::string& step, const std::string& finding) {
  const report::StepRecord& probed = *run.find_step(step);
  const std::string signature = report::signature(probed.cause_or_unknown());
  database_.execute("BEGIN IMMEDIATE");
  // The finding also holds for the other Pythons that began to fail in the same way.
  for (report::StepRecord& each : run.steps) {
    if (!each.trend || !each.failed() || each.trend->failing_since != probed.trend.value().failing_since ||
        each.info.recipe != probed.info.recipe || report::signature(each.cause_or_unknown()) != signature)
      continue;
    each.trend->bisection = finding;
    database_.run("REPLACE INTO bisections VALUES (?, ?, ?)",
                  {each.info.name, each.trend->failing_since.value_or(0), finding});
  }
  std::string json = save(run, run.number.value());
  database_.execute("COMMIT");
  return json;
}

void History::mark_change_told(const report::Run& run, const report::RecipeRecord& recipe) {
  // A later run has taken the change over, and tells of it itself.
  database_.run("UPDATE recipes SET untold = '' WHERE path = ? AND name = ? AND run = ?",
                {recipe.info.path, recipe.info.name, run.number.value()});
}

void History::mark_warnings_told(const report::Run& run) {
  database_.run("UPDATE runs SET has_untold_warnings = 0 WHERE number = ?", {run.number.value()});
}

std::string History::save(const report::Run& run, std::int64_t number) {
  for (const report::RecipeRecord& recipe : run.recipes) {
    if (recipe.lock_text.empty()) continue;
    const std::string digest = Digest::of(recipe.lock_text).hex();
    database_.run("INSERT OR IGNORE INTO locks VALUES (?, ?)", {digest, recipe.lock_text});
    database_.run("REPLACE INTO run_locks VALUES (?, ?, ?)", {number, recipe.info.name, digest});
  }
  std::string json = report::format_json(run);
  database_.run("UPDATE runs SET recipes = ?, summary = ?, report_size = ?, report_zlib = ? WHERE number = ?",
                {join(run.recipe_names(), " "), summary_of(run), static_cast<std::int64_t>(json.size()),
                 Bytes{deflated(json)}, number});
  return json;
}

std::vector<RunEntry> History::list(const fs::path& state_dir, std::int64_t most) {
  if (!fs::exists(state_dir / file_name)) return {};
  const auto history = std::make_shared<History>(state_dir);
  const std::vector<Row> rows = history->database_.run(
      "SELECT number, unix_millis, seconds, exit_code, result, recipes, summary, has_untold_warnings "
      "FROM runs ORDER BY number DESC LIMIT ?",
      {most});
  std::vector<RunEntry> entries;
  for (const Row& row : rows) {
    const std::int64_t number = row[0].integer.value();
    entries.push_back({number, row[1].integer.value(), row[2].real, static_cast<int>(row[3].integer.value()),
                       row[4].text, row[5].text, row[6].text, row[7].integer != 0,
                       [history, number] { return history->load(number).value_or(report::Run()); }});
  }
  return entries;
}

std::optional<report::Run> History::load(std::int64_t number) {
  const auto row =
      database_.first_row("SELECT report_zlib, report_size FROM runs WHERE number = ?", {number});
  if (!row) return std::nullopt;
  report::Run run = with_context(fmt::format("run {}", number), [&] {
    return report::parse_json(inflated(row->at(0).text, static_cast<uLongf>(row->at(1).integer.value_or(0))));
  });
  for (report::RecipeRecord& recipe : run.recipes) {
    const auto lock = database_.first_row(
        "SELECT content FROM run_locks JOIN locks USING (sha256) WHERE run = ? AND recipe = ?",
        {number, recipe.info.name});
    if (lock) recipe.lock_text = lock->front().text;
  }
  return run;
}

}  // namespace ww::history
