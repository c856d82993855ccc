#include "cibuildwheel/pip_arguments.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <algorithm>

#include "base/text.h"
#include "cibuildwheel/shell.h"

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
      add_requirements_file(within_source(value, files_));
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
  } else if (std::count(installs_.requirements.begin(), installs_.requirements.end(), text) == 0) {
    installs_.requirements.push_back(text);
  }
}

void PipArguments::add_requirements_file(const std::string& path) {
  if (!files_read_.insert(path).second) return;
  const auto text = files_.read_in_source(path);
  if (!text) ignore(path, "the project has no such file");
  for (std::string line :
       split_lines(replace_all(replace_all(text.value_or(""), "\r\n", "\n"), "\\\n", " "))) {
    RE2::GlobalReplace(&line, R"((^|\s)#.*|\s--hash[= ]\S+)", "");
    line = trim(line);
    std::string option;
    std::string file;
    if (RE2::FullMatch(line, R"((-[rc]|--requirement|--constraint)[=\s]*(\S+))", &option, &file)) {
      add_requirements({option, fs::path(path).parent_path() / file});
    } else if (!line.empty()) {
      add_requirements(line.starts_with('-') ? plain_words(line) : std::vector{line});
    }
  }
}

void PipArguments::add_constraints_file(const std::string& named) {
  const std::string path = within_source(named, files_);
  const std::optional<std::string> text = files_.read_in_source(path);
  if (text && files_.is_folder() && !RE2::PartialMatch(*text, R"((?m)^\s*-(?:[^-]|-[^h]))")) {
    installs_.constraints.push_back(path);
    return;
  }
  // A recipe cannot name a file in an sdist, or one with pip's options.
  Installs listed{.is_for_build = installs_.is_for_build};
  PipArguments reader(option_, files_, listed, notes_);
  reader.files_read_ = files_read_;
  reader.add_requirements_file(path);
  std::ranges::copy(listed.constraints, std::back_inserter(installs_.constraints));
  std::ranges::copy(listed.constraint_lines, std::back_inserter(installs_.constraint_lines));
  std::ranges::copy_if(
      listed.requirements, std::back_inserter(installs_.constraint_lines),
      [](const std::string& line) { return line.find_first_of("=<>") != std::string::npos; });
}

void PipArguments::ignore(const std::string& what, std::string_view reason) {
  const std::string note = fmt::format("`{}`: {} is ignored: {}", option_, what, reason);
  if (!installs_.is_for_build) return notes_.add(note);
  notes_.guard("ignored-setting", note, "state the constraints in a recipe, under `build.constraints`");
}

}  // namespace ww::cibuildwheel
