#include "formats/yaml/document.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/lists.h"
#include "core/base/text.h"

namespace ww::yaml {
namespace {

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

Document Document::load(const fs::path& path, Diagnostics& diagnostics) {
  return parse(read_text(path), path.string(), diagnostics);
}

const Node* Node::find(std::string_view key) const {
  const auto found =
      std::ranges::find_if(entries, [&](const KeyValue& each) { return each.key->text == key; });
  return found == entries.end() ? nullptr : found->value;
}

Document Document::merge(const std::vector<Node>& layers, const std::vector<std::string>& joined) {
  Document merged;
  for (const Node& layer : layers) {
    if (layer.kind == Node::Kind::mapping) merged.root_ = merged.lay_over(merged.root_, layer, joined, false);
  }
  return merged;
}

const Node* Document::lay_over(const Node* lower, const Node& upper, const std::vector<std::string>& joined,
                               bool is_joined) {
  Node& result = nodes_.emplace_back(upper);
  if (lower == nullptr) return &result;
  if (is_joined) {
    // One item may stand without brackets.
    const auto items_of = [](const Node* node) {
      return node->kind == Node::Kind::list ? node->items : std::vector{node};
    };
    result = {.kind = Node::Kind::list, .items = items_of(lower), .where = upper.where};
    for (const Node* item : items_of(&upper)) {
      if (item->text.empty() || !contains(result.items, item->text, &Node::text))
        result.items.push_back(item);
    }
  } else if (lower->kind == Node::Kind::mapping && upper.kind == Node::Kind::mapping) {
    result.entries = lower->entries;
    for (const Node::KeyValue& entry : upper.entries) {
      const std::string& key = entry.key->text;
      std::erase_if(result.entries, [&](const Node::KeyValue& each) { return each.key->text == key; });
      if (entry.value->kind != Node::Kind::null)
        result.entries.push_back(
            {entry.key, lay_over(lower->find(key), *entry.value, joined, contains(joined, key))});
    }
  }
  return &result;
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
