#include "formats/yaml/document.h"

#include <fmt/core.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "formats/yaml/plain_text.h"
#include "formats/yaml/tree_builder.h"

namespace ww::yaml {
namespace {

// yaml-cpp 0.7 accepts a quote that is never closed if only blank space ends the file. A last comment makes
// it notice.
std::string with_sentinel(std::string_view text) {
  const std::size_t last = text.find_last_not_of(" \t");
  if (last == std::string_view::npos || text[last] != '\n') return std::string(text);
  return std::string(text.substr(0, last + 1)) + "#";
}

std::string_view line_around(std::string_view text, std::size_t offset) {
  const std::string_view from_start = text.substr(text.substr(0, offset).rfind('\n') + 1);
  return from_start.substr(0, from_start.find('\n'));
}

std::string syntax_suggestion(const std::string& problem, std::string_view line) {
  const bool in_brackets = contains(problem, "flow");
  if (contains(line.substr(0, line.find_first_not_of(" \t")), "\t")) return "indent with spaces, not tabs";
  if (line.starts_with("```")) return "remove the Markdown fences around the file";
  if (in_brackets && contains(line, "${{")) return "inside [] or {}, text with ${{ }} needs quotes";
  if (in_brackets) return "check the brackets and commas; inside them, text with any of ,[]{} needs quotes";
  if (contains(problem, "anchor") || contains(problem, "alias"))
    return "text that starts with * or & needs quotes";
  if (contains(problem, "escape")) return "in single quotes a backslash stays as it is";
  if (problem == YAML::ErrorMsg::MAP_VALUE) {
    return "check the indentation; text with `: ` in it needs quotes, or a `|` block";
  }
  return "check the indentation; text that starts with a quote or a bracket must be quoted as a whole";
}

Diagnostic explain(const YAML::Exception& error, const std::shared_ptr<const SourceText>& source,
                   std::size_t last_node) {
  const std::string& text = source->content;
  if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
    return {location_at(source, text.find_first_of("\"'", last_node + 1)),
            "a quote here, or after here, is never closed"};
  }
  const std::size_t end = text.find_last_not_of(" \t\n");
  const std::size_t offset =
      std::min(error.mark.is_null() ? last_node : static_cast<std::size_t>(error.mark.pos), end);
  return {location_at(source, offset), "this is not valid YAML: " + error.msg,
          syntax_suggestion(error.msg, line_around(text, offset))};
}

bool is_safe_unquoted(std::string_view text) {
  const auto is_word = [](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || letter == '_' || letter == '/';
  };
  const auto is_safe = [&](char letter) {
    return is_word(letter) || contains(" .-+=<>~!*@()", {&letter, 1});
  };
  return !text.empty() && is_word(text.front()) && text.back() != ' ' && to_lower(text) != "null" &&
         std::ranges::all_of(text, is_safe);
}

}  // namespace

Document Document::parse(std::string text, std::string name, Diagnostics& diagnostics,
                         std::size_t size_limit) {
  if (text.size() > size_limit) {
    diagnostics.stop({{std::make_shared<const SourceText>(SourceText{name, {}})},
                      "the file is larger than the limit of " + format_size(size_limit)});
  }
  const auto source =
      std::make_shared<const SourceText>(SourceText{std::move(name), normalise_text(std::move(text))});
  if (const auto fault = find_unreadable_text(source)) diagnostics.stop(*fault);

  Document document;
  TreeBuilder builder(source, document.nodes_, diagnostics);
  try {
    std::istringstream stream(with_sentinel(source->content));
    YAML::Parser parser(stream);
    // The builder refuses whatever a second call finds.
    if (parser.HandleNextDocument(builder)) parser.HandleNextDocument(builder);
  } catch (const YAML::Exception& error) {
    diagnostics.stop(explain(error, source, builder.offset()));
  }
  document.root_ = builder.root();
  if (document.root_ == nullptr) document.root_ = &document.nodes_.emplace_back(Node{.where = {source}});
  return document;
}

Document Document::load(const fs::path& path, Diagnostics& diagnostics) {
  return parse(read_text(path), path.string(), diagnostics);
}

std::string read_text(const fs::path& path, std::size_t size_limit) {
  try {
    File file = File::for_reading(path);
    std::string text;
    std::array<char, 65536> buffer{};
    while (text.size() <= size_limit) {
      const std::size_t count = file.read(buffer.data(), buffer.size());
      if (count == 0) break;
      text.append(buffer.data(), count);
    }
    return text;
  } catch (const Error& error) {
    throw Error(Fault::input, error.message(), error.hint());
  }
}

std::string quote(std::string_view text) {
  if (is_safe_unquoted(text)) return std::string(text);
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') {
      quoted += {'\\', letter};
    } else if (letter == '\n') {
      quoted += "\\n";
    } else if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7f') {
      quoted += fmt::format("\\x{:02x}", static_cast<int>(letter));
    } else {
      quoted += letter;
    }
  }
  // The reader takes a bare no-break space for a slip of the hand.
  return replace_all(quoted, "\xC2\xA0", "\\u00a0") + '"';
}

}  // namespace ww::yaml
