#include "app/cli/past_runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "app/cli/command.h"
#include "app/cli/request.h"
#include "app/run/recipes.h"
#include "app/run/replay.h"
#include "app/run/shard_reports.h"
#include "core/base/folder.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/store/layout.h"
#include "reporting/history/history.h"

namespace ww::cli {
namespace {

// The options that a replay takes from the past run, unless it is given its own. --engine-option is not among
// them, since a report must not be able to open the sandbox.
constexpr std::array choosing_options{"--python", "--arch", "--only", "--shard"};
constexpr std::array plain_options{"--set",     "--allow", "--all-platforms", "--allow-empty",
                                   "--no-test", "--sdist", "--from-source"};
constexpr std::array path_options{"--config-file",  "--system-packages", "--mirrors",
                                  "--requirements", "--constraints",     "--overrides"};

Arguments command_line_of(const report::Run& past) {
  const Command& build = *std::ranges::find(registered_commands(), "build", &Command::name);
  // The merged reports of earlier releases have none.
  if (past.arguments.empty()) return {};
  Arguments arguments = with_context("the replayed run's command line", [&] {
    return parse_arguments(build, past.arguments).value_or(Arguments{});
  });
  if (arguments.has("--replay")) {
    throw Error(Fault::input, "that run was itself a replay",
                "replay " + arguments.value("--replay").value_or("") + " in its place");
  }
  return arguments;
}

// The same files from the current folder. What is not there, as on another machine, stays as it was typed.
std::vector<std::string> located_from(const fs::path& folder, std::vector<std::string> paths) {
  for (std::string& path : paths) {
    std::error_code absent;
    if (fs::exists(folder / path, absent)) path = (folder / path).lexically_normal();
  }
  return paths;
}

void complete_from(const report::Run& past, Arguments& arguments) {
  const Arguments before = command_line_of(past);
  const auto inherit = [&](const char* name, const std::vector<std::string>& values) {
    if (before.has(name)) arguments.options.try_emplace(name, values);
  };
  for (const char* name : choosing_options) inherit(name, before.values(name));
  for (const char* name : plain_options) inherit(name, before.values(name));
  for (const char* name : path_options) inherit(name, located_from(past.working_dir, before.values(name)));

  if (arguments.operands.empty()) arguments.operands = located_from(past.working_dir, before.operands);
  if (arguments.operands.empty() && !arguments.has("--requirements") && !past.recipes.empty()) {
    const fs::path folder = fs::path(past.recipes.front().info.path).parent_path();
    std::error_code absent;
    if (fs::is_directory(folder, absent)) arguments.operands = {folder};
  }
  const std::string day = before.value("--date").value_or(format_utc(past.unix_millis / 1000, "%Y%m%d"));
  arguments.options["--date"] = {past.date.empty() ? day : past.date};
  // The last night's reports and wheels stay.
  arguments.options.try_emplace("--out", std::vector<std::string>{"wheelworks-replay/wheelhouse"});
  arguments.options.try_emplace("--report-dir", std::vector<std::string>{"wheelworks-replay"});
}

constexpr const char* operand = "operand";

// `subject` is a recipe's name or a working folder.
fs::path note_for(const Arguments& arguments, const std::string& subject) {
  return store::Layout(cache_dir(arguments)).areas() / "invocations" /
         (Digest::of(subject).short_hex() + ".1");
}

}  // namespace

report::Run load_run(const Arguments& arguments, const std::string& number) {
  const fs::path folder = state_dir(arguments);
  const std::vector<history::RunEntry> last = history::History::list(folder, 1);
  if (last.empty()) {
    throw Error(Fault::input, "there are no runs in " + folder.native(),
                "use the --state-dir that the build used");
  }
  const std::string newest = std::to_string(last.front().number);
  const std::string& wanted = number.empty() ? newest : number;
  std::optional<report::Run> run =
      history::History(folder).load(static_cast<std::int64_t>(parse_unsigned(wanted).value_or(0)));
  if (!run) {
    throw Error(Fault::input, fmt::format("there is no run {}; the newest is {}", wanted, newest),
                "`wheelworks history` lists them");
  }
  return std::move(*run);
}

run::Request replay_request(Arguments& arguments) {
  for (const std::string name : {"--update", "--upgrade", "--hold-back", "--lock", "--date", "--set",
                                 "--prune", "--bisect", "--supersede"}) {
    if (arguments.has(name))
      throw Error(Fault::input, "--replay only repeats a past run, so it cannot take " + name,
                  "leave one out");
  }
  const std::string name = arguments.value("--replay").value_or("");
  run::Replay replay{.past =
                         parse_unsigned(name) ? load_run(arguments, name) : run::read_report_folder(name)};
  replay.wants_all_wheels =
      (arguments.operands.empty() || arguments.operands.size() == replay.past.recipes.size()) &&
      std::ranges::none_of(choosing_options, [&](const char* option) { return arguments.has(option); });
  complete_from(replay.past, arguments);

  run::Request request = request_from(arguments);
  request.skips_publishing = true;
  request.locks.given = run::locks_of(replay.past);
  request.replay = std::make_shared<const run::Replay>(std::move(replay));
  return request;
}

void remember_invocation(const Arguments& arguments, const std::vector<recipe::Recipe>& recipes) {
  std::string note;
  const auto add = [&](const std::string& name, const std::string& value) {
    note.append(name).append("=").append(value).push_back('\0');
  };
  for (const std::string& path : arguments.operands)
    add(operand, run::release_named_by(path) ? path : fs::absolute(path).native());
  if (arguments.operands.empty() && !arguments.has("--requirements")) add(operand, fs::current_path());
  for (const char* name : {"--set", "--python", "--arch", "--allow", "--from-source"}) {
    for (const std::string& value : arguments.values(name)) add(name, value);
  }
  for (const char* name :
       {"--lock", "--config-file", "--system-packages", "--requirements", "--constraints", "--overrides"}) {
    for (const std::string& path : arguments.values(name))
      add(name, path.starts_with('{') ? path : fs::absolute(path).native());
  }
  for (const char* flag : {"--all-platforms", "--sdist"}) {
    if (arguments.has(flag)) add(flag, "");
  }
  add("--out", fs::absolute(arguments.value("--out").value_or("wheelhouse")));
  add("--report-dir", report_dir(arguments));
  add("--date", recipes.front().date);

  std::vector<std::string> subjects{fs::current_path()};
  for (const recipe::Recipe& recipe : recipes) subjects.push_back(recipe.name);
  for (const std::string& subject : subjects) {
    const fs::path path = note_for(arguments, subject);
    if (read_file_if_present(path) == note) continue;
    make_folders(path.parent_path());
    write_file(path, note);
  }
}

Arguments arguments_for_step(Arguments arguments) {
  const std::string step = arguments.operands.front();
  arguments.operands.erase(arguments.operands.begin());
  if (!arguments.operands.empty() || arguments.has("--requirements") || arguments.has("--replay"))
    return arguments;
  const bool has_recipe_here = fs::exists("wheelworks.yaml");
  std::optional<std::string> note = read_file_if_present(note_for(arguments, fs::current_path()));
  if (!note && !has_recipe_here)
    note = read_file_if_present(note_for(arguments, step.substr(0, step.find('/'))));

  std::map<std::string, std::vector<std::string>> remembered;
  for (const std::string& field : split(note.value_or(""), '\0')) {
    if (const auto parts = split_once(field, "="))
      remembered[std::string(parts->first)].emplace_back(parts->second);
  }
  arguments.operands = remembered[operand];
  remembered.erase(operand);
  arguments.options.merge(remembered);
  return arguments;
}

}  // namespace ww::cli
