#include "core/engine/secret_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <set>

#include "core/base/bytes.h"
#include "core/base/escapes.h"
#include "core/base/text.h"

namespace ww::engine {
namespace {

// A shorter part of a secret, such as the line "{", gives nothing away and would mask innocent text.
constexpr std::size_t shortest_part = 6;
// A line that merely ends as a needle begins must not be held back, so no line ends within its first digits.
constexpr std::size_t unbroken_digits = 4;

constexpr std::array<std::pair<char, std::string_view>, 17> special_forms{{{' ', "+"},
                                                                           {'\t', R"(\t)"},
                                                                           {'\n', R"(\n)"},
                                                                           {'\n', R"(\r\n)"},
                                                                           {'\r', R"(\r)"},
                                                                           {'\'', R"('\'')"},
                                                                           {'\'', R"('"'"')"},
                                                                           {'\'', "''"},
                                                                           {'\'', "&#39;"},
                                                                           {'\'', "&#x27;"},
                                                                           {'\'', "&apos;"},
                                                                           {'"', "&quot;"},
                                                                           {'"', "&#34;"},
                                                                           {'&', "&amp;"},
                                                                           {'<', "&lt;"},
                                                                           {'>', "&gt;"},
                                                                           {'$', "$$"}}};

std::string each_byte(std::string_view character, std::string_view format) {
  std::string text;
  for (const char byte : character)
    text += fmt::format(fmt::runtime(format), static_cast<unsigned char>(byte));
  return text;
}

std::string json_escape(char32_t code, std::string_view format) {
  const auto unit = [&](std::uint32_t value) { return fmt::format(fmt::runtime(format), value); };
  if (code < 0x10000) return unit(code);
  return unit(0xd800 + ((code - 0x10000) >> 10U)) + unit(0xdc00 + (code & 0x3ffU));
}

Forms forms_of(const std::string& character) {
  if (character.size() == 1 && std::isalnum(static_cast<unsigned char>(character[0])) != 0)
    return {character};
  std::set<std::string> forms{character, '\\' + character};
  for (const char* format : {"%{:02X}", "%{:02x}", "%25{:02X}", R"(\x{:02x})", R"(\{:03o})"})
    forms.insert(each_byte(character, format));
  if (const Character decoded = first_character(character); decoded.length != 0) {
    for (const char* format : {R"(\u{:04x})", R"(\u{:04X})"}) forms.insert(json_escape(decoded.code, format));
  }
  for (const auto& [plain, form] : special_forms) {
    if (character[0] == plain) forms.emplace(form);
  }
  // Quoted once more, as when `set -x` shows JSON, or JSON holds a command.
  for (const std::string& form : std::set(forms)) {
    const std::string doubled = replace_all(form, R"(\)", R"(\\)");
    forms.insert({doubled, replace_all(doubled, "\"", R"(\")"), replace_all(doubled, "$", R"(\$)"),
                  replace_all(form, "'", R"('\'')")});
  }
  return {forms.begin(), forms.end()};
}

// The dashes that begin a PEM key give nothing away, and logs are full of rules that would each be a near
// miss.
std::string_view without_leading_rule(std::string_view text) {
  const std::size_t rule = text.find_first_not_of('-');
  return rule >= 4 && rule < text.size() && text.size() - rule >= shortest_part ? text.substr(rule) : text;
}

// The digits that depend on `secret` alone, when `offset` bytes of a group of three come before it.
std::string base64_digits(std::string_view secret, std::size_t offset) {
  const std::string plain = std::string(offset, '\0').append(secret);
  return to_base64(plain).substr(0, plain.size() * 8 / 6).substr(((offset * 8) + 5) / 6);
}

constexpr std::size_t sample_size = sizeof(std::uint32_t);
constexpr std::size_t longest_stride = 32;
// A sample's hash is the top of its product with a large odd number.
constexpr std::uint32_t hash_multiplier = 0x9e3779b1U;
constexpr unsigned hash_bits = 21;
constexpr std::uint8_t within_needle = 1;
constexpr std::uint8_t begins_needle = 2;

[[gnu::always_inline]] inline std::uint32_t sample_at(const char* bytes) {
  std::uint32_t sample = 0;
  std::memcpy(&sample, bytes, sample_size);
  return sample;
}

[[gnu::always_inline]] inline std::uint32_t hash_of(std::uint32_t sample) {
  return (sample * hash_multiplier) >> (32 - hash_bits);
}

// Calls `take` with each way to fill `start` up to a sample, from the needle's character `next` on.
template <class Take>
void complete_samples(const std::string& start, const Needle& needle, std::size_t next, const Take& take) {
  if (start.size() >= sample_size) {
    take(sample_at(start.data()));
  } else {
    for (const std::string& form : *needle[next]) complete_samples(start + form, needle, next + 1, take);
  }
}

// One form may begin as another does, like % and %25, so several readings are followed at once.
void try_needle(const Needle& needle, std::string_view text, std::size_t begin, SecretSearch::Found& found) {
  std::vector<std::size_t> ends{begin};
  std::vector<std::size_t> next;
  for (const Forms* forms : needle) {
    for (const std::size_t end : ends) {
      const std::string_view rest = text.substr(end);
      for (const std::string& form : *forms) {
        if (rest.starts_with(form)) {
          if (!contains(next, end + form.size())) next.push_back(end + form.size());
        } else if (form.starts_with(rest)) {
          found.undecided = std::min(found.undecided, begin);
        }
      }
    }
    if (next.empty()) return;
    ends.swap(next);
    next.clear();
  }
  found.spans.push_back({.begin = begin, .end = std::ranges::max(ends)});
}

template <class ByFirstByte>
void try_each_place(const ByFirstByte& needles, std::string_view text, std::size_t from,
                    SecretSearch::Found& found) {
  for (std::size_t at = from; at < text.size(); ++at) {
    for (const Needle* needle : needles[static_cast<unsigned char>(text[at])])
      try_needle(*needle, text, at, found);
  }
}

void add_once(std::vector<const Needle*>& needles, const Needle& needle) {
  if (needles.empty() || needles.back() != &needle) needles.push_back(&needle);
}

}  // namespace

SecretSpellings::SecretSpellings(const std::vector<std::string>& secrets) {
  std::set<std::string> texts;
  std::set<std::string> encoded;
  for (const std::string& secret : secrets) {
    const std::string_view whole = trim(secret);
    if (whole.empty()) continue;
    texts.emplace(whole);
    // Tools print a key one line at a time, and reports drop escapes.
    for (const std::string& line : split_lines(without_escapes(whole))) {
      if (trim(line).size() >= shortest_part) texts.emplace(trim(line));
    }
    for (std::size_t offset = 0; offset < 3; ++offset) {
      const std::string digits = base64_digits(whole, offset);
      encoded.insert({digits, digits.substr(std::min(digits.size(), unbroken_digits - 1))});
    }
  }
  for (const std::string& text : texts) add_text(without_leading_rule(text));
  for (const std::string& digits : encoded) {
    if (digits.size() >= shortest_part) add_base64(digits);
  }
}

void SecretSpellings::add_text(std::string_view text) {
  Needle& needle = needles_.emplace_back();
  while (!text.empty()) {
    const std::string character(text.substr(0, std::max<std::size_t>(first_character(text).length, 1)));
    Forms& forms = forms_[character];
    if (forms.empty()) forms = forms_of(character);
    needle.push_back(&forms);
    text.remove_prefix(character.size());
  }
}

void SecretSpellings::add_base64(std::string_view digits) {
  Needle& needle = needles_.emplace_back();
  for (const char digit : digits) {
    const bool may_break = needle.size() >= unbroken_digits;
    Forms& forms = digit_forms_[{digit, may_break}];
    needle.push_back(&forms);
    if (!forms.empty()) continue;
    forms = forms_of({digit});
    // The alphabet for URLs.
    if (digit == '+' || digit == '/') forms.emplace_back(digit == '+' ? "-" : "_");
    if (!may_break) continue;
    for (const char* line_end : {"\n", "\r\n", R"(\n)", " "}) {
      forms.push_back(line_end + std::string{digit});
    }
  }
}

SecretSearch::SecretSearch(const std::vector<std::string>& secrets)
    : spellings_(secrets), stride_(longest_stride), filter_(std::size_t{1} << hash_bits) {
  for (const Needle& needle : spellings_.needles()) {
    const bool is_short = needle.size() < sample_size;
    has_short_ = has_short_ || is_short;
    if (!is_short) stride_ = std::min(stride_, needle.size() - sample_size + 1);
    for (const std::string& form : *needle.front())
      add_once((is_short ? too_short_ : sampled_).at(static_cast<unsigned char>(form[0])), needle);
  }
  for (const Needle& needle : spellings_.needles()) {
    if (needle.size() >= sample_size) index_samples(needle);
  }
}

void SecretSearch::index_samples(const Needle& needle) {
  for (const std::string& form : *needle.front()) {
    complete_samples(form, needle, 1, [&](std::uint32_t sample) {
      filter_[hash_of(sample)] |= begins_needle;
      add_once(by_first_sample_[sample], needle);
    });
  }
  const auto take = [&](std::uint32_t sample) { filter_[hash_of(sample)] |= within_needle; };
  for (std::size_t character = 0; character < stride_; ++character) {
    for (const std::string& form : *needle[character]) {
      for (std::size_t skipped = 0; skipped < form.size(); ++skipped)
        complete_samples(form.substr(skipped), needle, character + 1, take);
    }
  }
}

void SecretSearch::try_samples(std::string_view text, Found& found) const {
  const char* const bytes = text.data();
  const std::uint8_t* const filter = filter_.data();
  for (std::size_t at = stride_ - 1, size = text.size(); at + sample_size <= size; at += stride_) {
    if (filter[hash_of(sample_at(bytes + at))] == 0) continue;
    for (std::size_t begin = at + 1 - stride_; begin <= at; ++begin) {
      const std::uint32_t sample = sample_at(bytes + begin);
      if ((filter[hash_of(sample)] & begins_needle) == 0) continue;
      const auto needles = by_first_sample_.find(sample);
      if (needles == by_first_sample_.end()) continue;
      for (const Needle* needle : needles->second) try_needle(*needle, text, begin, found);
    }
  }
}

SecretSearch::Found SecretSearch::find(std::string_view text) const {
  Found found{.undecided = text.size()};
  try_samples(text, found);
  // What begins this near the end may have had no whole sample.
  try_each_place(sampled_, text, text.size() - std::min(text.size(), stride_ + sample_size), found);
  if (has_short_) try_each_place(too_short_, text, 0, found);
  return found;
}

}  // namespace ww::engine
