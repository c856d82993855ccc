#include "model/lock/downloads.h"

#include "core/base/lists.h"
#include "core/base/text.h"
#include "model/lock/entries.h"
#include "net/http/client.h"
#include "net/http/url.h"

namespace ww::lock {
namespace {

// Without the recipe's name, which its lock does not depend on, and without the planner's "+2".
Key list_of(const std::string& step) {
  std::string name = step.substr(step.find('/') + 1);
  if (const auto plus = name.rfind('+'); plus != std::string::npos && parse_unsigned(name.substr(plus + 1)))
    name.erase(plus);
  return {.kind = Kind::step, .subject = name};
}

}  // namespace

bool PinnedRefusal::is(const Entry& entry) {
  return http::means_not_found(PinnedResponse::status_of(entry));
}

int PinnedResponse::status_of(const Entry& entry) {
  const std::uint64_t status = parse_unsigned(value_or(entry.facts, "status", "200")).value_or(0);
  return status >= 200 && status < 600 ? static_cast<int>(status) : 0;
}

bool PinnedResponse::is_web_page() const {
  return file && contains(to_lower(value_or(headers, "content-type")), "html");
}

PinnedResponse PinnedResponse::from(const Entry& entry) {
  PinnedResponse response{.asked = entry.asked, .status = status_of(entry)};
  if (response.status == 0)
    throw Error(Fault::input, "its `status` is none of HTTP's", "remove that entry from the lock");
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
  const auto is_answer_of_url = [&](const Key& key) {
    const Entry* entry = lock.find(key);
    const bool is_of_url =
        key.kind == Kind::download || key.kind == Kind::git_refs || key.kind == Kind::git_commit;
    return is_of_url && entry != nullptr && !PinnedRefusal::is(*entry);
  };
  Lock kept;
  for (const auto& [key, entry] : lock.entries) {
    if (key.kind == Kind::learned || key.kind == Kind::package || is_answer_of_url(key))
      kept.entries[key] = entry;
    for (const Key& listed : entry.downloads) {
      if (is_answer_of_url(listed)) kept.entries[key].downloads.insert(listed);
    }
  }
  return kept;
}

DownloadPins::DownloadPins(const Lock& lock, bool learn)
    : learns_(learn || says_to_learn(lock)), may_renew_indexes_(learn) {
  for (const auto& [key, entry] : lock.entries) {
    if (key.kind == Kind::step || key.is_download()) all_.entries[key] = entry;
    if (key.kind == Kind::requirements) requirements_.entries[key] = entry;
  }
}

bool DownloadPins::says_to_learn(const Lock& lock) {
  return lock.entries.contains({Kind::learned});
}

std::optional<Lock> DownloadPins::of_step(const std::string& step) {
  const std::scoped_lock guard(mutex_);
  const Entry* list = all_.find(list_of(step));
  if (list == nullptr) return std::nullopt;
  used_.insert(list_of(step));
  Lock pins;
  for (const Key& key : list->downloads) {
    // One that the user deleted is to be pinned afresh.
    if (const Entry* found = all_.find(key); found != nullptr && key.is_download())
      pins.entries[key] = *found;
  }
  return pins;
}

std::optional<Entry> DownloadPins::find(const Key& key) const {
  const std::scoped_lock guard(mutex_);
  const Entry* found = all_.find(key);
  return found == nullptr ? std::nullopt : std::optional(*found);
}

void DownloadPins::add(const Key& key, const Entry& entry) {
  const std::scoped_lock guard(mutex_);
  all_.entries[key] = entry;
  used_.insert(key);
  proposed_.erase(key);
}

void DownloadPins::propose(const Key& key, const Entry& entry) {
  const std::scoped_lock guard(mutex_);
  if (all_.entries.emplace(key, entry).second) proposed_.insert(key);
}

bool DownloadPins::withdraw(const Key& key) {
  const std::scoped_lock guard(mutex_);
  return proposed_.erase(key) > 0 && all_.entries.erase(key) > 0;
}

void DownloadPins::add_to_step(const std::string& step, const Lock& pins) {
  const std::scoped_lock guard(mutex_);
  Entry& list = all_.entries[*used_.insert(list_of(step)).first];
  for (const auto& pin : pins.entries) {
    // A refusal never displaces the file that another step got meanwhile.
    all_.entries.insert(pin);
    proposed_.erase(pin.first);
    list.downloads.insert(pin.first);
  }
}

void DownloadPins::renew_step(const std::string& step, const Lock& pins) {
  {
    const std::scoped_lock guard(mutex_);
    all_.entries[list_of(step)].downloads.clear();
    for (const auto& [key, entry] : pins.entries) all_.entries[key] = entry;
  }
  add_to_step(step, pins);
}

void DownloadPins::drop(const std::map<std::string, std::vector<std::string>>& unused) {
  const std::scoped_lock guard(mutex_);
  std::map<Key, std::set<Key>> needed;
  for (const auto& [step, names] : unused) {
    const auto list = all_.entries.find(list_of(step));
    if (list == all_.entries.end()) continue;
    std::set<Key>& kept = needed[list->first];
    for (const Key& key : list->second.downloads) {
      if (all_.entries.contains(key) && !contains(names, key.name())) kept.insert(key);
    }
  }
  for (const auto& [list, kept] : needed) all_.entries[list].downloads = kept;
}

Lock DownloadPins::used() const {
  const std::scoped_lock guard(mutex_);
  Lock lock;
  if (learns_) lock.entries[{Kind::learned}] = {.asked = {"network: pinned"}};
  for (const Key& key : used_) {
    const Entry& entry = lock.entries[key] = all_.entries.at(key);
    for (const Key& listed : entry.downloads) {
      const auto found = all_.entries.find(listed);
      if (found != all_.entries.end() && !proposed_.contains(listed)) lock.entries.insert(*found);
    }
  }
  return lock;
}

Lock DownloadPins::all() const {
  const std::scoped_lock guard(mutex_);
  Lock lock = all_;
  for (const Key& key : proposed_) lock.entries.erase(key);
  return lock;
}

}  // namespace ww::lock
