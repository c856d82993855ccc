#include "cibuildwheel/sections.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text.h"
#include "cibuildwheel/commands.h"
#include "cibuildwheel/environment.h"
#include "cibuildwheel/shell.h"
#include "cibuildwheel/writer.h"
#include "packaging/requirement.h"

namespace ww::cibuildwheel {
namespace {

using Form = Settings::Form;

// In a subshell where it must be, since cibuildwheel starts each command afresh in the same folder.
std::string isolated(const std::string& script) {
  if (!RE2::PartialMatch(script, R"(\b(cd|pushd|exit|exec|export|source|set|unset)\b|&&)")) return script;
  return contains(script, "\n") || contains(script, "#") ? "(\n" + script + "\n)" : "( " + script + " )";
}

std::string join_lines(std::vector<std::string> lines) {
  std::erase(lines, "");
  return join(lines, "\n");
}

// The options of `auditwheel repair` as keys of `repair`, if it has no others.
std::optional<std::string> native_repair(const std::string& command) {
  std::vector<std::string> words;
  for (const std::string& word : plain_words(command)) {
    const auto parts = word.starts_with("--") ? split_once(word, "=") : std::nullopt;
    words.emplace_back(parts ? parts->first : word);
    if (parts) words.emplace_back(parts->second);
  }
  std::erase_if(words, [](const std::string& word) { return word == "-v" || word == "{wheel}"; });
  if (words.size() < 2 || words[0] != "auditwheel" || words[1] != "repair" || contains(command, "$"))
    return std::nullopt;
  std::vector<std::string> exclude;
  std::map<std::string, std::string> keys;
  for (std::size_t i = 2; i < words.size(); ++i) {
    const std::string& option = words[i];
    if (option == "--strip" || option == "--disable-isa-ext-check") {
      keys[option == "--strip" ? "strip" : "allow_isa_extensions"] = "true";
    } else if (++i < words.size() && option == "--exclude") {
      exclude.push_back(words[i]);
    } else if (i < words.size() && option == "--plat") {
      keys["tag"] = words[i] == "auto" ? "" : words[i];
    } else if (option != "-w" && option != "--wheel-dir") {
      return std::nullopt;
    }
  }
  std::string body = write_list("exclude", exclude);
  for (const auto& [key, value] : keys) body += write_text(key, value);
  return body;
}

class Translator {
 public:
  Translator(const Context& context, const Target& target) : context_(context), target_(target) {
    // Projects test this to refuse a fallback to pure Python.
    environment_.env["CIBUILDWHEEL"] = "1";
    environment_.pass_from_host(raw_words(get("environment-pass", Form::words)), context.host, context.notes);
    environment_.assign(get("environment", Form::assignments));
    for (const auto& [name, value] : environment_.env) {
      if (!RE2::FullMatch(name, "(PIP|UV)_.*(INDEX|CONSTRAINT|PRE|LINKS|NO_BINARY)(_URL)?")) continue;
      context.notes.add(fmt::format(
          "`environment`: {} does not sway the requirements, which are resolved with your own pip settings",
          name));
    }
  }

  Sections sections() {
    const std::string build_text = write_section("build", build());
    const std::string repair_text = write_section("repair", repair() + allowed());
    const std::string test_text = test();
    std::string libraries;
    for (const std::string& name : for_build_.libraries)
      libraries += fmt::format("{0}: {{package: {0}}}\n", name);
    return {.for_building = {write_text("image", target_.image),
                             write_list("tools", {for_build_.tools.begin(), for_build_.tools.end()}),
                             write_section("libraries", libraries), build_text, repair_text},
            .test = test_text};
  }

 private:
  std::string get(const std::string& name, Form form) const {
    return context_.settings.get(name, form, target_.identifier).value_or("");
  }

  CommandAdapter adapter(const std::string& option, Installs& installs) const {
    return {option, context_.files, installs, context_.notes};
  }

  std::string command(const std::string& option, Installs& installs) const {
    return adapter(option, installs).adapt(get(option, Form::commands));
  }

  std::string write_needs(const Installs& installs, const StepEnvironment& environment) const {
    std::vector<std::string> constraints;
    for (const std::string& path : installs.constraints)
      constraints.push_back((context_.path_in_recipe / path).lexically_normal());
    return write_list("requires", installs.requirements) + write_list("constraints", constraints) +
           write_mapping("env", environment.env) + write_list("secrets", environment.secrets);
  }

  std::string script(const StepEnvironment& environment, const std::vector<std::string>& commands) const {
    std::string text = join_lines({join(environment.exports, "\n"), join_lines(commands)});
    if (!contains(text, "CIBUILDWHEEL_BUILD_IDENTIFIER")) return text;
    return "export CIBUILDWHEEL_BUILD_IDENTIFIER=" + target_.identifier + "\n" + text;
  }

  // cibuildwheel runs commands in {project}, and a recipe's scripts start in `source.subdir`.
  std::string from_top(const std::string& text) const {
    return text.empty() || context_.files.subdir().empty() ? text : "cd \"$SOURCE\"\n" + text;
  }

  std::map<std::string, std::string> config_settings() const {
    std::map<std::string, std::string> settings;
    for (const std::string& word : plain_words(get("config-settings", Form::pairs))) {
      const auto parts = split_once(word, "=");
      const std::string name(parts ? parts->first : word);
      const std::string& subdir = context_.files.subdir();
      const std::string value =
          replace_all(replace_all(parts ? parts->second : "", "{project}", "/build/src"), "{package}",
                      subdir.empty() ? "/build/src" : "/build/src/" + subdir);
      if (!settings.emplace(name, value).second) {
        context_.notes.add(
            fmt::format("`config-settings`: {}={} is ignored: a setting takes one value", name, value));
      }
    }
    return settings;
  }

  std::string build() {
    const std::string before_all = command("before-all", for_build_);
    if (!before_all.empty()) {
      context_.notes.add(
          "`before-all` runs before each build, and cannot write outside the source and /tmp; "
          "a C library belongs under `libraries`, where it is built once");
    }
    const std::string before =
        from_top(script(environment_, {isolated(before_all), isolated(command("before-build", for_build_))}));
    return write_needs(for_build_, environment_) + write_mapping("config_settings", config_settings()) +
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
                        : write_needs(installs, environment_) +
                              write_text("run", from_top(script(environment_, {text})));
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

  std::string test() const {
    const std::string skip = context_.settings.get("test-skip", Form::words).value_or("");
    if (trim(get("test-command", Form::commands)).empty() || selects(skip, target_.identifier)) return {};
    Installs installs = test_installs();
    StepEnvironment environment = environment_;
    environment.assign(get("test-environment", Form::assignments));
    std::string before = command("before-test", installs);
    if (!before.empty()) {
      context_.notes.add("`before-test` runs with the wheel installed and the source read-only");
      before = isolated("cd \"$SOURCE\"\n" + before);
    }
    std::string run = script(environment, {before, copy_test_sources(), command("test-command", installs)});
    if (RE2::PartialMatch(run, R"(\$\{?WHEEL\b)")) run = "WHEEL=$(echo \"$IN\"/wheels/*.whl)\n" + run;
    for (const std::set<std::string>& packages : {installs.tools, installs.libraries}) {
      for (const std::string& name : packages)
        context_.notes.add(fmt::format("tests run without {}, as they get only Python packages", name));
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
};

}  // namespace

Sections write_sections(const Context& context, const Target& target) {
  return Translator(context, target).sections();
}

}  // namespace ww::cibuildwheel
