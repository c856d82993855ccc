#include "app/cibuildwheel/commands.h"

#include <algorithm>
#include <utility>

#include "app/cibuildwheel/shell.h"
#include "app/cibuildwheel/writer.h"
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

std::optional<std::string> native_repair(const std::string& whole) {
  const std::string command(trim(replace_all(whole, "\\\n", "")));
  std::vector<std::string> words;
  for (const std::string& word : plain_words(command)) {
    const auto parts = word.starts_with("--") ? split_once(word, "=") : std::nullopt;
    words.emplace_back(parts ? parts->first : word);
    if (parts) words.emplace_back(parts->second);
  }
  std::erase_if(words, [](const std::string& word) { return word == "-v" || word == "{wheel}"; });
  if (words.size() < 2 || words[0] != "auditwheel" || words[1] != "repair" ||
      command.find_first_of("$`;&|<>()#~\n") != std::string::npos)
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
    } else if ((option != "-w" && option != "--wheel-dir") || i == words.size() || words[i] != "{dest_dir}") {
      return std::nullopt;
    }
  }
  std::string body = write_list("exclude", exclude);
  for (const auto& [key, value] : keys) body += write_text(key, value);
  return body;
}

}  // namespace ww::cibuildwheel
