#include "cibuildwheel/commands.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <algorithm>

#include "base/text.h"
#include "cibuildwheel/shell.h"

namespace ww::cibuildwheel {
namespace {

const std::set<std::string> package_managers{"apk", "apt", "apt-get", "dnf", "microdnf", "yum"};

// pip's options that take a value, and those that mean nothing once the lock decides.
constexpr const char* pip_option_with_value =
    "-[ifeC]|--(index-url|extra-index-url|find-links|editable|only-binary|no-binary|group|trusted-host|"
    "config-settings|python|target)";
constexpr const char* harmless_pip_option =
    "-[Uqv]+|--(upgrade|quiet|verbose|system|no-cache-dir|prefer-binary|only-binary.*)";

// Writes {package} in terms of {project}. Like cibuildwheel, it quotes nothing.
std::string locate_package(std::string text, const std::string& subdir) {
  if (!subdir.empty())
    RE2::GlobalReplace(&text, R"((^|[^#])\{package\})",
                       R"(\1{project}/)" + replace_all(subdir, "\\", "\\\\"));
  return text;
}

std::string within_source(const std::string& path, const Files& files) {
  std::string relative = locate_package(path, files.subdir());
  RE2::Replace(&relative, R"(^(\{project\}|\{package\}|\$\{SOURCE\}|/project)/)", "");
  return fs::path(relative).lexically_normal();
}

// Where commands only follow each other one can be left out; elsewhere `true` must hold its place.
bool is_plain_sequence(const std::vector<ShellCommand>& commands) {
  return std::none_of(commands.begin(), commands.end(), [](const ShellCommand& each) {
    return each.separator == "||" ||
           RE2::PartialMatch(each.text, R"(^\s*(if|for|while|until|case)\s|\{(\s|$))");
  });
}

std::string join_commands(const std::vector<ShellCommand>& commands) {
  std::string script;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    script += commands[i].text + (i + 1 < commands.size() ? commands[i].separator : "");
  }
  return std::string(trim(script));
}

}  // namespace

std::string CommandAdapter::adapt(const std::string& script) {
  std::vector<ShellCommand> kept;
  // The lines of a here-document are not commands.
  const auto commands = contains(script, "<<") ? std::vector<ShellCommand>{{script}} : split_commands(script);
  const bool can_drop = is_plain_sequence(commands);
  bool has_work = false;
  for (const ShellCommand& command : commands) {
    std::string lead;
    std::string rest;
    RE2::FullMatch(command.text, R"((?s)(\s*(?:(?:then|else|do)\s+)?)(.*))", &lead, &rest);
    if (contains(rest, "<<") || !absorb(plain_words(rest))) {
      has_work = has_work || !trim(rest).empty();
      if (!can_drop || !trim(rest).empty()) kept.push_back(command);
    } else if (!can_drop) {
      kept.push_back({lead + "true ", command.separator});
    }
  }
  const std::string result = has_work ? join_commands(kept) : "";
  if (RE2::PartialMatch(result,
                        R"(\b(curl|wget|rustup|pipx|uvx|git\s+(clone|submodule|fetch)|pip\s.*install)\b)") ||
      (!takes_packages_ && RE2::PartialMatch(result, R"(\b(apk|apt-get|dnf|yum)\s)"))) {
    notes_.add(
        fmt::format("`{}` seems to download something, and steps have no network: run with --learn, or set "
                    "`network: pinned`",
                    option_));
  }
  return replace_placeholders(locate_package(result, files_.subdir()));
}

bool CommandAdapter::absorb(std::vector<std::string> words) {
  if (!words.empty() && words[0] == "sudo") words.erase(words.begin());
  if (words.empty()) return false;
  if (takes_packages_ && absorb_rustup(join(words, " "))) return true;
  // With a variable in it, it is left to the stand-in that runs in the sandbox.
  if (takes_packages_ && package_managers.contains(words[0]) && !contains(join(words, " "), "$")) {
    add_system_packages(words);
    return true;
  }
  std::string lead;
  if (!RE2::PartialMatch(join(words, " "), R"(^((?:python[\d.]* -m |uv )?pip3? install)(?: |$))", &lead))
    return false;
  words.erase(words.begin(), words.begin() + std::ssize(split(lead, ' ')));
  add_requirements(words);
  return true;
}

bool CommandAdapter::absorb_rustup(const std::string& command) {
  if (!RE2::PartialMatch(command,
                         R"(^((curl|wget) .*sh\.rustup\.rs.*\|.*sh\b|rustup |(source|\.) \S*\.cargo/env))"))
    return false;
  stand_in(*catalog_.by_name("rust"), "rustup and its choice of a toolchain");
  return true;
}

void CommandAdapter::stand_in(const external::Listing& listing, const std::string& what) {
  installs_.packages.emplace(listing.package.name, listing.package);
  notes_.add(fmt::format("`{}`: conda-forge's {} stands in for {}", option_,
                         join(listing.package.specs, ", "), what));
}

void CommandAdapter::add_requirements(const std::vector<std::string>& arguments) {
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
      add_constraints_file(within_source(value, files_));
    } else if (option == "--pre") {
      installs_.prereleases = true;
    } else if (!RE2::FullMatch(option, harmless_pip_option)) {
      ignore(fmt::format("pip's option {}", option), "requirements are resolved with your own pip settings");
    }
  }
}

// A path counts only if it is a project already, and another than this one.
std::optional<std::string> CommandAdapter::as_direct(const std::string& text) const {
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

void CommandAdapter::add_requirement(const std::string& text) {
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

void CommandAdapter::add_requirements_file(const std::string& path) {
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

void CommandAdapter::add_constraints_file(const std::string& path) {
  const std::optional<std::string> text = files_.read_in_source(path);
  if (text && files_.is_folder() && !RE2::PartialMatch(*text, R"((?m)^\s*-(?:[^-]|-[^h]))")) {
    installs_.constraints.push_back(path);
    return;
  }
  // A recipe cannot name a file in an sdist, or one with pip's options.
  Installs listed;
  CommandAdapter reader(option_, files_, catalog_, listed, notes_);
  reader.files_read_ = files_read_;
  reader.add_requirements_file(path);
  std::ranges::copy(listed.constraints, std::back_inserter(installs_.constraints));
  std::ranges::copy(listed.constraint_lines, std::back_inserter(installs_.constraint_lines));
  std::ranges::copy_if(
      listed.requirements, std::back_inserter(installs_.constraint_lines),
      [](const std::string& line) { return line.find_first_of("=<>") != std::string::npos; });
}

void CommandAdapter::add_system_packages(const std::vector<std::string>& words) {
  const auto verb = std::find_if(words.begin(), words.end(),
                                 [](const auto& word) { return word == "install" || word == "add"; });
  if (verb == words.end())
    return ignore(fmt::format("`{}`", join(words, " ")), "images have no package manager");
  for (const std::string& package : std::vector(verb + 1, words.end())) {
    if (package.starts_with('-') || catalog_.is_present(package)) continue;
    if (const external::Listing* listing = catalog_.by_system_name(package)) {
      stand_in(*listing, "the system package " + package);
    } else {
      ignore("the system package " + package, "name a conda-forge package under `libraries` or `tools`");
    }
  }
}

void CommandAdapter::ignore(const std::string& what, std::string_view reason) {
  notes_.add(fmt::format("`{}`: {} is ignored: {}", option_, what, reason));
}

std::string replace_placeholders(std::string script) {
  script = replace_placeholder(script, "{project}", "SOURCE");
  script = replace_placeholder(script, "{package}", "SOURCE");
  script = replace_placeholder(script, "{wheel}", "WHEEL");
  return replace_placeholder(script, "{dest_dir}", "OUT");
}

}  // namespace ww::cibuildwheel
