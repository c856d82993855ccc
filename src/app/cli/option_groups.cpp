#include "app/cli/option_groups.h"

#include "core/base/text.h"

namespace ww::cli {

std::vector<std::pair<std::string, std::vector<Option>>> options_in_groups(const Command& command) {
  constexpr std::size_t few = 20;
  // Each has patterns of names. An option goes under the first that matches.
  static const std::vector<std::pair<std::string, std::string>> headings{
      {"Common options", "python arch all-platforms out learn locked upgrade jobs verbose quiet"},
      {"What is built",
       "config-file sdist only rerun shard no-test set date allow allow-empty system-packages"},
      {"Collections", "requirements constraints from-source overrides hold-back"},
      {"Releasing", "compare sign-key no-publish prune"},
      {"Pins", "lock update"},
      {"Unattended runs", "timeout group supersede fail-fast bisect* replay report-dir state-dir rules"},
      {"Downloads", "mirrors offline ca-file connect-timeout stall-timeout download-* unpack-limit"},
      {"Caches", "no-cache cache-* remote-cache*"},
      {"Sandboxes and clusters", "engine* memory cluster*"}};
  std::vector<Option> rest = command.options;
  if (rest.size() <= few) return {{"Options", rest}};
  std::vector<std::pair<std::string, std::vector<Option>>> groups;
  for (const auto& [heading, patterns] : headings) {
    std::vector<Option> members;
    for (const std::string& pattern : split(patterns, ' ')) {
      std::erase_if(rest, [&](const Option& option) {
        if (!matches_glob("--" + pattern, option.name)) return false;
        members.push_back(option);
        return true;
      });
    }
    if (!members.empty()) groups.emplace_back(heading, members);
  }
  // What is left is the command's own.
  if (!rest.empty()) groups.insert(groups.begin(), {"Options of this command", rest});
  return groups;
}

}  // namespace ww::cli
