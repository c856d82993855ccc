#include "lock/downloads.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace ww::lock {
namespace {

const std::string learned_entry = "learned";
constexpr std::string_view list_mark = "downloads of ";
// By DownloadName::Kind.
constexpr std::array<std::string_view, 5> kind_marks{"download ", "download git ", "download commit ",
                                                     "download package ", "download index "};

// Without the recipe's name, which its lock does not depend on, and without the planner's "+2".
std::string list_of(const std::string& step) {
  std::string name = step.substr(step.find('/') + 1);
  if (const auto plus = name.rfind('+'); plus != std::string::npos && parse_unsigned(name.substr(plus + 1)))
    name.erase(plus);
  return std::string(list_mark) + name;
}

}  // namespace

std::optional<DownloadName> DownloadName::parse(const std::string& name) {
  for (std::size_t kind = kind_marks.size(); kind-- > 0;) {
    if (!name.starts_with(kind_marks.at(kind))) continue;
    DownloadName parsed{.kind = static_cast<Kind>(kind), .subject = name.substr(kind_marks.at(kind).size())};
    if (parsed.kind != Kind::file || contains(parsed.subject, "://")) return parsed;
  }
  return std::nullopt;
}

std::string DownloadName::text() const {
  return std::string(kind_marks.at(static_cast<std::size_t>(kind))) + subject;
}

std::optional<std::string> DownloadName::url() const {
  if (kind == Kind::package || kind == Kind::listing || contains(subject, "?") || contains(subject, "***"))
    return std::nullopt;
  return subject.substr(0, subject.find(' '));
}

PinnedRefusal PinnedRefusal::from(const Entry& entry) {
  const std::uint64_t status = parse_unsigned(entry.facts.at("status")).value_or(0);
  return {.status = status / 100 == 4 ? static_cast<int>(status) : 404, .is_servers_own = status / 100 == 4};
}

Entry PinnedRefusal::entry() const {
  return {.facts = {{"status", is_servers_own ? std::to_string(status) : "no answer"}}};
}

DownloadPins::DownloadPins(const Lock& lock, bool learn) : learns_(learn || says_to_learn(lock)) {
  for (const auto& [name, entry] : lock.entries) {
    if (name.starts_with(list_mark) || DownloadName::parse(name)) all_.entries[name] = entry;
    if (contains(name, " requirements")) requirements_.entries[name] = entry;
  }
}

Lock DownloadPins::earlier_requirements(const std::string& subject) const {
  Lock found;
  for (const auto& entry : requirements_.entries) {
    if (contains(entry.first, subject)) found.entries.insert(entry);
  }
  return found;
}

bool DownloadPins::says_to_learn(const Lock& lock) {
  return lock.entries.contains(learned_entry);
}

std::optional<Lock> DownloadPins::of_step(const std::string& step) {
  const std::scoped_lock guard(mutex_);
  const auto list = all_.entries.find(list_of(step));
  if (list == all_.entries.end()) return std::nullopt;
  used_.insert(list->first);
  Lock pins;
  for (const std::string& name : list->second.asked) {
    // One that the user deleted is to be pinned afresh.
    const auto found = all_.entries.find(name);
    if (found != all_.entries.end() && DownloadName::parse(name)) pins.entries.insert(*found);
  }
  return pins;
}

std::optional<Entry> DownloadPins::find(const std::string& name) const {
  const std::scoped_lock guard(mutex_);
  const auto found = all_.entries.find(name);
  return found == all_.entries.end() ? std::nullopt : std::optional(found->second);
}

void DownloadPins::add(const std::string& name, const Entry& entry) {
  const std::scoped_lock guard(mutex_);
  all_.entries[name] = entry;
  used_.insert(name);
}

void DownloadPins::add_to_step(const std::string& step, const Lock& pins) {
  const std::scoped_lock guard(mutex_);
  std::vector<std::string>& list = all_.entries[*used_.insert(list_of(step)).first].asked;
  std::set<std::string> names(list.begin(), list.end());
  for (const auto& pin : pins.entries) {
    // A refusal never displaces the file that another step got meanwhile.
    all_.entries.insert(pin);
    names.insert(pin.first);
  }
  list.assign(names.begin(), names.end());
}

void DownloadPins::drop(const std::map<std::string, std::vector<std::string>>& unused) {
  const std::scoped_lock guard(mutex_);
  std::map<std::string, std::set<std::string>> needed;
  for (const auto& [step, names] : unused) {
    const auto list = all_.entries.find(list_of(step));
    if (list == all_.entries.end()) continue;
    std::set<std::string>& kept = needed[list->first];
    for (const std::string& name : list->second.asked) {
      if (all_.entries.contains(name) && std::ranges::count(names, name) == 0) kept.insert(name);
    }
  }
  for (const auto& [list, names] : needed) all_.entries[list].asked.assign(names.begin(), names.end());
}

Lock DownloadPins::used() const {
  const std::scoped_lock guard(mutex_);
  Lock lock;
  if (learns_) lock.entries[learned_entry] = {.asked = {"network: pinned"}};
  for (const std::string& name : used_) {
    const Entry& entry = lock.entries[name] = all_.entries.at(name);
    if (!name.starts_with(list_mark)) continue;
    for (const std::string& listed : entry.asked) {
      if (const auto found = all_.entries.find(listed); found != all_.entries.end())
        lock.entries.insert(*found);
    }
  }
  return lock;
}

}  // namespace ww::lock
