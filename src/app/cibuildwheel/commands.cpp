#include "app/cibuildwheel/commands.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"

namespace ww::cibuildwheel {

Placeholders placeholders_of_source(const std::string& subdir) {
  const std::string source = R"("$SOURCE")";
  return {{"{project}", source}, {"{package}", subdir.empty() ? source : source + shell_quote('/' + subdir)}};
}

std::string as_sh_command(std::string_view command, const Placeholders& placeholders) {
  if (trim(command).empty()) return {};
  std::string line = "sh -c ";
  std::string text;
  const auto end_text = [&] {
    if (!text.empty()) line += '\'' + replace_all(std::exchange(text, ""), "'", R"('\'')") + '\'';
  };
  while (!command.empty()) {
    const auto found =
        std::ranges::find_if(placeholders, [&](const auto& each) { return command.starts_with(each.first); });
    const std::size_t length = found == placeholders.end() ? 1 : found->first.size();
    if (found == placeholders.end()) {
      text += command.front();
    } else if (text.ends_with('#')) {
      text.replace(text.size() - 1, 1, found->first);
    } else {
      end_text();
      line += found->second;
    }
    command.remove_prefix(length);
  }
  end_text();
  return line;
}

}  // namespace ww::cibuildwheel
