// A strict YAML loader. Scalars stay text, every node knows its place, and nothing is dropped silently.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "core/base/diagnostic.h"
#include "core/base/file.h"

namespace ww::yaml {

namespace limits {
inline constexpr std::size_t file_size = std::size_t{8} << 20U;
inline constexpr std::size_t depth = 64;
// Both count an alias as all that it stands for.
inline constexpr std::size_t nodes = 2'000'000;
inline constexpr std::size_t expanded_text = std::size_t{64} << 20U;
}  // namespace limits

struct Node {
  enum class Kind : std::uint8_t { null, scalar, list, mapping };
  struct KeyValue {
    const Node* key;  // a scalar
    const Node* value;
  };

  Kind kind = Kind::null;
  std::string text;        // of a null: "null" or "~" if it was spelt out
  bool is_quoted = false;  // in other programs' files, `"false"` is not `false`
  std::vector<const Node*> items;
  std::vector<KeyValue> entries;  // in the file's order, with `<<` merged in and no key twice
  Location where;

  // The value of a mapping's key, or null.
  const Node* find(std::string_view key) const;
};

// Owns the nodes of one file.
class Document {
 public:
  // Faults that leave the rest readable, such as a repeated key, are added to `diagnostics`. After one that
  // does not, such as bad syntax or a passed limit, this throws all that `diagnostics` holds.
  // `name` is for messages.
  static Document parse(std::string text, std::string name, Diagnostics& diagnostics,
                        std::size_t size_limit = limits::file_size);
  static Document load(const fs::path& path, Diagnostics& diagnostics);
  // Lays each mapping over those before it, at every depth. A null takes a key away, and the lists under
  // `joined` keys are put end to end. The layers' documents must outlive the result.
  static Document merge(const std::vector<Node>& layers, const std::vector<std::string>& joined);

  Document(Document&&) noexcept = default;
  Document& operator=(Document&&) noexcept = default;

  // Of Kind::null for an empty file.
  const Node& root() const { return *root_; }

 private:
  Document() = default;
  const Node* lay_over(const Node* lower, const Node& upper, const std::vector<std::string>& joined,
                       bool is_joined);

  std::deque<Node> nodes_;
  const Node* root_ = nullptr;
};

// Reads no more than the size limit allows. A missing or unreadable file throws Fault::input.
std::string read_text(const fs::path& path, std::size_t size_limit = limits::file_size);

// `text` as one scalar on one line that reads back the same, also inside [] or {}. Quoted only if need be.
// yaml-cpp's emitter is not used, since it turns characters such as U+FDD0 and U+FFFE into U+FFFD.
std::string quote(std::string_view text);

}  // namespace ww::yaml
