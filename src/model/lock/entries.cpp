#include "model/lock/entries.h"

#include "core/base/error.h"
#include "core/base/lists.h"
#include "core/base/text.h"

namespace ww::lock {
namespace {

constexpr std::string_view tags_mark = "tags of ";

[[noreturn]] void throw_incomplete() {
  throw Error(Fault::input, "it is incomplete", "remove that entry from the lock, and run `wheelworks lock`");
}

const std::string& required_fact(const Entry& entry, const char* name) {
  if (!entry.facts.contains(name)) throw_incomplete();
  return entry.facts.at(name);
}

}  // namespace

PinnedResolution PinnedResolution::from(const Entry& entry) {
  PinnedResolution pinned{.files = entry.files,
                          .own = split_fact(entry, own_fact),
                          .siblings = split_fact(entry, siblings_fact),
                          .unknown_needs = split_fact(entry, "unknown_needs"),
                          .may_be_pure = split_fact(entry, "may_be_pure")};
  for (const auto& [name, value] : entry.facts) {
    if (std::string_view file = name; take_prefix(file, "modules of "))
      pinned.published_modules[std::string(file)] = split_fact(entry, name);
  }
  return pinned;
}

bool PinnedArchive::is_of_url(const Entry& entry) {
  return entry.asked.size() > 1 && entry.asked[0].starts_with("file ") &&
         entry.asked[1].starts_with(url_mark);
}

PinnedArchive PinnedArchive::from(const Entry& entry) {
  if (entry.files.size() != 1) throw_incomplete();
  return {.file = entry.files.front(), .published_modules = split_fact(entry, modules_fact)};
}

PinnedCommit PinnedCommit::from(const Entry& entry) {
  return {.id = required_fact(entry, "commit"),
          .date = required_fact(entry, "commit_date"),
          .time = required_fact(entry, "commit_time"),
          .describe = required_fact(entry, "describe"),
          .subject = join_fact(split_fact(entry, "subject")),
          .outdated = split_fact(entry, "outdated"),
          .files = PinnedArchive::from(entry).file};
}

Entry PinnedCommit::entry() const {
  Entry entry{.facts = {{"commit", id},
                        {"commit_date", date},
                        {"commit_time", time},
                        {"describe", describe},
                        {"subject", subject}},
              .files = {files}};
  if (!outdated.empty()) entry.facts["outdated"] = join_fact(outdated);
  return entry;
}

PinnedHistory PinnedHistory::from(const Entry& entry) {
  PinnedHistory history{.commit = required_fact(entry, "history_of"),
                        .files = PinnedArchive::from(entry).file};
  for (const auto& [name, value] : entry.facts) {
    if (name.starts_with("tags"))
      history.tags[name.substr(std::min(name.size(), tags_mark.size()))] = split(value, ' ');
  }
  return history;
}

Entry PinnedHistory::entry() const {
  Entry entry{.facts = {{"history_of", commit}}, .files = {files}};
  for (const auto& [folder, names] : tags) {
    if (!names.empty())
      entry.facts[folder.empty() ? "tags" : std::string(tags_mark) + folder] = join(names, " ");
  }
  return entry;
}

std::map<std::string, std::string> summarize_pins(const Lock& lock) {
  std::map<std::string, std::string> pins;
  for (const auto& [key, entry] : lock.entries) {
    const std::string name = key.name();
    for (const char* fact : {"commit", "subject", "digest"}) {
      if (entry.facts.contains(fact)) pins[name + ": " + fact] = entry.facts.at(fact);
    }
    // A commit says all that its files could.
    if (PinnedCommit::is(entry) || PinnedHistory::is(entry)) continue;
    if (const auto head = entry.facts.find("HEAD"); head != entry.facts.end())
      pins[name] = value_or(entry.facts, head->second, head->second);
    // By its project, so that two runs show an upgrade as one change.
    if (key.kind == Kind::package) {
      for (const PinnedFile& file : entry.files) pins["download: " + file.name] = file.version;
      continue;
    }
    for (const PinnedFile& file : entry.files)
      pins[name + ": " + file.name] = file.version.empty() ? file.sha256.short_hex() : file.version;
  }
  return pins;
}

std::string join_fact(const std::vector<std::string>& items) {
  return join(items, " | ");
}

std::vector<std::string> split_fact(const Entry& entry, const std::string& name) {
  return split(replace_all(value_or(entry.facts, name), " | ", "\n"), '\n');
}

}  // namespace ww::lock
