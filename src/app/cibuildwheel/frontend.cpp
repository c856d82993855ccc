#include "app/cibuildwheel/frontend.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "app/cibuildwheel/shell.h"
#include "core/base/text.h"
#include "formats/packaging/requirement.h"
#include "formats/yaml/reader.h"

namespace ww::cibuildwheel {
namespace {

using packaging::Toml;

// These change no wheel, or only say what is so anyway.
constexpr const char* harmless_frontend_flag =
    "-[vqwx]+|--(verbose|quiet|wheel|skip-dependency-check|check-build-dependencies|use-pep517|no-deps|no-"
    "clean|"
    "no-cache|no-cache-dir|disable-pip-version-check|prefer-binary|no-build-logs|no-progress)";
constexpr const char* harmless_frontend_option = "--(installer|only-binary|progress-bar|color|link-mode)";

class FrontendReader {
 public:
  FrontendReader(const Files& files, Notes& notes) : files_(files), notes_(notes) {}

  // "pip", "pip; args: --pre" or "name: pip; args: --pre".
  void read_setting(const std::string& setting) {
    std::vector<std::string> arguments;
    for (std::string field : split_fields(setting)) {
      const bool is_arguments = RE2::Replace(&field, R"(^\s*args:)", "");
      if (!is_arguments) RE2::Replace(&field, R"(^\s*name:)", "");
      const std::vector<std::string> words = plain_words(field);
      if (is_arguments) append(arguments, words);
      if (!is_arguments && !words.empty()) take_name(join(words, " "));
    }
    for (std::size_t index = 0; index < arguments.size(); ++index) take_argument(arguments, index);
  }

  void read_variables(const StepEnvironment& environment, const Environment& host) {
    for (const auto& [name, value] : environment.values) {
      if (!is_heeded(name) || value == "") continue;
      if (value) {
        take_variable(name, *value, host.contains(name) && host.at(name) == *value);
      } else {
        refuse(name + " in `environment`, whose value only a shell knows,");
      }
    }
  }

  // A workspace's settings lie at its top, and uv.toml takes the place of [tool.uv] but for the sources.
  void read_uv_settings(const Metadata& metadata) {
    if (!installs_with_uv_) return;
    for (const std::string& folder : std::set<std::string>{"", files_.subdir()}) {
      const auto parse = [&](const std::string& name) {
        const std::string path = fs::path(folder) / name;
        return packaging::parse_toml(files_.read_in_source(path).value_or(""), path);
      };
      const Toml pyproject = parse("pyproject.toml");
      const Toml own_file = parse("uv.toml");
      for (const Toml* table : {&pyproject["tool"]["uv"], &own_file}) {
        for (const Toml& entry : table->children) take_uv_setting(entry, metadata);
        for (const Toml& entry : (*table)["pip"].children) {
          if (frontend.name != "uv") take_uv_setting(entry, metadata);
        }
      }
    }
  }

  Frontend frontend;

 private:
  void take_name(const std::string& name) {
    if (!RE2::FullMatch(name, R"(default|build|build\[uv\]|pip|uv)"))
      packaging::refuse({},
                        fmt::format("`build-frontend` takes build, build[uv], pip or uv, not `{}`", name));
    if (name == "pip" || name == "uv") frontend.name = name;
    installs_with_uv_ = contains(name, "uv");
  }

  // Moves `index` on if the option takes the next argument.
  void take_argument(const std::vector<std::string>& arguments, std::size_t& index) {
    const std::string& argument = arguments[index];
    std::string option = argument;
    std::optional<std::string> attached;
    if (std::string rest; RE2::FullMatch(argument, "(--[^=]+)=(.*)", &option, &rest) ||
                          RE2::FullMatch(argument, "(-[Cb])=?(.+)", &option, &rest))
      attached = rest;
    const auto value = [&] {
      return attached || index + 1 == arguments.size() ? attached.value_or("") : arguments[++index];
    };

    if (RE2::FullMatch(option, "-C|--config-settings?")) {
      frontend.config_settings.push_back(value());
    } else if (RE2::FullMatch(option, "-[vwx]*n[vwx]*|--no-isolation|--no-build-isolation")) {
      frontend.is_isolated = false;
    } else if (RE2::FullMatch(option, "-b|--build-constraints?|--dependency-constraints-txt")) {
      add_constraints("build-frontend", value());
    } else if (option == "--pre" || (option == "--prerelease" && value() == "allow")) {
      frontend.installs.prereleases = true;
    } else if (option == "--no-sources") {
      takes_sources_ = false;
    } else if (RE2::FullMatch(option, harmless_frontend_option)) {
      installs_with_uv_ = value() == "uv" || installs_with_uv_;
    } else if (!RE2::FullMatch(option, harmless_frontend_flag)) {
      refuse("the argument " + option + " of `build-frontend`");
    }
  }

  // Whether it is a variable by which this frontend's installer could choose other requirements.
  bool is_heeded(const std::string& name) const {
    if (name == "PIP_NO_BUILD_ISOLATION" || name == "PIP_CONFIG_SETTINGS" || name == "PIP_BUILD_CONSTRAINT")
      return frontend.name == "pip";
    if (name == "UV_NO_BUILD_ISOLATION" || name == "UV_BUILD_CONSTRAINT") return frontend.name == "uv";
    return frontend.is_isolated &&
           RE2::FullMatch(
               name,
               installs_with_uv_
                   ? "UV_(CONSTRAINT|OVERRIDE|PRERELEASE|RESOLUTION|EXCLUDE_NEWER|CONFIG_FILE|NO_SOURCES|"
                     "FIND_LINKS|(DEFAULT_|EXTRA_)?INDEX(_URL)?)"
                   : "PIP_(CONSTRAINT|PRE|NO_BINARY|CONFIG_FILE|FIND_LINKS|(EXTRA_)?INDEX_URL)");
  }

  void take_variable(const std::string& name, const std::string& value, bool is_hosts_too) {
    const std::optional<bool> is_on = yaml::parse_boolean(value);
    if (name.ends_with("CONSTRAINT")) {
      for (const std::string& file : raw_words(value)) add_constraints("environment", file);
    } else if (name == "PIP_PRE" || (name == "UV_PRERELEASE" && value == "allow")) {
      frontend.installs.prereleases = is_on != false;
    } else if (name.ends_with("_NO_BUILD_ISOLATION")) {
      // pip stores the value under the option's opposite, so there it is "false" that turns isolation off.
      frontend.is_isolated = frontend.is_isolated && is_on != name.starts_with("UV_");
    } else if (name == "UV_NO_SOURCES") {
      takes_sources_ = is_on != true;
    } else if (!RE2::FullMatch(name, "PIP_(FIND_LINKS|.*INDEX_URL)")) {
      refuse(name + " in `environment`");
    } else if (!is_hosts_too && notes_.is_release()) {
      notes_.warn(name +
                  " in `environment` is not followed, so the build's requirements come from your own index");
    } else if (!is_hosts_too) {
      refuse(name + " in `environment`",
             "give it the same value where wheelworks runs, since your own pip settings apply");
    }
  }

  void take_uv_setting(const Toml& entry, const Metadata& metadata) {
    const bool is_uv_build = frontend.name == "uv";
    const std::string what = "uv's setting `" + entry.key + "`";
    if (entry.key == (is_uv_build ? "build-constraint-dependencies" : "constraint-dependencies")) {
      append(frontend.installs.constraint_lines, entry.texts());
    } else if (entry.key == "sources" && is_uv_build && takes_sources_) {
      refuse_sources(entry, metadata);
    } else if (entry.key == "no-build-isolation" && is_uv_build) {
      frontend.is_isolated = frontend.is_isolated && entry.text != "true";
    } else if (entry.key == "prerelease" && entry.text == "allow") {
      frontend.installs.prereleases = true;
    } else if (entry.key == "exclude-newer" && !RE2::PartialMatch(entry.text, R"(^\d{4}-)")) {
      notes_.add(what + " is ignored: the lock decides when a new release is taken");
    } else if (could_change_build(entry, metadata)) {
      refuse(what);
    }
  }

  bool could_change_build(const Toml& entry, const Metadata& metadata) const {
    const auto is_project = [&](const std::string& name) {
      return packaging::normalize_project_name(name) == metadata.name;
    };
    // An explicit index serves only the packages whose source it is.
    if (entry.key == "index")
      return std::ranges::any_of(entry.children,
                                 [](const Toml& each) { return each["explicit"].text != "true"; });
    if (RE2::FullMatch(entry.key, "(extra-)?index-url|find-links|exclude-newer|resolution")) return true;
    if (frontend.name != "uv") return entry.key == "override-dependencies";
    if (entry.key == "no-build-isolation-package") return std::ranges::any_of(entry.texts(), is_project);
    if (RE2::FullMatch(entry.key, "extra-build-(dependencies|variables)|config-settings-package"))
      return std::ranges::any_of(entry.children, is_project, &Toml::key);
    return entry.key == "config-settings";
  }

  void refuse_sources(const Toml& sources, const Metadata& metadata) {
    for (const std::string& requirement : metadata.pyproject["build-system"]["requires"].texts()) {
      const std::string name = packaging::Requirement(requirement).project;
      for (const Toml& source : sources.children) {
        if (packaging::normalize_project_name(source.key) != name) continue;
        refuse(
            fmt::format("the source of the build requirement {} in [tool.uv.sources]", name),
            fmt::format(
                "run `wheelworks init`, and name its place in `build.requires`, as in `{} @ $SOURCE/folder`",
                name));
      }
    }
  }

  void add_constraints(const std::string& option, const std::string& file) {
    PipArguments(option, files_, frontend.installs, notes_).add_constraints_file(file);
  }

  void refuse(
      const std::string& what,
      const std::string& cure = "run `wheelworks init`, and state its effect in the recipe's `build`") {
    notes_.guard("ignored-setting", what + " is not honoured, and could change the wheel", cure);
  }

  const Files& files_;
  Notes& notes_;
  bool installs_with_uv_ = false;
  bool takes_sources_ = true;
};

}  // namespace

Frontend read_frontend(const std::string& setting, const StepEnvironment& environment,
                       const Environment& host, const Files& files, const Metadata& metadata, Notes& notes) {
  FrontendReader reader(files, notes);
  reader.read_setting(setting);
  reader.read_variables(environment, host);
  reader.read_uv_settings(metadata);
  return reader.frontend;
}

}  // namespace ww::cibuildwheel
