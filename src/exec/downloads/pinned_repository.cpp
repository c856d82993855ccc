#include "exec/downloads/pinned_repository.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "core/base/lists.h"
#include "core/base/text.h"
#include "formats/wheel/finding.h"
#include "net/git/remote.h"

namespace ww::downloads {
namespace {

// These two are stored in the lock, and never change.
const std::string with_login = "with a login";
const std::string all_other_refs = "refs/*";
// More than this many things of one request share an entry.
constexpr std::size_t most_single_entries = 8;

const char* const gone_hint = "name a mirror that has the pinned commits, or pin today's with --update";

}  // namespace

std::optional<git::Pack> pack_of(const fetch::Fetcher& fetcher, const lock::Key& name,
                                 const lock::Entry& entry, const std::optional<std::string>& url,
                                 const std::string& authorization) {
  const bool has_pack =
      name.kind == lock::Kind::git_commit || (name.kind == lock::Kind::git_refs && name.detail.empty());
  if (!has_pack || git::ids_of(entry.facts).empty()) return std::nullopt;
  return git::Pack(
      fetcher, git::repository_name(name.subject),
      url ? std::optional(git::Origin{.url = *url, .authorization = authorization}) : std::nullopt,
      entry.facts);
}

bool only_script_can_clone(const fetch::Fetcher& fetcher, const lock::Key& name, const lock::Entry& entry,
                           const Cancellation& cancel) {
  if (name.url() && !contains(entry.asked, with_login)) return false;
  const std::optional<git::Pack> pack = pack_of(fetcher, name, entry, std::nullopt);
  return pack && catch_fault(Fault::unreachable, [&] { pack->obtain({}, cancel); });
}

PinnedRepository::PinnedRepository(Recording& recording, std::string url, const Cancellation& cancel)
    : recording_(recording),
      origin_{.url = std::move(url)},
      identity_(recording.identity_of(origin_.url)),
      served_(recording.world().fetcher.store(), cancel) {}

proxy::Reply PinnedRepository::answer(const std::optional<std::string>& body, bool version_2,
                                      const std::string& authorization, const Cancellation& cancel) {
  origin_.authorization = authorization;
  if (!open(cancel)) return proxy::Reply::text(404, "");
  if (!body && !version_2) greet_old_client(cancel);
  const auto request = git::UploadRequest::parse(body.value_or(""));
  for (const std::string& pattern : request.other_ref_patterns(shown_)) show_other_refs(pattern, cancel);
  if (!version_2) pin_unasked_refs(request.wanted_ids, cancel);
  provide(request.wanted_ids, cancel);
  const Error failure = gone_.empty()
                            ? Error(Fault::surroundings, "the host's git could not serve " + identity_)
                            : gone_error(gone_);
  return {.content_type = fmt::format("application/x-git-upload-pack-{}", body ? "result" : "advertisement"),
          .body = [this, body, version_2, failure, &cancel](const ByteSink& sink) {
            if (!served_.upload_pack(body, version_2, sink, cancel)) recording_.fail(failure);
          }};
}

void PinnedRepository::conclude() {
  if (has_idle_greeting_) pin_all_unasked_refs(Cancellation::never());
  for (const auto& [subject, challenge] : unmet_challenges_) {
    if (challenge.is_for_a_pin) throw Error(Fault::unreachable, subject + ": " + challenge.reason, gone_hint);
    recording_.note(challenge.reason);
    recording_.note_fault(subject);
  }
}

lock::Key PinnedRepository::name_of(const std::string& pattern) const {
  return {.kind = lock::Kind::git_refs, .subject = identity_, .detail = pattern};
}

bool PinnedRepository::is_offered(const std::string& pattern) const {
  return recording_.offered().entries.contains(name_of(pattern));
}

git::GitRepository PinnedRepository::upstream(const fetch::Observer& observer,
                                              const Cancellation& cancel) const {
  return {recording_.world().fetcher, {origin_.url}, observer, cancel, origin_.authorization};
}

// A 401 from the repository's own URL becomes a challenge. That is no failure until the script gives up, so
// the places that failed are told of only afterwards.
void PinnedRepository::ask_places(const std::string& subject, bool is_for_a_pin,
                                  const std::function<void(const fetch::Observer&)>& action) {
  std::vector<std::array<std::string, 3>> failures;
  const fetch::Observer observer{
      .failed = [&](const std::string& file, const std::string& place, const std::string& why) {
        failures.push_back({file, place, why});
      }};
  unmet_challenges_.erase(subject);
  try {
    action(observer);
  } catch (const git::Unavailable& error) {
    if (error.cause != git::Cause::needs_login) throw;
    unmet_challenges_[subject] = {.reason = error.message(), .is_for_a_pin = is_for_a_pin};
    proxy::Reply challenge = proxy::Reply::text(401, "");
    challenge.headers["www-authenticate"] = "Basic realm=\"git\"";
    throw InterimAnswer(std::move(challenge));
  }
  for (const auto& [file, place, why] : failures) recording_.observer().failed(file, place, why);
  if (!failures.empty()) recording_.note_rescue();
}

lock::Entry PinnedRepository::learn(const lock::Key& name, const LookUp& look_up,
                                    const Cancellation& cancel) {
  lock::Entry entry;
  try {
    ask_places(name.request(), false, [&](const fetch::Observer& observer) {
      entry = look_up(observer);
      const std::optional<git::Pack> pack =
          pack_of(recording_.world().fetcher, name, entry, origin_.url, origin_.authorization);
      if (!pack) return;
      pack->obtain(observer, cancel);
      recording_.charge(pack->cached_file().value_or(store::Blob{}).size, name.request());
    });
  } catch (const git::Unavailable& error) {
    if (error.cause != git::Cause::absent) throw;
    recording_.note(error.message());
    return lock::PinnedResponse{.status = 404}.entry();
  }
  if (!origin_.authorization.empty()) entry.asked.push_back(with_login);
  recording_.note("pinned " + name.request());
  return entry;
}

// Leaves the entry's objects in the served repository.
lock::Entry PinnedRepository::pin(const lock::Key& name, const LookUp& look_up, const Cancellation& cancel) {
  lock::Entry entry = recording_.pin(name, cancel, [&] { return learn(name, look_up, cancel); });
  const fetch::Fetcher& fetcher = recording_.world().fetcher;
  const std::optional<git::Pack> pack = pack_of(fetcher, name, entry, origin_.url, origin_.authorization);
  if (!pack) return entry;
  ask_places(name.request(), true, [&](const fetch::Observer& observer) {
    try {
      served_.add_objects(fetcher.store().checkout(pack->obtain(observer, cancel)));
    } catch (const git::Unavailable& error) {
      throw git::Unavailable(error.cause, fmt::format("{}: {}", name.request(), error.message()), gone_hint);
    }
  });
  return entry;
}

Error PinnedRepository::gone_error(const std::set<std::string>& ids) const {
  std::map<std::string, std::string> names;
  for (const auto& [name, id] : shown_) names.emplace(id, name);
  std::vector<std::string> described;
  for (const std::string& id : ids)
    described.push_back(names.contains(id) ? fmt::format("{} at {}", names.at(id), id) : id);
  return {Fault::unreachable,
          fmt::format("{}: the script fetches what the lock pins, but no place has {} any more", identity_,
                      list_some(described)),
          recording_.pins().may_omit_refs ? gone_hint : wheel::accept_hint("missing-refs", gone_hint)};
}

// Returns false if there is no such repository.
bool PinnedRepository::open(const Cancellation& cancel) {
  if (is_open_) return true;
  const auto look_up = [&](const fetch::Observer& observer) {
    return lock::Entry{.asked = {"branches", "tags"}, .facts = upstream(observer, cancel).fetch_all()};
  };
  const lock::Entry entry = pin(name_of(), look_up, cancel);
  if (lock::PinnedRefusal::is(entry)) return false;
  is_bare_ = entry.asked.empty();
  shown_ = entry.facts;
  gone_ = served_.lacking(git::ids_of(shown_), cancel);
  if (recording_.pins().may_omit_refs) omit_gone_refs();
  for (const auto& [name, id] : shown_) {
    if (is_bare_ && name.starts_with("refs/tags/") && gone_.contains(id)) throw gone_error({id});
  }
  served_.set_refs(shown_);
  is_open_ = true;
  return true;
}

// A full clone fetches every branch and tag, and nothing shows which of them the script then looks at. So
// only the user can say that it may go without one.
void PinnedRepository::omit_gone_refs() {
  const std::string head = value_or(shown_, "HEAD");
  for (const auto& [name, id] : git::Refs(shown_)) {
    if (!gone_.contains(id) || !git::is_branch_or_tag(name) || name == head ||
        name.ends_with(git::peeled_mark))
      continue;
    // This also keeps the result out of the cache, since a mirror may yet bring the ref back.
    recording_.note_refusal(
        fmt::format("{} is cloned without {}, which no place has any more", identity_, name));
    shown_.erase(name);
    shown_.erase(name + git::peeled_mark);
  }
}

void PinnedRepository::show(const git::Refs& refs) {
  if (refs.empty()) return;
  for (const auto& [name, id] : refs) shown_[name] = id;
  served_.set_refs(shown_);
}

void PinnedRepository::show_other_refs(const std::string& pattern, const Cancellation& cancel) {
  if (is_bare_ && !recording_.world().may_ask() && !is_offered(pattern)) return;
  const auto look_up = [&](const fetch::Observer& observer) {
    return lock::Entry{.facts = unasked_ ? git::other_refs_matching(*unasked_, pattern)
                                         : upstream(observer, cancel).list_other_refs(pattern)};
  };
  const lock::Entry entry = pin(name_of(pattern), look_up, cancel);
  if (!lock::PinnedRefusal::is(entry)) show(entry.facts);
}

// Before version 2, which cargo's libgit2 lacks, a client does not say which names it looks for. A forge may
// have a hundred thousand, so the first run shows them all and pins those that are fetched.
void PinnedRepository::greet_old_client(const Cancellation& cancel) {
  if (has_idle_greeting_) pin_all_unasked_refs(cancel);
  for (const auto& [key, entry] : recording_.offered().entries) {
    if (!key.detail.empty() && key == name_of(key.detail)) show_other_refs(key.detail, cancel);
  }
  if (is_offered({}) || !recording_.world().may_ask()) return;
  if (!unasked_) show(unasked_.emplace(todays_other_refs(cancel)));
  has_idle_greeting_ = !unasked_->empty();
}

// The server's refs besides branches and tags. What another step has pinned holds here too.
git::Refs PinnedRepository::todays_other_refs(const Cancellation& cancel) {
  const lock::DownloadPins& of_recipe = *recording_.pins().of_recipe;
  if (const std::optional<lock::Entry> all = of_recipe.find(name_of(all_other_refs))) return all->facts;
  git::Refs refs;
  try {
    ask_places(identity_, false, [&](const fetch::Observer& observer) {
      refs = upstream(observer, cancel).list_other_refs(all_other_refs);
    });
  } catch (const git::Unavailable& error) {
    recording_.note(error.message());
    recording_.note_fault(name_of(all_other_refs).request());
    throw DownloadFault(error);
  }
  for (auto& [name, id] : refs) {
    const std::optional<lock::Entry> known = of_recipe.find(name_of(name));
    if (known && known->facts.contains(name)) id = known->facts.at(name);
  }
  return refs;
}

void PinnedRepository::pin_unasked_refs(const std::set<std::string>& wanted_ids, const Cancellation& cancel) {
  if (!unasked_ || wanted_ids.empty()) return;
  has_idle_greeting_ = false;
  std::vector<std::string> names;
  for (const auto& [name, id] : *unasked_) {
    if (wanted_ids.contains(id) && !name.ends_with(git::peeled_mark)) names.push_back(name);
  }
  if (names.size() > most_single_entries) names = {all_other_refs};
  for (const std::string& name : names) show_other_refs(name, cancel);
}

// The client read the list and fetched nothing, so any name in it may have mattered.
void PinnedRepository::pin_all_unasked_refs(const Cancellation& cancel) {
  has_idle_greeting_ = false;
  show_other_refs(all_other_refs, cancel);
}

// An id that no branch or tag leads to is pinned by itself. If it is not there, git tells the client so.
void PinnedRepository::provide(const std::set<std::string>& wanted_ids, const Cancellation& cancel) {
  const std::set<std::string> lacking = served_.lacking(wanted_ids, cancel);
  std::map<std::string, git::Refs> entries;
  for (const std::string& id : lacking) {
    if (gone_.contains(id)) throw gone_error({id});
    if (lacking.size() <= most_single_entries) entries[id]["HEAD"] = id;
  }
  if (lacking.size() > most_single_entries) {
    git::Refs& all = entries[Digest::of(git::as_lines(lacking)).short_hex()];
    for (const std::string& id : lacking) all[id] = id;
  }
  for (const auto& each : entries) {
    const lock::Key name{.kind = lock::Kind::git_commit, .subject = identity_, .detail = each.first};
    const lock::Entry entry =
        pin(name, [&](const fetch::Observer&) { return lock::Entry{.facts = each.second}; }, cancel);
    if (const auto gone = served_.lacking(git::ids_of(entry.facts), cancel); !gone.empty())
      throw gone_error(gone);
  }
}

}  // namespace ww::downloads
