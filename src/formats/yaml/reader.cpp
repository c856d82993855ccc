#include "formats/yaml/reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace ww::yaml {
namespace {

std::string listed(const std::vector<std::string>& words) {
  return list_some(words, 30);
}

// What `parse` makes of the value's text. If that is nothing, the fault says that it takes `wanted`.
template <class Parse>
auto parsed(const Value& value, Parse parse, std::string_view wanted, const char* suggestion = "") {
  const std::optional<std::string> word = value.text();
  const auto result = word ? parse(*word) : std::nullopt;
  if (word && !result)
    value.fail(fmt::format("{} takes {}, not `{}`", value.subject(), wanted, *word), suggestion);
  return result;
}

}  // namespace

Value::Value(const Document& document, Diagnostics& diagnostics)
    : Value(&document.root(), nullptr, diagnostics) {}

const Location& Value::where() const {
  static const Location nowhere;
  const bool is_blank = node_ == nullptr || (node_->kind == Node::Kind::null && node_->text.empty());
  if (is_blank && key_ != nullptr) return key_->where;
  return node_ != nullptr ? node_->where : nowhere;
}

const Location& Value::key_place() const {
  return key_ != nullptr && !is_item_ ? key_->where : where();
}

std::string Value::subject() const {
  const std::string whole = key_ != nullptr ? fmt::format("`{}`", key_->text) : "the file";
  return is_item_ && !is_scalar() ? "this item of " + whole : whole;
}

void Value::fail(std::string message, std::string suggestion) const {
  diagnostics_->add(where(), std::move(message), std::move(suggestion));
}

std::optional<std::string> Value::text() const {
  if (node_ == nullptr) return std::nullopt;
  if (replaced_text_) return replaced_text_;
  if (is_scalar() || !node_->text.empty()) return node_->text;
  if (is_list()) {
    fail(subject() + " takes text, not a list", "text that starts with [ needs quotes");
  } else if (is_mapping()) {
    fail(subject() + " takes text, not a mapping",
         "text with `: ` in it, or that starts with {, needs quotes");
  } else {
    fail(subject() + " has no value", "give it one, or remove it");
  }
  return std::nullopt;
}

std::optional<std::string> Value::choice(const std::vector<std::string>& choices) const {
  auto word = text();
  if (!word || contains(choices, *word)) return word;
  fail(fmt::format("{} cannot be `{}`", subject(), *word), suggest(*word, choices, "choices"));
  return std::nullopt;
}

std::optional<bool> Value::boolean() const {
  return parsed(*this, parse_boolean, "true or false");
}

std::optional<std::uint64_t> Value::number(std::uint64_t least, std::uint64_t most) const {
  const auto parse = [&](std::string_view word) {
    const std::optional<std::uint64_t> number = parse_unsigned(word);
    return number >= least && number <= most ? number : std::nullopt;
  };
  return parsed(*this, parse, fmt::format("a whole number from {} to {}", least, most));
}

std::optional<std::chrono::duration<double>> Value::duration() const {
  return parsed(*this, parse_duration, "a duration", "write it with a unit: 90s, 10m, 1h30m");
}

std::optional<std::uint64_t> Value::size() const {
  return parsed(*this, parse_size, "a size", "for example 200M, 1.5GiB or 100MB");
}

std::optional<Digest> Value::digest() const {
  const auto word = text();
  if (!word) return std::nullopt;
  if (const auto digest = Digest::parse(*word)) return digest;
  const std::size_t stray = word->find_first_not_of("0123456789abcdefABCDEF");
  fail(fmt::format("{} is not a SHA-256 digest: {}", subject(),
                   stray == std::string::npos
                       ? fmt::format("it has {}, not 64", count_of(word->size(), "digit"))
                       : fmt::format("character {} is not a hexadecimal digit", stray + 1)),
       "give the 64 digits that `sha256sum FILE` prints");
  return std::nullopt;
}

std::vector<Value> Value::list() const {
  if (node_ == nullptr || is(Node::Kind::null)) return {};
  if (!is_list()) return {*this};
  std::vector<Value> items;
  for (const Node* item : node_->items) {
    items.push_back(Value(item, key_, *diagnostics_));
    items.back().is_item_ = true;
  }
  return items;
}

std::vector<std::string> Value::texts() const {
  std::vector<std::string> result;
  for (const Value& item : list()) {
    if (auto word = item.text()) result.push_back(std::move(*word));
  }
  return result;
}

bool Value::expect_mapping() const {
  if (is_scalar() || is_list()) {
    fail(fmt::format("{} takes a mapping, not {}", subject(), is_list() ? "a list" : "text"),
         is_list() ? "write `key: value` lines, with no `-` before them"
                   : "write `key: value`, with a space after the colon");
  }
  return is_mapping();
}

Mapping Value::mapping(const std::vector<std::string_view>& keys) const {
  Mapping result(*this);
  if (!expect_mapping()) return result;
  for (const auto& [key, value] : node_->entries) {
    if (contains(keys, key->text)) continue;
    std::string suggestion;
    if (!has_plenty(*diagnostics_)) {
      const std::vector<std::string> valid(keys.begin(), keys.end());
      if (const auto meant = closest_match(key->text, valid)) {
        suggestion = fmt::format("did you mean `{}`? ", *meant);
        result.misspelt_.push_back(*meant);
      }
      suggestion += (suggestion.empty() ? "the keys here are: " : "The keys here are: ") + listed(valid);
    }
    diagnostics_->add(
        key->where, fmt::format("unknown key `{}`{}", key->text, key_ ? " in " + subject() : ""), suggestion);
  }
  return result;
}

std::vector<Field> Value::fields() const {
  std::vector<Field> result;
  if (!expect_mapping()) return result;
  for (const auto& [key, value] : node_->entries)
    result.push_back({key->text, Value(value, key, *diagnostics_)});
  return result;
}

Value Value::with_text(std::string text) const {
  Value result = *this;
  result.replaced_text_ = std::move(text);
  return result;
}

Value Mapping::operator[](std::string_view key) const {
  if (value_.is_mapping()) {
    for (const Node::KeyValue& entry : value_.node_->entries) {
      if (entry.key->text == key) return {entry.value, entry.key, *value_.diagnostics_};
    }
  }
  return value_.as_absent();
}

bool Mapping::can_lack(std::string_view key) const {
  const bool is_wrong_kind = value_.is_scalar() || value_.is_list();
  return !value_ || is_wrong_kind || contains(misspelt_, key);
}

Value Mapping::required(std::string_view key) const {
  Value found = (*this)[key];
  if (!found && !can_lack(key)) {
    value_.diagnostics_->add(value_.key_place(), fmt::format("{} lacks `{}`", value_.subject(), key),
                             fmt::format("add `{}: ...`", key));
  }
  return found;
}

std::optional<std::string> Mapping::one_of(const std::vector<std::string>& keys) const {
  std::optional<std::string> found;
  for (const std::string& key : keys) {
    const Value value = (*this)[key];
    if (value && found) {
      value_.diagnostics_->add(value.key_place(),
                               fmt::format("`{}` and `{}` exclude each other", *found, key),
                               "keep one of: " + listed(keys));
    } else if (value) {
      found = key;
    }
  }
  if (!found && std::ranges::none_of(keys, [this](const auto& key) { return can_lack(key); })) {
    value_.diagnostics_->add(value_.key_place(),
                             fmt::format("{} needs one of: {}", value_.subject(), listed(keys)));
  }
  return found;
}

bool has_plenty(const Diagnostics& diagnostics) {
  constexpr std::size_t plenty = 200;
  return diagnostics.all().size() >= plenty;
}

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = to_lower(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return std::nullopt;
}

std::string suggest(std::string_view word, const std::vector<std::string>& candidates,
                    std::string_view plural) {
  if (const auto meant = closest_match(word, candidates)) return fmt::format("did you mean `{}`?", *meant);
  if (candidates.empty()) return fmt::format("there are no {}", plural);
  return fmt::format("the {} are: {}", plural, listed(candidates));
}

}  // namespace ww::yaml
