// Typed reading of a Document. A fault is added to the Diagnostics and reading goes on, so that all the
// faults in a file are reported at once:
//
//   Diagnostics diagnostics;
//   const auto document = yaml::Document::load(path, diagnostics);
//   const yaml::Mapping top = yaml::Value(document, diagnostics).mapping({"url", "retries"});
//   for (const yaml::Value& url : top.required("url").list()) urls.push_back(url.text().value_or(""));
//   retries = top["retries"].number(0, 10).value_or(3);
//   diagnostics.throw_if_any();
#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "core/base/digest.h"
#include "formats/yaml/document.h"

namespace ww::yaml {

class Mapping;
struct Field;

// A place in a document, which may hold nothing. Cheap to copy; the document must outlive it.
//
// An absent value reads as nullopt or empty, with no fault. So does a wrong one, with a fault.
// A key with nothing after it is an empty list or mapping, but a fault where a scalar is wanted.
class Value {
 public:
  Value(const Document& document, Diagnostics& diagnostics);

  bool present() const { return node_ != nullptr; }
  explicit operator bool() const { return present(); }
  bool is_scalar() const { return is(Node::Kind::scalar); }
  bool is_list() const { return is(Node::Kind::list); }
  bool is_mapping() const { return is(Node::Kind::mapping); }

  // Of an absent or empty value: the place of the nearest key.
  const Location& where() const;
  // The place of the key that it stands under; of a list's item, its own.
  const Location& key_place() const;
  // For messages: "`timeout`", or "the file".
  std::string subject() const;
  void fail(std::string message, std::string suggestion = {}) const;
  // The same, but it points at the value's key.
  void fail_key(std::string message, std::string suggestion = {}) const {
    diagnostics_->add(key_place(), std::move(message), std::move(suggestion));
  }

  std::optional<std::string> text() const;
  std::optional<std::string> choice(const std::vector<std::string>& choices) const;
  std::optional<bool> boolean() const;
  std::optional<std::uint64_t> number(std::uint64_t least, std::uint64_t most) const;
  std::optional<std::chrono::duration<double>> duration() const;
  std::optional<std::uint64_t> size() const;
  std::optional<Digest> digest() const;

  // One item may stand without brackets.
  std::vector<Value> list() const;
  std::vector<std::string> texts() const;
  // A mapping with fixed keys. Any other key is a fault.
  Mapping mapping(const std::vector<std::string_view>& keys) const;
  // A mapping whose keys the user chooses, in the file's order.
  std::vector<Field> fields() const;

  // The same place, read as if it held `text`: for a scalar whose variables were substituted.
  Value with_text(std::string text) const;
  // The same place, read as absent.
  Value as_absent() const { return {nullptr, key_, *diagnostics_}; }

 private:
  friend class Mapping;
  Value(const Node* node, const Node* key, Diagnostics& diagnostics)
      : node_(node), key_(key), diagnostics_(&diagnostics) {}
  bool is(Node::Kind kind) const { return node_ != nullptr && node_->kind == kind; }
  bool expect_mapping() const;

  const Node* node_;
  const Node* key_;  // null at the top
  Diagnostics* diagnostics_;
  bool is_item_ = false;  // of a list
  std::optional<std::string> replaced_text_;
};

struct Field {
  std::string name;
  Value value;
};

class Mapping {
 public:
  Value operator[](std::string_view key) const;
  // The key's absence is a fault, unless the whole mapping is absent or a misspelling of it was reported.
  Value required(std::string_view key) const;
  // Which one of `keys` it has. None, or more than one, is a fault.
  std::optional<std::string> one_of(const std::vector<std::string>& keys) const;
  // Whether another fault, such as a misspelling, explains why `key` is absent.
  bool can_lack(std::string_view key) const;
  // The mapping as a whole.
  const Value& value() const { return value_; }

 private:
  friend class Value;
  explicit Mapping(Value value) : value_(std::move(value)) {}

  Value value_;
  std::vector<std::string> misspelt_;  // keys that were suggested in place of unknown ones
};

// Whether there are more faults than will be shown. Looking for near misses would then only delay the
// refusal.
bool has_plenty(const Diagnostics& diagnostics);

// true, yes, on or 1, and their opposites, in any case.
std::optional<bool> parse_boolean(std::string_view text);

// "did you mean `x`?" if one is close, or else "the <plural> are: a, b, c" (cut short if there are many).
std::string suggest(std::string_view word, const std::vector<std::string>& candidates,
                    std::string_view plural);

}  // namespace ww::yaml
