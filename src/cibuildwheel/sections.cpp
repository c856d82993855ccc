#include "cibuildwheel/sections.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <algorithm>

#include "base/text.h"
#include "cibuildwheel/commands.h"
#include "cibuildwheel/environment.h"
#include "cibuildwheel/repair_options.h"
#include "cibuildwheel/shell.h"
#include "cibuildwheel/system_needs.h"
#include "cibuildwheel/writer.h"
#include "external/additions.h"
#include "lock/downloads.h"
#include "packaging/requirement.h"
#include "yaml/reader.h"

namespace ww::cibuildwheel {
namespace {

using Form = Settings::Form;

// cibuildwheel gives each command to a new `sh -c`, which goes on after a failure and minds no pipe's first
// part.
std::string isolated(const std::string& script) {
  if (!RE2::PartialMatch(script, R"(\b(cd|pushd|exit|exec|export|source|set|unset|trap)\b|[;&|\n]|^\. )"))
    return script;
  return "sh -c " + shell_quote(script);
}

std::string join_lines(std::vector<std::string> lines) {
  std::erase(lines, "");
  return join(lines, "\n");
}

// Whether the first release had it stand in for a system package.
bool was_known_at_first(const std::string& package) {
  return RE2::FullMatch(
      package,
      "autoconf|automake|bison|bzip2|cmake|flex|freetype|git|gmp|libffi|libjpeg-turbo|libpng|libsodium|"
      "libsqlite|libtool|libxml2-devel|libxslt|lz4-c|m4|nasm|ninja|openblas|openssl|perl|rust|swig|xz|"
      "yaml|zlib|zstd");
}

class Translator {
 public:
  Translator(const Context& context, const Target& target) : context_(context), target_(target) {
    // Projects test this to refuse a fallback to pure Python.
    environment_.env["CIBUILDWHEEL"] = "1";
    environment_.pass_from_host(raw_words(get("environment-pass", Form::words)), context.order.host,
                                context.notes);
    environment_.assign(get("environment", Form::assignments));
    for (const auto& [name, value] : environment_.env) {
      if (!RE2::FullMatch(name, "(PIP|UV)_.*(INDEX|LINKS|NO_BINARY)(_URL)?")) continue;
      context.notes.add(fmt::format(
          "`environment`: {} does not sway the requirements, which are resolved with your own pip settings",
          name));
    }
  }

  Sections sections() {
    const std::string prepare_text = write_section("prepare", prepare());
    const std::string build_text = write_section("build", build());
    const std::string repair_text = write_section("repair", repair() + allowed());
    const std::string test_text = test();
    if (target_.takes_packages) add_packages_from_elsewhere();
    std::set<std::string> tools;
    std::string libraries;
    for (const auto& [name, package] : for_build_.packages) {
      if (package.is_tool) tools.insert(package.specs.begin(), package.specs.end());
      if (!package.is_tool) libraries += fmt::format("{}: {}\n", name, package.library_text());
    }
    const bool names_architecture = context_.order.all_platforms || !context_.order.architectures.empty();
    return {.for_building = {write_text("image", target_.image),
                             write_text("arch", names_architecture ? target_.architecture : ""),
                             write_list("tools", {tools.begin(), tools.end()}),
                             write_section("libraries", libraries), prepare_text, build_text, repair_text},
            .test = test_text};
  }

 private:
  std::string get(const std::string& name, Form form) const {
    return context_.settings.get(name, form, target_.identifier).value_or("");
  }

  bool has_first_lock() const { return context_.order.has_first_lock; }

  void add_packages_from_elsewhere() {
    if (has_first_lock()) {
      std::erase_if(for_build_.packages, [](const auto& each) { return !was_known_at_first(each.first); });
      return;
    }
    std::vector<external::Package> more =
        declared_packages(context_.metadata.pyproject, context_.order.catalog, context_.notes);
    const std::optional<lock::Lock>& lock = context_.order.to_keep;
    if (lock && lock->entries.contains(lock::added_entry))
      std::ranges::move(external::additions_in(lock->entries.at(lock::added_entry)),
                        std::back_inserter(more));
    for (const external::Package& package : more) for_build_.packages.emplace(package.name, package);
  }

  CommandAdapter adapter(const std::string& option, Installs& installs) const {
    return {option, context_.files, context_.order.catalog, installs, context_.notes, target_.takes_packages};
  }

  // Says so if it cannot.
  bool can_work(const std::string& option, Form form) const {
    const std::optional<std::string> path =
        context_.files.first_lacking(get(option, form), option == "test-command");
    if (path && !has_first_lock()) leave_out(option, *path);
    return !path || has_first_lock();
  }

  void leave_out(const std::string& option, const std::string& path) const {
    context_.notes.add(
        fmt::format("`{}` needs {}, which the sdist lacks, so {}", option, path,
                    contains(option, "test") ? "the project's tests are not run" : "it is left out"));
  }

  std::string command(const std::string& option, Installs& installs) const {
    return can_work(option, Form::commands) ? adapter(option, installs).adapt(get(option, Form::commands))
                                            : "";
  }

  // What pip and uv would take from their variables.
  void heed_variables(const StepEnvironment& environment, bool builds, Installs& installs) const {
    if (has_first_lock()) return;
    std::set<std::string> files;
    for (const auto& [name, value] : environment.env) {
      if (RE2::FullMatch(name, builds ? "(PIP|UV)_(BUILD_)?CONSTRAINT" : "(PIP|UV)_CONSTRAINT")) {
        for (std::string& file : raw_words(value)) files.insert(std::move(file));
      }
      if ((name == "PIP_PRE" && yaml::parse_boolean(value) == true) ||
          (name == "UV_PRERELEASE" && value == "allow"))
        installs.prereleases = true;
    }
    for (const std::string& file : files) adapter("environment", installs).add_requirements({"-c", file});
  }

  std::string write_needs(const Installs& installs, const StepEnvironment& environment,
                          bool may_take_prereleases = true) const {
    std::vector<std::string> constraints;
    for (const std::string& path : installs.constraints)
      constraints.push_back((context_.path_in_recipe / path).lexically_normal());
    if (!has_first_lock()) std::ranges::copy(installs.constraint_lines, std::back_inserter(constraints));
    const std::optional<lock::Lock>& lock = context_.order.to_keep;
    std::vector<std::string> requirements = installs.requirements;
    if (!has_first_lock()) std::ranges::copy(installs.direct_requirements, std::back_inserter(requirements));
    return write_list("requires", requirements) + write_list("constraints", constraints) +
           write_text("prereleases",
                      installs.prereleases && may_take_prereleases && !has_first_lock() ? "true" : "") +
           write_mapping("env", environment.env) + write_list("secrets", environment.secrets) +
           write_text("network", lock && lock::DownloadPins::says_to_learn(*lock) ? "pinned" : "");
  }

  static std::string script(const StepEnvironment& environment, const std::vector<std::string>& commands) {
    return join_lines({join(environment.exports, "\n"), join_lines(commands)});
  }

  // cibuildwheel runs commands in {project}, and a recipe's scripts start in `source.subdir`.
  std::string from_top(const std::string& text) const {
    return text.empty() || context_.files.subdir().empty() ? text : "cd \"$SOURCE\"\n" + text;
  }

  std::map<std::string, std::vector<std::string>> config_settings() const {
    std::map<std::string, std::vector<std::string>> settings;
    const std::string package = join_names({"/project", context_.files.subdir()}, "/");
    for (const std::string& word : plain_words(get("config-settings", Form::pairs))) {
      const auto parts = split_once(word, "=");
      settings[std::string(parts ? parts->first : word)].push_back(replace_all(
          replace_all(parts ? parts->second : "", "{project}", "/project"), "{package}", package));
    }
    return settings;
  }

  // What it installs with pip is for the builds too.
  std::string prepare() {
    before_all_ = isolated(command("before-all", for_build_));
    if (before_all_.empty() || has_first_lock()) return {};
    const std::string text = from_top(script(environment_, {std::exchange(before_all_, "")}));
    return write_needs(for_build_, environment_) + write_text("run", text);
  }

  std::string build() {
    const std::string before =
        from_top(script(environment_, {before_all_, isolated(command("before-build", for_build_))}));
    heed_variables(environment_, true, for_build_);
    return write_needs(for_build_, environment_) + write_lists("config_settings", config_settings()) +
           write_text("before", before);
  }

  std::string repair() const {
    std::vector<ShellCommand> commands = split_commands(get("repair-wheel-command", Form::commands));
    std::erase_if(commands, [&](const ShellCommand& each) {
      if (!contains(each.text, "abi3audit")) return trim(each.text).empty();
      context_.notes.add(
          "`repair-wheel-command`: abi3audit is not run; the built-in audit checks the stable ABI");
      return true;
    });
    if (commands.empty()) {
      context_.notes.add(
          "`repair-wheel-command` repairs nothing, but wheelworks always repairs; `repair.exclude` keeps a "
          "library out");
      return {};
    }
    if (const auto native = commands.size() == 1 ? native_repair(commands[0].text) : std::nullopt)
      return *native;
    std::string text;
    for (const ShellCommand& each : commands)
      text += each.text + (&each != &commands.back() ? each.separator : "");
    Installs installs;
    if (contains(text, "auditwheel")) installs.requirements = {"auditwheel", "patchelf"};
    text = adapter("repair-wheel-command", installs).adapt(text);
    return text.empty() ? ""
                        : write_needs(installs, environment_, false) +
                              write_text("run", from_top(script(environment_, {isolated(text)})));
  }

  // A project that has replaced cibuildwheel's abi3audit knows what it needs beyond the stable ABI.
  std::string allowed() const {
    const auto audit = context_.settings.get("audit-command", Form::commands, target_.identifier);
    return audit && !contains(*audit, "abi3audit") ? write_list("allow", {"abi3"}) : "";
  }

  Installs test_installs() const {
    Installs installs;
    std::vector<std::string> requirements = plain_words(get("test-requires", Form::quoted_words));
    adapter("test-requires", installs).add_requirements(requirements);
    for (const std::string& group : raw_words(get("test-groups", Form::words))) {
      adapter("test-groups", installs).add_requirements(dependency_group(context_.metadata.pyproject, group));
    }
    for (const std::string& extra : raw_words(replace_all(get("test-extras", Form::words), ",", " ")))
      installs.extras.insert(extra);
    return installs;
  }

  // The wheel under test is the project, so the index's copy must not be asked for.
  void take_own_extras(Installs& installs) const {
    std::erase_if(installs.requirements, [&](const std::string& requirement) {
      std::string name;
      std::string extras;
      if (!RE2::PartialMatch(requirement, R"(^([\w.-]+)\s*(?:\[(.*?)\])?)", &name, &extras)) return false;
      if (packaging::normalize_project_name(name) != context_.metadata.name) return false;
      for (const std::string& extra : split(extras, ',')) installs.extras.emplace(trim(extra));
      return true;
    });
  }

  std::string copy_test_sources() const {
    std::vector<std::string> paths = plain_words(get("test-sources", Form::quoted_words));
    if (paths.empty()) return {};
    for (std::string& path : paths) path = shell_quote(path);
    return fmt::format("tar -C \"$SOURCE\" -chf - {} | tar -xf - && chmod -R u+w .", join(paths, " "));
  }

  bool can_test() const {
    for (const std::string& path : plain_words(get("test-sources", Form::quoted_words))) {
      if (!context_.files.lacks(path)) continue;
      leave_out("test-sources", path);
      return false;
    }
    return can_work("test-requires", Form::words) && can_work("before-test", Form::commands) &&
           can_work("test-command", Form::commands);
  }

  // The built-in audit stands in for abi3audit. A project's other judges run in its test.
  std::string audit(Installs& installs) const {
    std::vector<std::string> commands;
    for (const ShellCommand& each : split_commands(get("audit-command", Form::commands))) {
      if (trim(each.text).empty() || contains(each.text, "abi3audit") || has_first_lock()) continue;
      const std::string text =
          adapter("audit-command", installs).adapt(replace_all(each.text, "{abi3_wheel}", "{wheel}"));
      commands.push_back(contains(each.text, "{abi3_wheel}") ? "[[ $WHEEL != *-abi3-* ]] || " + text : text);
    }
    if (commands.empty()) return {};
    adapter("audit-requires", installs)
        .add_requirements(plain_words(get("audit-requires", Form::quoted_words)));
    return join_lines(commands);
  }

  std::string test() {
    const std::string skip = context_.settings.get("test-skip", Form::words).value_or("");
    const bool is_due = !trim(get("test-command", Form::commands)).empty() &&
                        !selects(skip, target_.identifier) && can_test();
    Installs installs = is_due ? test_installs() : Installs{};
    const std::string judges = audit(installs);
    if (!is_due)
      return judges.empty() ? "" : write_list("requires", installs.requirements) + write_text("run", judges);
    StepEnvironment environment = environment_;
    environment.assign(get("test-environment", Form::assignments));
    heed_variables(environment, false, installs);
    std::string before = command("before-test", installs);
    if (!before.empty()) {
      context_.notes.add("`before-test` runs with the wheel installed");
      before = isolated("cd \"$SOURCE\"\n" + before);
    }
    std::string run = script(
        environment, {judges, before, copy_test_sources(), isolated(command("test-command", installs))});
    for (const auto& [name, package] : installs.packages) {
      if (package.is_tool && !has_first_lock()) {
        for_build_.packages.emplace(name, package);
      } else {
        context_.notes.add(
            fmt::format("tests run without {}, so that a wheel passes only with what it bundles", name));
      }
    }
    take_own_extras(installs);
    // cibuildwheel tests where it built, and some suites compile.
    return write_needs(installs, environment) + "build_tools: true\n" +
           write_list("extras", {installs.extras.begin(), installs.extras.end()}) +
           write_text("run", run.empty() ? "true" : run);
  }

  const Context& context_;
  const Target& target_;
  StepEnvironment environment_;
  Installs for_build_;
  std::string before_all_;  // if the builds must run it
};

}  // namespace

Sections write_sections(const Context& context, const Target& target) {
  return Translator(context, target).sections();
}

}  // namespace ww::cibuildwheel
