#include "formats/yaml/plain_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "formats/yaml/document.h"

namespace ww::yaml {
namespace {

bool is_forbidden_control(unsigned char byte) {
  return byte < ' ' && byte != '\n' && byte != '\t' && byte != '\f' && byte != '\x1b';
}

std::optional<Diagnostic> find_bad_character(const std::shared_ptr<const SourceText>& source) {
  const std::string_view text = source->content;
  for (std::size_t offset = 0; offset < text.size();) {
    const auto byte = static_cast<unsigned char>(text[offset]);
    const std::size_t length = byte < 0x80 ? 1 : first_character(text.substr(offset)).length;
    if (length == 0 || is_forbidden_control(byte)) {
      // No excerpt, which would put the same bytes on the terminal.
      return Diagnostic{{source},
                        fmt::format("line {} has the byte 0x{:02X}, so this is not UTF-8 text",
                                    location_at(source, offset).line, byte),
                        "check that this is the right file, and save it as UTF-8"};
    }
    offset += length;
  }
  return std::nullopt;
}

std::optional<Diagnostic> find_conflict_marker(const std::shared_ptr<const SourceText>& source) {
  const std::string& text = source->content;
  for (const std::string marker : {"<<<<<<< ", ">>>>>>> "}) {
    const std::size_t newline = text.find("\n" + marker);
    if (!text.starts_with(marker) && newline == std::string::npos) continue;
    return Diagnostic{location_at(source, text.starts_with(marker) ? 0 : newline + 1, 7),
                      "the file holds an unresolved merge conflict",
                      "keep one side of the conflict, and remove the marker lines"};
  }
  return std::nullopt;
}

// Text pasted from a web page has these where its indentation and the space after a key should be.
std::optional<Diagnostic> find_no_break_space(const std::shared_ptr<const SourceText>& source) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  const std::string_view text = source->content;
  for (std::size_t at = text.find(no_break_space); at != std::string_view::npos;
       at = text.find(no_break_space, text.find('\n', at))) {
    const std::size_t line_start = text.rfind('\n', at) + 1;
    const std::string_view before = trim(text.substr(line_start, at - line_start));
    const bool follows_key = before.ends_with(':') && before.find_first_of(" #") == std::string_view::npos;
    if (before.empty() || before == "-" || follows_key) {
      return Diagnostic{location_at(source, at, 2),
                        "this is a no-break space (U+00A0), which YAML takes for a letter",
                        "replace each one with an ordinary space"};
    }
  }
  return std::nullopt;
}

// yaml-cpp scans to the end of a bracket before it reports the start, which is too late for the depth limit.
// Brackets in scripts count here too, hence the wide margin.
std::optional<Diagnostic> find_runaway_brackets(const std::shared_ptr<const SourceText>& source) {
  constexpr std::size_t most_open = 100'000;
  std::size_t open = 0;
  for (const char letter : source->content) {
    if (letter == '[' || letter == '{') ++open;
    if ((letter == ']' || letter == '}') && open > 0) --open;
    if (open > most_open) {
      return Diagnostic{{source}, fmt::format("brackets nest deeper than the limit of {}", limits::depth)};
    }
  }
  return std::nullopt;
}

}  // namespace

std::string normalise_text(std::string text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (!contains(text, "\r")) return text;
  text = replace_all(text, "\r\n", "\n");
  std::replace(text.begin(), text.end(), '\r', '\n');
  return text;
}

std::optional<Diagnostic> find_unreadable_text(const std::shared_ptr<const SourceText>& source) {
  const std::string& text = source->content;
  const bool has_wide_start = text.size() > 1 && (text[0] == '\0') != (text[1] == '\0');
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || has_wide_start) {
    return Diagnostic{
        {source}, "the file is in UTF-16", "save it as UTF-8, or convert it with `iconv -f UTF-16 -t UTF-8`"};
  }
  if (auto fault = find_bad_character(source)) return fault;
  if (auto fault = find_conflict_marker(source)) return fault;
  if (auto fault = find_no_break_space(source)) return fault;
  return find_runaway_brackets(source);
}

Location location_at(const std::shared_ptr<const SourceText>& source, std::size_t offset, int length) {
  const std::string_view before = std::string_view(source->content).substr(0, offset);
  const std::size_t line_start = before.rfind('\n') + 1;
  return {.source = source,
          .line = static_cast<int>(std::ranges::count(before, '\n')) + 1,
          .column = static_cast<int>(before.size() - line_start) + 1,
          .length = length};
}

}  // namespace ww::yaml
