#include "app/cibuildwheel/workflows/own_action.h"

#include <re2/re2.h>

#include "app/cibuildwheel/shell.h"
#include "core/base/lists.h"

namespace ww::cibuildwheel {
namespace {

// The options of `build` that take no value. A test holds this to the program's help.
bool is_flag_of_build(const std::string& word) {
  static const RE2 flags(
      "-[vq]+|-[jrc].+|--(all-platforms|allow-empty|bisect|compare|debug|fail-fast|help|hold-back|learn|"
      "locked|"
      "no-cache|no-publish|no-test|offline|prune|quiet|remote-cache-write|sdist|supersede|update|upgrade|"
      "verbose)");
  return RE2::FullMatch(word, flags);
}

// The operands have the empty name.
std::map<std::string, std::vector<std::string>> options_of_build(const std::vector<std::string>& words) {
  std::map<std::string, std::vector<std::string>> options;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index];
    if (!word.starts_with('-')) {
      options[""].push_back(word);
    } else if (const auto parts = split_once(word, "=")) {
      options[std::string(parts->first)].emplace_back(parts->second);
    } else {
      options[word].push_back(is_flag_of_build(word) || ++index == words.size() ? "" : words[index]);
    }
  }
  return options;
}

}  // namespace

std::vector<BuildCall> calls_of_own_action(BuildCall call, const Environment& inputs) {
  auto options = options_of_build(plain_words(value_or(inputs, "args", ".")));
  const auto items_of = [&](const char* name) { return replace_all(join(options[name], " "), ",", " "); };
  call.version = "==4.4";
  call.folder = value_or(inputs, "working-directory");
  for (const std::string& file : options["--config-file"]) call.arguments.push_back("--config-file=" + file);
  if (!items_of("--arch").empty()) {
    call.arguments.push_back("--archs=" + items_of("--arch"));
  } else if (!options.contains("--all-platforms")) {
    call.arguments.emplace_back("--archs=native");
  }
  if (!options.contains("--all-platforms")) call.narrowed_to.emplace_back("cp*-manylinux_*");
  std::string pythons;
  for (const std::string& each : split(items_of("--python"), ' ')) {
    const std::string tag =
        replace_all(replace_all(replace_all(each, ".", ""), "pypy", "pp"), "graalpy", "gp");
    if (!tag.empty()) pythons += (tag.starts_with('3') ? "cp" : "") + tag + "[-_]* ";
  }
  if (contains(pythons, "${{")) {
    call.doubts.emplace_back("chooses its Pythons while it runs, and here all are due");
  } else if (!pythons.empty()) {
    call.narrowed_to.push_back(pythons);
  }

  const bool is_collection = options.contains("-r") || options.contains("--requirements");
  if (options[""].empty() && !is_collection) options[""] = {"."};
  std::vector<BuildCall> calls;
  for (const std::string& project : options[""]) {
    if (!matches_any(project, {"*.yaml", "*.yml", "pypi:*"}))
      calls.emplace_back(call).arguments.push_back(project);
  }
  return calls;
}

}  // namespace ww::cibuildwheel
