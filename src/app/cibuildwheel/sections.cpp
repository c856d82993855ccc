#include "app/cibuildwheel/sections.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <algorithm>

#include "app/cibuildwheel/commands.h"
#include "app/cibuildwheel/environment.h"
#include "app/cibuildwheel/frontend.h"
#include "app/cibuildwheel/metadata.h"
#include "app/cibuildwheel/release_jobs.h"
#include "app/cibuildwheel/shell.h"
#include "app/cibuildwheel/writer.h"
#include "core/base/text.h"
#include "formats/packaging/requirement.h"
#include "formats/yaml/reader.h"
#include "model/catalog/additions.h"
#include "model/lock/downloads.h"

namespace ww::cibuildwheel {
namespace {

using Form = ProjectSettings::Form;

std::string join_lines(const std::vector<std::string>& lines) {
  return join_names(lines, "\n");
}

// Only pip and uv reach out, and only to the user's index. The pattern lets a command that plainly gives them
// a URL have that pinned too; one that it misses fails, and is told of --learn.
std::string network_of(const std::vector<std::string>& commands) {
  const std::string all = join_lines(commands);
  if (all.empty()) return {};
  return RE2::PartialMatch(all, R"(\bpip[\d.]*\s+install\s[^;&|\n]*https?://)") ? "pinned" : "packages";
}

class Translator {
 public:
  Translator(const Context& context, const Target& target)
      : context_(context),
        target_(target),
        job_(*target.job),
        settings_(job_.settings),
        environment_(environment_of(target)) {
    check_unknown_settings(job_, context.notes);
    const std::string engine = get("container-engine", Form::fields);
    if (RE2::PartialMatch(engine, R"([\s:'"](-[ev]|--(env|volume|mount)))")) {
      context.notes.guard("ignored-setting",
                          "`container-engine` gives the build variables or files, which is not honoured",
                          "set the variables in `environment`, and put the files in the project");
    }
  }

  Sections sections() const {
    const std::string before_all = command("before-all");
    const std::string before_build = command("before-build");
    const StepEnvironment shared = environment_of(first_in_container());
    const std::string prepare_run = before_all.empty() ? "" : from_top(script(shared, {before_all}));
    const std::string before = from_top(script(environment_, {before_build}));
    const std::string prepare_text = write_section(
        "prepare", before_all.empty()
                       ? ""
                       : write_needs({}, shared, network_of({before_all})) + write_text("run", prepare_run));
    const std::string build_text = write_section("build", build(before, network_of({before_build})));
    const std::string repair_text = write_section("repair", repair() + allowed());
    std::set<std::string> tools;
    std::string libraries;
    for (const auto& [name, package] : packages(prepare_run, before)) {
      if (package.is_tool) tools.insert(package.specs.begin(), package.specs.end());
      if (!package.is_tool) libraries += fmt::format("{}: {}\n", name, package.library_text());
    }
    return {.for_building = {{"tools", write_list("tools", {tools.begin(), tools.end()})},
                             {"libraries", write_section("libraries", libraries)},
                             {"prepare", prepare_text},
                             {"build", build_text},
                             {"repair", repair_text}},
            .test = test()};
  }

 private:
  std::string get(const std::string& name, Form form) const {
    return settings_.text(name, form, target_.identifier);
  }

  StepEnvironment environment_of(const Target& target) const {
    // Projects test this to refuse a fallback to pure Python.
    StepEnvironment environment{.env = {{"CIBUILDWHEEL", "1"}}, .values = {{"CIBUILDWHEEL", "1"}}};
    std::vector<std::string> passed =
        raw_words(settings_.text("environment-pass", Form::words, target.identifier));
    // cibuildwheel always passes this one on.
    if (job_.variables.contains("SOURCE_DATE_EPOCH")) passed.emplace_back("SOURCE_DATE_EPOCH");
    for (const std::string& name : passed) {
      const std::string* value = find_value(job_.unknown, name);
      if (value == nullptr || name == "SOURCE_DATE_EPOCH" ||
          contains_any(*value, {"secrets.", "github.token"}))
        continue;
      context_.notes.guard("ignored-setting",
                           fmt::format("`environment-pass` names {}, and only a run of {} knows it: {}", name,
                                       job_.origin(), *value),
                           fmt::format("set {} yourself, or {}", name, without_workflows));
    }
    environment.pass_from_host(passed, job_.variables, context_.notes);
    environment.assign(settings_.text("environment", Form::assignments, target.identifier), context_.budget);
    return environment;
  }

  // cibuildwheel runs `before-all` once for each image, with the variables of the first build that has it.
  const Target& first_in_container() const {
    return *std::ranges::find_if(context_.targets, [&](const Target& each) {
      return each.job == target_.job && each.platform == target_.platform && each.image == target_.image &&
             settings_.text("before-all", Form::commands, each.identifier) ==
                 get("before-all", Form::commands);
    });
  }

  // Those of [external], and for a recipe that is to be kept, those that runs have added.
  std::map<std::string, catalog::Package> packages(const std::string& prepare,
                                                   const std::string& before) const {
    if (!target_.takes_packages) return {};
    std::vector<catalog::Package> all =
        declared_packages(context_.metadata.pyproject, context_.request.catalog, context_.notes);
    if (const std::optional<lock::Lock>& lock = context_.request.to_keep) {
      for (const lock::Key& entry :
           {catalog::entry_for_commands(prepare, before, target_.architecture), lock::Key{lock::Kind::added}})
        append(all, catalog::additions_in(*lock, entry));
    }
    std::map<std::string, catalog::Package> by_name;
    for (const catalog::Package& package : all) by_name.emplace(package.name, package);
    return by_name;
  }

  void add_requirements(const std::string& option, const std::vector<std::string>& arguments,
                        Installs& installs) const {
    PipArguments(option, context_.files, installs, context_.notes).add_requirements(arguments);
  }

  // Says so if it cannot.
  bool can_work(const std::string& option, Form form) const {
    const std::optional<std::string> path =
        context_.files.first_lacking(get(option, form), option == "test-command");
    if (path) leave_out(option, *path);
    return !path;
  }

  // Without a build's command, the wheel is the one that pip makes of the sdist. For a release, the
  // comparison with its makers' wheel then judges it.
  void leave_out(const std::string& option, const std::string& path) const {
    const std::string cause = fmt::format("`{}` needs {}, which the sdist lacks", option, path);
    if (contains(option, "test")) {
      context_.notes.warn(cause + ", so the project's tests are not run");
    } else if (context_.notes.is_release()) {
      context_.notes.warn(cause + ", so it is left out");
    } else {
      context_.notes.guard("missing-script", cause + ", so it cannot run",
                           "build from the project's checkout");
    }
  }

  std::string command(const std::string& option, Placeholders more = {}) const {
    more.merge(placeholders_of_source(context_.files.subdir()));
    return can_work(option, Form::commands) ? as_sh_command(get(option, Form::commands), more) : "";
  }

  // What pip and uv would take from their variables when they install for a test.
  void heed_variables(const StepEnvironment& environment, Installs& installs) const {
    for (const auto& [name, value] : environment.values) {
      if (name == "PIP_CONSTRAINT" || name == "UV_CONSTRAINT") {
        for (const std::string& file : raw_words(value.value_or("")))
          add_requirements("environment", {"-c", file}, installs);
      }
      if ((name == "PIP_PRE" && yaml::parse_boolean(value.value_or("")) == true) ||
          (name == "UV_PRERELEASE" && value == "allow"))
        installs.prereleases = true;
    }
  }

  std::string write_needs(const Installs& installs, const StepEnvironment& environment,
                          const std::string& network) const {
    std::vector<std::string> constraints = installs.constraints;
    append(constraints, installs.constraint_lines);
    const std::optional<lock::Lock>& lock = context_.request.to_keep;
    std::vector<std::string> requirements = installs.requirements;
    append(requirements, installs.direct_requirements);
    return write_list("requires", requirements) + write_list("constraints", constraints) +
           write_text("prereleases", installs.prereleases ? "true" : "") +
           write_mapping("env", environment.env) + write_list("secrets", environment.secrets) +
           write_text("network", lock && lock::DownloadPins::says_to_learn(*lock) ? "pinned" : network);
  }

  static std::string script(const StepEnvironment& environment, const std::vector<std::string>& commands) {
    return join_lines({join(environment.exports, "\n"), join_lines(commands)});
  }

  // cibuildwheel runs commands in {project}, and a recipe's scripts start in `source.subdir`.
  std::string from_top(const std::string& text) const {
    return text.empty() || context_.files.subdir().empty() ? text : "cd \"$SOURCE\"\n" + text;
  }

  // cibuildwheel fills in no placeholder of the frontend's arguments, which come last.
  std::map<std::string, std::vector<std::string>> config_settings(const Frontend& frontend) const {
    const std::string package = join_names({"/project", context_.files.subdir()}, "/");
    std::vector<std::string> pairs;
    for (const std::string& word : plain_words(get("config-settings", Form::pairs)))
      pairs.push_back(replace_all(replace_all(word, "{project}", "/project"), "{package}", package));
    append(pairs, frontend.config_settings);
    std::map<std::string, std::vector<std::string>> settings;
    for (const std::string& pair : pairs) {
      const auto parts = split_once(pair, "=");
      settings[std::string(parts ? parts->first : pair)].emplace_back(parts ? parts->second : "");
    }
    return settings;
  }

  // Without isolation, a project may count on these, which some of the official images' Pythons have.
  std::vector<std::string> image_packages() const {
    const packaging::Toml& stated = context_.metadata.pyproject["build-system"]["requires"];
    std::vector<std::string> requirements = stated ? stated.texts() : std::vector<std::string>{"setuptools"};
    std::erase_if(requirements, [](const std::string& each) {
      return !RE2::FullMatch(packaging::Requirement(each).project, "setuptools|wheel");
    });
    return requirements;
  }

  std::string build(const std::string& before, const std::string& network) const {
    std::string setting = get("build-frontend", Form::fields);
    if (job_.release < 300 && (trim(setting).empty() || setting == "default")) setting = "pip";
    const Frontend frontend = read_frontend(setting, environment_, context_.request.host, context_.files,
                                            context_.metadata, context_.notes);
    const bool states_isolation =
        !before.empty() || !frontend.is_isolated || environment_.values.contains("PYTHONPATH");
    const std::string isolated = frontend.is_isolated ? "true" : "false";
    return write_needs(frontend.is_isolated ? frontend.installs : Installs{.requirements = image_packages()},
                       environment_, network) +
           write_text("frontend", frontend.name == "build" ? "" : frontend.name) +
           write_text("isolated", states_isolation ? isolated : "") +
           write_lists("config_settings", config_settings(frontend)) + write_text("before", before);
  }

  // cibuildwheel's later commands find the programs of the build's Python too, such as a tox or an abi3audit
  // that `before-build` installs.
  void add_programs_of_before_build(const std::string& setting, Installs& installs) const {
    std::vector<std::string> programs;
    for (const ShellCommand& command : split_commands(get(setting, Form::commands))) {
      if (!command.words.empty()) programs.push_back(RE2::QuoteMeta(command.words.front()));
    }
    const RE2 names_program(fmt::format("({})([=<>~!].*)?", join(programs, "|")));
    for (const ShellCommand& command : split_commands(get("before-build", Form::commands))) {
      const auto install = std::ranges::find(command.words, "install");
      if (!RE2::PartialMatch(join({command.words.begin(), install}, " "), R"(\bpip3?$)")) continue;
      for (const std::string& word : plain_words(join({install, command.words.end()}, " "))) {
        if (RE2::FullMatch(word, names_program)) add_requirements("before-build", {word}, installs);
      }
    }
  }

  std::string repair() const {
    const std::string text = get("repair-wheel-command", Form::commands);
    if (trim(text).empty()) {
      context_.notes.add(
          "`repair-wheel-command` repairs nothing, but wheelworks always repairs; `repair.exclude` keeps a "
          "library out");
      return {};
    }
    if (const std::optional<std::string> native = native_repair(text)) return *native;
    const std::string run =
        command("repair-wheel-command", {{"{wheel}", R"("$WHEEL")"}, {"{dest_dir}", R"("$OUT")"}});
    if (run.empty()) return {};
    // The official images have these two.
    Installs installs{.requirements = {"auditwheel", "patchelf"}};
    add_programs_of_before_build("repair-wheel-command", installs);
    return write_needs(installs, environment_, network_of({run})) +
           write_text("run", from_top(script(environment_, {run})));
  }

  // A project that has replaced cibuildwheel's abi3audit knows what it needs beyond the stable ABI.
  std::string allowed() const {
    const auto audit = settings_.get("audit-command", Form::commands, target_.identifier);
    return audit && !contains(*audit, "abi3audit") ? write_list("allow", {"abi3"}) : "";
  }

  Installs test_installs() const {
    Installs installs;
    add_requirements("test-requires", plain_words(get("test-requires", Form::quoted_words)), installs);
    for (const std::string& group : raw_words(get("test-groups", Form::words))) {
      add_requirements("test-groups", dependency_group(context_.metadata.pyproject, group), installs);
    }
    for (const std::string& extra : raw_words(replace_all(get("test-extras", Form::words), ",", " ")))
      installs.extras.insert(extra);
    add_programs_of_before_build("test-command", installs);
    return installs;
  }

  // The wheel under test is the project, so the index's copy must not be asked for.
  void take_own_extras(Installs& installs) const {
    std::erase_if(installs.requirements, [&](const std::string& requirement) {
      const packaging::Requirement parts(requirement);
      // A marker is judged for each target, when its test is planned.
      if (parts.project != context_.metadata.name || !parts.marker.empty()) return false;
      installs.extras.insert(parts.extras.begin(), parts.extras.end());
      return true;
    });
  }

  std::string copy_test_sources() const {
    const auto paths = transformed(plain_words(get("test-sources", Form::quoted_words)), shell_quote);
    if (paths.empty()) return {};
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

  static std::string in_source(const std::string& command) {
    return command.empty() ? "" : R"((cd "$SOURCE" && )" + command + ")";
  }

  // The built-in audit stands in for a plain abi3audit. A project's other judges run in its test.
  std::string audit(Installs& installs) const {
    Placeholders placeholders = placeholders_of_source(context_.files.subdir());
    placeholders["{wheel}"] = placeholders["{abi3_wheel}"] = R"("$WHEEL")";
    std::vector<std::string> commands;
    // cibuildwheel parts the setting just so, whatever quotes it has.
    for (const std::string& each :
         split(replace_all(get("audit-command", Form::commands), " && ", {"\0", 1}), '\0')) {
      if (RE2::FullMatch(each, R"(\s*(abi3audit( +(-[\w-]+|\{\w*wheel\}))+)?\s*)")) continue;
      const std::string line = in_source(as_sh_command(each, placeholders));
      commands.push_back(contains(each, "{abi3_wheel}") ? "[[ $WHEEL != *-abi3[-.]* ]] || " + line : line);
    }
    if (commands.empty()) return {};
    const auto requirements = settings_.get("audit-requires", Form::quoted_words, target_.identifier);
    const bool names_abi3audit = contains(join_lines(commands), "abi3audit");
    add_requirements("audit-requires", plain_words(requirements.value_or(names_abi3audit ? "abi3audit" : "")),
                     installs);
    return join_lines(commands);
  }

  std::string test() const {
    const std::string skip = settings_.text("test-skip", Form::words);
    const bool is_due = !trim(get("test-command", Form::commands)).empty() &&
                        !selects(skip, target_.identifier) && can_test();
    Installs installs = is_due ? test_installs() : Installs{};
    const std::string judges = audit(installs);
    if (!is_due)
      return judges.empty() ? ""
                            : write_needs(installs, {}, network_of({judges})) + write_text("run", judges);

    StepEnvironment environment = environment_;
    environment.assign(get("test-environment", Form::assignments), context_.budget);
    heed_variables(environment, installs);
    // Their values are worked out in the project's folder.
    if (!environment.exports.empty()) {
      environment.exports.insert(environment.exports.begin(), R"(cd "$SOURCE")");
      environment.exports.emplace_back(R"(cd "$OLDPWD")");
    }
    const std::string before = in_source(command("before-test"));
    if (!before.empty())
      context_.notes.add("`before-test` runs with the wheel and `test-requires` installed");
    const std::string test = command("test-command", {{"{wheel}", R"("$WHEEL")"}});
    take_own_extras(installs);
    // cibuildwheel tests where it built, and some suites compile.
    return write_needs(installs, environment, network_of({judges, before, test})) + "build_tools: true\n" +
           write_list("extras", {installs.extras.begin(), installs.extras.end()}) +
           write_text("run", script(environment, {judges, before, copy_test_sources(), test}));
  }

  const Context& context_;
  const Target& target_;
  const ConfiguredJob& job_;
  const ProjectSettings& settings_;
  StepEnvironment environment_;
};

}  // namespace

Sections write_sections(const Context& context, const Target& target) {
  return Translator(context, target).sections();
}

}  // namespace ww::cibuildwheel
