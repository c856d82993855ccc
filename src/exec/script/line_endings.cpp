#include "exec/script/line_endings.h"

#include <algorithm>

#include "core/base/lines.h"
#include "core/base/text.h"

namespace ww::script {
namespace {

std::vector<std::string> words_of(std::string_view script) {
  // As it stands within the quotes of an `sh -c`.
  std::string spaced = replace_all(script, R"('"$SOURCE"')", "$SOURCE");
  std::ranges::replace_if(spaced, [](char letter) { return contains("\t\n;&|()\"'", {&letter, 1}); }, ' ');
  std::vector<std::string> words = split(spaced, ' ');
  std::erase(words, "");
  return words;
}

bool runs_shell_scripts(std::string_view word) {
  return word == "sh" || word == "bash" || word == "source" || word == ".";
}

}  // namespace

std::optional<std::string> find_crlf_script(std::string_view script, const store::Tree& source,
                                            const store::Store& store) {
  constexpr std::uint64_t largest_script = 8U << 20U;
  std::string previous;
  for (const std::string& word : words_of(script)) {
    const bool by_shell = runs_shell_scripts(std::exchange(previous, word));
    if (!by_shell && !contains(word, "/")) continue;
    std::string path = source.resolve(replace_all(word, "$SOURCE/", "")).value_or("");
    const store::TreeEntry* entry = source.find_file(path);
    if (entry == nullptr || entry->blob.size > largest_script) continue;
    const std::string content = store.read_blob(entry->blob.digest);
    const bool by_shebang = content.starts_with("#!") && entry->kind == store::TreeEntry::Kind::executable;
    if ((by_shell || by_shebang) && first_line(content).ends_with('\r')) return path;
  }
  return std::nullopt;
}

}  // namespace ww::script
