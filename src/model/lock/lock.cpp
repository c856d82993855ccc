#include "model/lock/lock.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/lists.h"
#include "core/base/text.h"
#include "formats/yaml/reader.h"
#include "model/lock/format_1.h"

namespace ww::lock {
namespace {

constexpr std::uint64_t format_version = 2;
// More than a recipe's, since a lock holds what the world says, such as all the tags of a repository.
constexpr std::size_t size_limit = yaml::limits::expanded_text;

// YAML holds only Unicode, but a branch or a file may be named in any bytes. A byte that cannot stand for
// itself is written as one of 256 characters for private use: 0xE9 as U+10FEE9.
constexpr char32_t first_byte_character = 0x10fe00;

bool stands_for_a_byte(const Character& character) {
  return character.code >= first_byte_character && character.code <= first_byte_character + 0xff;
}

std::string character_for(char byte) {
  const auto value = static_cast<unsigned char>(byte);
  return {'\xf4', '\x8f', static_cast<char>(0xb8U | (value >> 6U)),
          static_cast<char>(0x80U | (value & 0x3fU))};
}

std::string as_scalar(std::string_view bytes) {
  // As a key it would merge mappings, even in quotes.
  if (bytes == "<<") return yaml::quote(character_for('<') + '<');
  std::string text;
  while (!bytes.empty()) {
    const Character next = first_character(bytes);
    const bool is_plain = next.code != 0 && !stands_for_a_byte(next);
    text += is_plain ? std::string(bytes.substr(0, next.length)) : character_for(bytes.front());
    bytes.remove_prefix(is_plain ? next.length : 1);
  }
  return yaml::quote(text);
}

std::string as_bytes(std::string_view text) {
  if (!contains(text, "\xf4")) return std::string(text);
  std::string bytes;
  while (!text.empty()) {
    const Character next = first_character(text);
    const std::size_t length = std::max<std::size_t>(next.length, 1);
    bytes += stands_for_a_byte(next) ? std::string(1, static_cast<char>(next.code & 0xffU))
                                     : std::string(text.substr(0, length));
    text.remove_prefix(length);
  }
  return bytes;
}

std::string read_bytes(const yaml::Value& value) {
  return as_bytes(value.text().value_or(""));
}

// With its indentation and its colon. YAML has a form of its own for a key of more than 1024 characters.
std::string as_key(std::string_view indent, std::string_view name) {
  constexpr std::size_t longest_plain_key = 1000;
  const std::string key = as_scalar(name);
  if (key.size() <= longest_plain_key) return fmt::format("{}{}:", indent, key);
  return fmt::format("{0}? {1}\n{0}:", indent, key);
}

std::optional<PinnedFile> read_pinned_file(const yaml::Value& value) {
  const std::vector<yaml::Value> parts = value.list();
  if (parts.size() != 4) {
    value.fail("a pinned file is [name, version, file, sha256]");
    return std::nullopt;
  }
  PinnedFile pinned{.name = read_bytes(parts[0]),
                    .version = read_bytes(parts[1]),
                    .file = read_bytes(parts[2]),
                    .sha256 = parts[3].digest().value_or(Digest{})};
  if (pinned.file.starts_with('/') || contains("/" + pinned.file + "/", "/../")) {
    parts[2].fail("a pinned file's name cannot lead out of its folder");
  }
  return pinned;
}

Key read_key(const yaml::Value& value) {
  std::vector<std::string_view> names{"kind"};
  for (const auto& [name, field] : key_fields) names.push_back(name);
  const yaml::Mapping section = value.mapping(names);
  const std::vector<std::string> kinds(kind_names.begin(), kind_names.end());
  const std::string kind = section.required("kind").choice(kinds).value_or(kinds.front());
  Key key{.kind = static_cast<Kind>(std::ranges::find(kinds, kind) - kinds.begin())};
  for (const auto& [name, field] : key_fields) key.*field = read_bytes(section[name]);
  return key;
}

Entry read_entry(const yaml::Mapping& section) {
  Entry entry{.asked = transformed(section["asked"].list(), read_bytes)};
  for (const yaml::Value& item : section["downloads"].list()) entry.downloads.insert(read_key(item));
  for (const auto& [name, fact] : section["facts"].fields()) entry.facts[as_bytes(name)] = read_bytes(fact);
  for (const yaml::Value& item : section["files"].list()) {
    if (auto pinned = read_pinned_file(item)) entry.files.push_back(std::move(*pinned));
  }
  return entry;
}

// Git would merge one branch's new question with another's new answer to the old one. This line makes that a
// conflict, and shows if the conflict was settled line by line. Empty where lines may be merged.
std::string sum_of(const Key& key, const Entry& entry) {
  if (key.kind < Kind::source || key.kind > Kind::image) return {};
  std::string text = join(entry.asked, "\n");
  for (const auto& [name, fact] : entry.facts) text += fmt::format("\n{} {}", name, fact);
  for (const PinnedFile& each : entry.files) text += '\n' + each.file;
  return Digest::of(text).short_hex();
}

// Read before all else, since a later format may have keys that we would call faults.
std::optional<std::uint64_t> stated_format(const yaml::Document& document) {
  for (const auto& [key, value] : document.root().entries) {
    if (key->text == "format") return parse_unsigned(value->text);
  }
  return std::nullopt;
}

Lock read_lock(const yaml::Document& document, Diagnostics& diagnostics) {
  const yaml::Mapping top = yaml::Value(document, diagnostics).mapping({"format", "entries"});
  Lock lock;
  if (top.required("format").number(1, format_version) == 1) {
    std::map<std::string, Entry> named;
    for (const auto& [name, value] : top.required("entries").fields())
      named[as_bytes(name)] = read_entry(value.mapping({"asked", "facts", "files"}));
    lock = upgrade_format_1(named);
  } else {
    for (const yaml::Value& item : top.required("entries").list()) {
      const yaml::Mapping section = item.mapping({"key", "sum", "asked", "facts", "files", "downloads"});
      const auto [place, is_new] =
          lock.entries.emplace(read_key(section.required("key")), read_entry(section));
      const std::string sum = read_bytes(section["sum"]);
      if (!is_new) {
        section["key"].fail("an earlier entry has the same key", "delete one of them");
      } else if (!sum.empty() && sum != sum_of(place->first, place->second)) {
        section["sum"].fail("a merge or an edit has changed a part of this entry",
                            "take the whole entry from one side, or delete this line to accept it as it is");
      }
    }
  }
  diagnostics.throw_if_any();
  return lock;
}

std::string bracketed(const std::vector<std::string>& words) {
  return "[" + join(transformed(words, as_scalar), ", ") + "]";
}

// A blank line comes first, so that git can merge a new entry with a change to the one before it.
std::string format_entry(const Key& key, const Entry& entry) {
  std::string text = fmt::format("\n  - key: {}\n", format_key(key));
  if (const std::string sum = sum_of(key, entry); !sum.empty()) text += fmt::format("    sum: {}\n", sum);
  if (!entry.asked.empty()) text += fmt::format("    asked: {}\n", bracketed(entry.asked));
  if (!entry.downloads.empty()) text += "    downloads:\n";
  for (const Key& download : entry.downloads) text += fmt::format("      - {}\n", format_key(download));
  if (!entry.facts.empty()) text += "    facts:\n";
  for (const auto& [name, fact] : entry.facts)
    text += fmt::format("{} {}\n", as_key("      ", name), as_scalar(fact));
  if (!entry.files.empty()) text += "    files:\n";
  for (const PinnedFile& each : entry.files) {
    text += fmt::format("      - {}\n", bracketed({each.name, each.version, each.file, each.sha256.hex()}));
  }
  return text;
}

}  // namespace

void Lock::put_answer(const Key& key, const Entry& answer) {
  const Entry displaced = std::exchange(entries[key], answer);
  if (!displaced.asked.empty() && displaced.asked != answer.asked)
    entries[key.apart_for(displaced.asked)] = displaced;
}

Lock parse_lock(const std::string& text, const std::string& name) {
  std::uint64_t format = 0;
  try {
    Diagnostics diagnostics;
    const auto document = yaml::Document::parse(text, name, diagnostics, size_limit);
    format = stated_format(document).value_or(0);
    if (format <= format_version) return read_lock(document, diagnostics);
  } catch (const Error& error) {
    throw Error(Fault::input, error.message(),
                fmt::format("restore {} from version control, or delete it and run `wheelworks lock`", name));
  }
  throw Error(Fault::input,
              fmt::format("{} is in lock format {}, and this wheelworks reads up to format {}", name, format,
                          format_version),
              "upgrade wheelworks, or delete the lock and run `wheelworks lock` to pin everything afresh");
}

Lock load_lock(const fs::path& path) {
  std::error_code failure;
  if (!fs::exists(path, failure) && !failure) return {};
  return parse_lock(yaml::read_text(path, size_limit), path.string());
}

std::string format_key(const Key& key) {
  std::string text = fmt::format("{{kind: {}", kind_names.at(static_cast<std::size_t>(key.kind)));
  for (const auto& [name, field] : key_fields) {
    if (!(key.*field).empty()) text += fmt::format(", {}: {}", name, as_scalar(key.*field));
  }
  return text + '}';
}

std::string format_lock(const Lock& lock) {
  std::string text = fmt::format(
      "# Written by wheelworks; commit it. Each file is [name, version, file, sha256].\nformat: "
      "{}\nentries:{}\n",
      format_version, lock.entries.empty() ? " []" : "");
  for (const auto& [key, entry] : lock.entries) text += format_entry(key, entry);
  return text;
}

std::string format_readable_lock(const Lock& lock) {
  const auto fault_of = [](const Lock& part, const std::string& text) -> std::string {
    try {
      return parse_lock(text, "the new text") == part ? "" : "it would be read as another";
    } catch (const Error& error) {
      return error.message();
    }
  };
  std::string text = format_lock(lock);
  const std::string fault = fault_of(lock, text);
  if (fault.empty()) return text;
  // The entry to blame is one that fails alone, or else the largest.
  std::pair<std::size_t, Key> blamed;
  for (const auto& entry : lock.entries) {
    const Lock alone{{entry}};
    const std::string own_text = format_lock(alone);
    blamed =
        std::max(blamed, {fault_of(alone, own_text).empty() ? own_text.size() : text.size(), entry.first});
  }
  throw Error(Fault::input,
              fmt::format("with the entry {} it could not be read again, so it stays as it was\n{}",
                          format_key(blamed.second), fault),
              "change the recipe or the script so that it does not ask for that");
}

}  // namespace ww::lock
