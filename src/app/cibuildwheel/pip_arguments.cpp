#include "app/cibuildwheel/pip_arguments.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "core/base/text.h"

namespace ww::cibuildwheel {
namespace {

// pip's options that take a value, and those that mean nothing once the lock decides.
constexpr const char* pip_option_with_value =
    "-[ifeC]|--(index-url|extra-index-url|find-links|editable|only-binary|no-binary|group|trusted-host|"
    "config-settings|python|target)";
constexpr const char* harmless_pip_option =
    "-[Uqv]+|--(upgrade|quiet|verbose|system|no-cache-dir|prefer-binary|only-binary.*)";

std::string within_source(const std::string& path, const Files& files) {
  std::string relative = replace_all(path, "{package}", join_names({"{project}", files.subdir()}, "/"));
  RE2::Replace(&relative, R"(^(\{project\}|\$\{SOURCE\}|/project)/)", "");
  return fs::path(relative).lexically_normal();
}

}  // namespace

void PipArguments::add_requirements(const std::vector<std::string>& arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    std::string option;
    std::string value;
    if (!RE2::FullMatch(arguments[i], R"((--[\w-]+|-[rcife]|-\w+)=?(.*))", &option, &value)) {
      add_requirement(arguments[i]);
      continue;
    }
    const bool is_requirements = option == "-r" || option == "--requirement";
    const bool is_constraints = option == "-c" || option == "--constraint";
    const bool takes_value =
        is_requirements || is_constraints || RE2::FullMatch(option, pip_option_with_value);
    if (takes_value && value.empty() && i + 1 < arguments.size()) value = arguments[++i];
    if (is_requirements) {
      add_file("-r ", value, installs_.requirements);
    } else if (is_constraints) {
      add_constraints_file(value);
    } else if (option == "--pre") {
      installs_.prereleases = true;
    } else if (!RE2::FullMatch(option, harmless_pip_option)) {
      ignore(fmt::format("pip's option {}", option), "requirements are resolved with your own pip settings");
    }
  }
}

// A path counts only if it is a project already, and another than this one.
std::optional<std::string> PipArguments::as_direct(const std::string& text) const {
  if (RE2::FullMatch(text, R"(([\w.-]+\s*(\[[^\]]*\])?\s*@\s*)?(git\+\w+|https?)://[^$`]*)")) return text;
  std::string path;
  std::string extras;
  if (!RE2::FullMatch(text, R"(([^\[]*/[^\[]*)(\[.*\])?)", &path, &extras)) return std::nullopt;
  path = (fs::path(within_source(path, files_)) / "").parent_path();
  if (path.starts_with("..") || path.starts_with('/') || path == "." || path == files_.subdir())
    return std::nullopt;
  if (!files_.read_in_source(path + "/pyproject.toml") && !files_.read_in_source(path + "/setup.py"))
    return std::nullopt;
  return "$SOURCE/" + path + extras;
}

void PipArguments::add_requirement(const std::string& text) {
  std::string extras;
  if (RE2::FullMatch(text, R"((?:\.|\{project\}|\{package\})/?\[(.*)\])", &extras) &&
      option_.starts_with("test")) {
    for (const std::string& extra : split(extras, ',')) installs_.extras.emplace(trim(extra));
  } else if (const std::optional<std::string> direct = as_direct(text)) {
    installs_.direct_requirements.push_back(*direct);
  } else if (!RE2::FullMatch(text, R"([A-Za-z0-9][\w.-]*\s*(\[[\w,. -]*\])?\s*([<>=!~(;][^$`&|\n]*)?)")) {
    std::string shown = text;
    RE2::GlobalReplace(&shown, "://[^/]*@", "://");
    ignore(fmt::format("`{}`", shown), "it names no package, URL or other project of the source");
  } else if (!contains(installs_.requirements, text)) {
    installs_.requirements.push_back(text);
  }
}

// The recipe only names the file. pip reads it when the run is planned.
void PipArguments::add_file(const std::string& option, const std::string& named,
                            std::vector<std::string>& list) {
  const std::string path = within_source(named, files_);
  if (!files_.has_in_source(path)) return ignore(path, "the project has no such file");
  const std::string item = option + "$SOURCE/" + path;
  if (!contains(list, item)) list.push_back(item);
}

void PipArguments::add_constraints_file(const std::string& named) {
  add_file("", named, installs_.constraints);
}

void PipArguments::ignore(const std::string& what, std::string_view reason) {
  const std::string note = fmt::format("`{}`: {} is ignored: {}", option_, what, reason);
  if (!installs_.is_for_build) return notes_.add(note);
  notes_.guard("ignored-setting", note, "state the constraints in a recipe, under `build.constraints`");
}

}  // namespace ww::cibuildwheel
