#include "model/lock/downloads.h"

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "model/lock/entries.h"
#include "net/http/client.h"
#include "net/http/url.h"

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

// Older releases pinned outages and refusals, and did not record the request.
bool is_pinned_fault(const Entry& entry) {
  const int status = PinnedResponse::status_of(entry);
  return status == 0 || (entry.asked.empty() && status != 200 && !PinnedRefusal::is(entry));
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

bool DownloadName::is(const std::string& name, Kind kind) {
  const std::optional<DownloadName> parsed = parse(name);
  return parsed && parsed->kind == kind;
}

std::string DownloadName::text() const {
  return std::string(kind_marks.at(static_cast<std::size_t>(kind))) + subject;
}

std::optional<std::string> DownloadName::url() const {
  if (kind == Kind::package || kind == Kind::listing || contains(subject, "?") || contains(subject, "***"))
    return std::nullopt;
  return url_identity();
}

bool PinnedRefusal::is(const Entry& entry) {
  return http::means_not_found(PinnedResponse::status_of(entry));
}

PinnedRefusal PinnedRefusal::from(const Entry& entry) {
  return {.status = PinnedResponse::status_of(entry)};
}

Entry PinnedRefusal::entry() const {
  return {.facts = {{"status", std::to_string(status)}}};
}

int PinnedResponse::status_of(const Entry& entry) {
  const auto fact = entry.facts.find("status");
  const std::uint64_t status = fact == entry.facts.end() ? 200 : parse_unsigned(fact->second).value_or(0);
  return status >= 200 && status < 600 ? static_cast<int>(status) : 0;
}

bool PinnedResponse::is_web_page() const {
  return file && headers.contains("content-type") && contains(to_lower(headers.at("content-type")), "html");
}

PinnedResponse PinnedResponse::from(const Entry& entry) {
  PinnedResponse response{.asked = entry.asked, .status = status_of(entry)};
  if (!entry.files.empty()) response.file = PinnedArchive::from(entry).file;
  for (const auto& [name, fact] : entry.facts) {
    if (name == "page") {
      response.page = Digest::parse(fact);
    } else if (name == "leads_to") {
      response.leads_to = http::unescape_url(fact);
    } else if (name == "reached_from") {
      response.reached_from = split(fact, ' ');
    } else if (name == "secret_places") {
      response.secret_places = split(fact, ' ');
    } else if (name != "status") {
      response.headers[name] = http::unescape_url(fact);
    }
  }
  return response;
}

Entry PinnedResponse::entry() const {
  // A server may send any bytes, and a lock is UTF-8.
  const auto as_text = [](const std::string& bytes) {
    return escape_url(bytes, R"( !"#$&'()*+,/:;<=>?@[\]^`{|})");
  };
  Entry entry{.asked = asked};
  for (const auto& [name, value] : headers) entry.facts[name] = as_text(value);
  if (status != 200) entry.facts["status"] = std::to_string(status);
  if (page) entry.facts["page"] = page->hex();
  if (!leads_to.empty()) entry.facts["leads_to"] = as_text(leads_to);
  if (!reached_from.empty()) entry.facts["reached_from"] = join(reached_from, " ");
  if (!secret_places.empty()) entry.facts["secret_places"] = join(secret_places, " ");
  if (file) entry.files = {*file};
  return entry;
}

Lock scripts_url_pins(const Lock& lock) {
  Lock kept;
  for (const auto& [name, entry] : lock.entries) {
    const bool is_of_url = DownloadName::is(name, DownloadName::Kind::file);
    if (name == learned_entry || (is_of_url && !PinnedRefusal::is(entry) && !is_pinned_fault(entry)))
      kept.entries[name] = entry;
  }
  for (const auto& [name, entry] : lock.entries) {
    if (!name.starts_with(list_mark)) continue;
    for (const std::string& listed : entry.asked) {
      if (kept.entries.contains(listed)) kept.entries[name].asked.push_back(listed);
    }
  }
  for (const auto& pin : lock.entries) {
    if (DownloadName::is(pin.first, DownloadName::Kind::package)) kept.entries.insert(pin);
  }
  return kept;
}

void remove_from_steps(Lock& lock, const std::string& download) {
  for (auto& [name, entry] : lock.entries) {
    if (name.starts_with(list_mark)) std::erase(entry.asked, download);
  }
}

DownloadPins::DownloadPins(const Lock& lock, bool learn)
    : learns_(learn || says_to_learn(lock)), may_renew_indexes_(learn) {
  for (const auto& [name, entry] : lock.entries) {
    if (name.starts_with(list_mark) || (DownloadName::parse(name) && !is_pinned_fault(entry)))
      all_.entries[name] = entry;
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
  proposed_.erase(name);
}

void DownloadPins::propose(const std::string& name, const Entry& entry) {
  const std::scoped_lock guard(mutex_);
  if (all_.entries.emplace(name, entry).second) proposed_.insert(name);
}

bool DownloadPins::withdraw(const std::string& name) {
  const std::scoped_lock guard(mutex_);
  return proposed_.erase(name) > 0 && all_.entries.erase(name) > 0;
}

void DownloadPins::add_to_step(const std::string& step, const Lock& pins) {
  const std::scoped_lock guard(mutex_);
  std::vector<std::string>& list = all_.entries[*used_.insert(list_of(step)).first].asked;
  std::set<std::string> names(list.begin(), list.end());
  for (const auto& pin : pins.entries) {
    // A refusal never displaces the file that another step got meanwhile.
    all_.entries.insert(pin);
    proposed_.erase(pin.first);
    names.insert(pin.first);
  }
  list.assign(names.begin(), names.end());
}

void DownloadPins::renew_step(const std::string& step, const Lock& pins) {
  {
    const std::scoped_lock guard(mutex_);
    all_.entries[list_of(step)].asked.clear();
    for (const auto& [name, entry] : pins.entries) all_.entries[name] = entry;
  }
  add_to_step(step, pins);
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
      const auto found = all_.entries.find(listed);
      if (found != all_.entries.end() && !proposed_.contains(listed)) lock.entries.insert(*found);
    }
  }
  return lock;
}

Lock DownloadPins::all() const {
  const std::scoped_lock guard(mutex_);
  Lock lock = all_;
  for (const std::string& name : proposed_) lock.entries.erase(name);
  return lock;
}

}  // namespace ww::lock
