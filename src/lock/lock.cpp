#include "lock/lock.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "yaml/reader.h"

namespace ww::lock {
namespace {

constexpr std::uint64_t format_version = 1;

std::optional<PinnedFile> read_pinned_file(const yaml::Value& value) {
  const std::vector<yaml::Value> parts = value.list();
  if (parts.size() != 4) {
    value.fail("a pinned file is [name, version, file, sha256]");
    return std::nullopt;
  }
  PinnedFile pinned{.name = parts[0].text().value_or(""),
                    .version = parts[1].text().value_or(""),
                    .file = parts[2].text().value_or(""),
                    .sha256 = parts[3].digest().value_or(Digest{})};
  if (pinned.file.starts_with('/') || contains("/" + pinned.file + "/", "/../")) {
    parts[2].fail("a pinned file's name cannot lead out of its folder");
  }
  return pinned;
}

Entry read_entry(const yaml::Value& value) {
  const yaml::Mapping section = value.mapping({"asked", "facts", "files"});
  Entry entry{.asked = section.required("asked").texts()};
  for (const auto& [name, fact] : section["facts"].fields()) entry.facts[name] = fact.text().value_or("");
  for (const yaml::Value& item : section["files"].list()) {
    if (auto pinned = read_pinned_file(item)) entry.files.push_back(std::move(*pinned));
  }
  return entry;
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
  top.required("format").number(1, format_version);
  Lock lock;
  for (const auto& [name, value] : top.required("entries").fields()) lock.entries[name] = read_entry(value);
  diagnostics.throw_if_any();
  return lock;
}

std::string bracketed(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  quoted.reserve(words.size());
  for (const std::string& word : words) quoted.push_back(yaml::quote(word));
  return "[" + join(quoted, ", ") + "]";
}

std::string format_entry(const std::string& name, const Entry& entry) {
  // A step's downloads stand on a line each, which git can merge.
  const bool is_list =
      entry.facts.empty() && entry.files.empty() && !entry.asked.empty() && name.starts_with("downloads of ");
  std::string text =
      fmt::format("  {}:\n    asked:{}\n", yaml::quote(name), is_list ? "" : " " + bracketed(entry.asked));
  for (const std::string& line : is_list ? entry.asked : std::vector<std::string>{})
    text += fmt::format("      - {}\n", yaml::quote(line));
  if (!entry.facts.empty()) text += "    facts:\n";
  for (const auto& [key, fact] : entry.facts)
    text += fmt::format("      {}: {}\n", yaml::quote(key), yaml::quote(fact));
  if (!entry.files.empty()) text += "    files:\n";
  for (const PinnedFile& each : entry.files) {
    text += fmt::format("      - {}\n", bracketed({each.name, each.version, each.file, each.sha256.hex()}));
  }
  return text;
}

}  // namespace

Lock parse_lock(const std::string& text, const std::string& name) {
  std::uint64_t format = 0;
  try {
    Diagnostics diagnostics;
    const auto document = yaml::Document::parse(text, name, diagnostics);
    format = stated_format(document).value_or(0);
    if (format <= format_version) return read_lock(document, diagnostics);
  } catch (const Error& error) {
    throw Error(Fault::input, error.message(),
                fmt::format("restore {} from version control, or delete it and run `wheelworks lock`", name));
  }
  throw Error(Fault::input,
              fmt::format("{} is in lock format {}, and this wheelworks reads format {}", name, format,
                          format_version),
              "upgrade wheelworks, or delete the lock and run `wheelworks lock` to pin everything afresh");
}

Lock load_lock(const fs::path& path) {
  std::error_code failure;
  if (!fs::exists(path, failure) && !failure) return {};
  return parse_lock(yaml::read_text(path), path.string());
}

std::string format_lock(const Lock& lock) {
  std::string text = fmt::format(
      "# Written by wheelworks; commit it. Each file is [name, version, file, sha256].\nformat: "
      "{}\nentries:{}\n",
      format_version, lock.entries.empty() ? " {}" : "");
  for (const auto& [name, entry] : lock.entries) text += format_entry(name, entry);
  return text;
}

}  // namespace ww::lock
