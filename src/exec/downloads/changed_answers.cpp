#include "exec/downloads/changed_answers.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <vector>

#include "core/base/lists.h"
#include "core/base/text.h"

namespace ww::downloads {
namespace {

// What the pins of a lock say of one URL.
struct UrlAnswers {
  std::map<lock::Key, std::vector<std::string>> requests;  // each pin's headers of known meaning
  std::set<Digest> files;                                  // its own, and those that its redirects led to
  std::set<std::string> targets;                           // where its redirects lead
  bool is_not_found = false;
};

std::map<std::string, UrlAnswers> answers_by_url(const lock::Lock& pins) {
  std::map<std::string, UrlAnswers> by_url;
  for (const auto& [name, entry] : pins.entries) {
    if (name.kind != lock::Kind::download) continue;
    const lock::PinnedResponse pinned = lock::PinnedResponse::from(entry);
    if (!pinned.file && !pinned.is_redirect() && !lock::PinnedRefusal::is(entry)) continue;
    UrlAnswers& answers = by_url[name.subject];
    // The lock has the other headers as "NAME DIGEST".
    std::ranges::copy_if(
        pinned.asked, std::back_inserter(answers.requests[name]),
        [](const std::string& line) { return contains(line, ": ") || !contains(line, " "); });
    if (pinned.file) {
      answers.files.insert(pinned.file->sha256);
      for (const std::string& url : pinned.reached_from) by_url[url].files.insert(pinned.file->sha256);
    } else if (pinned.is_redirect()) {
      const std::string target = value_or(pinned.headers, "location", pinned.leads_to);
      answers.targets.insert(target.substr(0, target.find('?')));
    } else {
      answers.is_not_found = true;
    }
  }
  return by_url;
}

// A redirector may choose another mirror each time, so the files decide where there are any.
bool has_new_answer(const UrlAnswers& before, const UrlAnswers& now) {
  if (!now.files.empty() && !before.files.empty()) return !std::ranges::includes(before.files, now.files);
  if (!std::ranges::includes(before.targets, now.targets)) return true;
  return before.is_not_found ? !now.files.empty() : now.is_not_found;
}

}  // namespace

std::optional<lock::Key> pin_with_changed_answer(const lock::Lock& offered, const lock::Lock& used) {
  const std::map<std::string, UrlAnswers> pinned = answers_by_url(offered);
  for (const auto& [url, now] : answers_by_url(used)) {
    const auto before = pinned.find(url);
    if (before == pinned.end() || !has_new_answer(before->second, now)) continue;
    for (const auto& [old_name, old_request] : before->second.requests) {
      if (used.entries.contains(old_name)) continue;
      for (const auto& [name, request] : now.requests) {
        if (!offered.entries.contains(name) && request == old_request) return old_name;
      }
    }
  }
  return std::nullopt;
}

}  // namespace ww::downloads
