#include "exec/downloads/recording.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/base/units.h"
#include "exec/downloads/changed_answers.h"
#include "exec/downloads/observer.h"
#include "formats/wheel/finding.h"

namespace ww::downloads {
namespace {

std::string describe(const lock::Key& name) {
  if (name.kind == lock::Kind::git_commit) return name.subject + " at " + name.detail;
  const bool is_package = name.kind == lock::Kind::package || name.kind == lock::Kind::index;
  return (is_package ? "the package " : "") + name.request();
}

}  // namespace

Recording::Recording(const World& world, const StepPins& pins, const engine::StepContext& context,
                     const Environment& secrets)
    : world_(world), pins_(pins), context_(context), mask_(secrets) {
  const fetch::Observer plain = observe_download(context);
  observer_ = {
      .progress = plain.progress,
      .failed = [this, plain](const std::string& file, const std::string& place, const std::string& why) {
        plain.failed(file, identity_of(place), why);
      }};
  if (secrets.empty()) return;
  for (const auto& [key, entry] : pins.offered.entries) {
    if (!key.subject.starts_with("http")) continue;
    lock::Key masked = key;
    const std::string before_query = key.subject.substr(0, key.subject.find('?'));
    masked.subject.replace(0, before_query.size(), mask_.identity_of(mask_.reveal(before_query)));
    if (!pins.offered.entries.contains(masked)) unmasked_names_[masked] = key;
  }
}

Recording::~Recording() {
  for (const auto& pin : used_.entries) pins_.of_recipe->withdraw(pin.first);
}

SecretMask Recording::mask() const {
  const std::scoped_lock guard(mask_mutex_);
  return mask_;
}

void Recording::hide_earlier_secrets(const std::vector<std::string>& places, const Digest& file) {
  const std::string bytes = context_.store.read_blob(file);
  const std::scoped_lock guard(mask_mutex_);
  mask_.add_earlier_values(places, bytes);
}

engine::StepContext Recording::context_for(const Cancellation& cancel) const {
  return {.info = context_.info,
          .store = context_.store,
          .inputs = context_.inputs,
          .cancel = cancel,
          .log = [](std::string_view) {},
          .emit = context_.emit};
}

std::optional<lock::Entry> Recording::find(const lock::Key& name) {
  const std::scoped_lock guard(mutex_);
  for (const lock::Lock* known : std::initializer_list<const lock::Lock*>{&used_, &pins_.offered}) {
    if (const auto found = known->entries.find(name); found != known->entries.end())
      return used_.entries.insert(*found).first->second;
  }
  const std::optional<lock::Entry> of_another_step = pins_.of_recipe->find(name);
  if (of_another_step) used_.entries[name] = *of_another_step;
  return of_another_step;
}

lock::Entry Recording::pin(const lock::Key& name, const Cancellation& cancel,
                           const std::function<lock::Entry()>& learn) {
  if (std::optional<lock::Entry> known = find(name)) return *known;
  if (const auto unmasked = unmasked_names_.find(name); unmasked != unmasked_names_.end()) {
    const lock::Entry& entry = pins_.offered.entries.at(unmasked->second);
    use(world_.may_ask() ? name : unmasked->second, entry);
    return entry;
  }
  admit_new(name);
  try {
    const FileLock turn = context_.store.lock(Digest::of(name.name()), cancel);
    if (std::optional<lock::Entry> known = find(name)) return *known;
    const lock::Entry entry = learn();
    keep(name, entry);
    return entry;
  } catch (const InterimAnswer&) {
    const std::scoped_lock guard(mutex_);
    challenged_.insert(name.subject);
    throw;
  } catch (const DownloadFault& fault) {
    note(fault.message());
    note_fault(fault.first_url.empty() ? describe(name) : fault.first_url);
    throw;
  } catch (const Error& error) {
    if (error.fault() != Fault::unreachable && error.fault() != Fault::cancelled) throw;
    // If it was cancelled, the script has ended without it.
    note_fault(describe(name));
    if (error.fault() == Fault::cancelled) throw;
    note(error.message());
    throw DownloadFault(error);
  }
}

// Whatever a URL gives may be a server's way of being down, such as an error text with a 200. So the pin
// waits for the step to end well.
void Recording::keep(const lock::Key& name, const lock::Entry& entry) {
  const int status = lock::PinnedResponse::status_of(entry);
  if (status / 100 == 3 || (name.kind == lock::Kind::download && status / 100 == 2)) {
    pins_.of_recipe->propose(name, entry);
  } else if (status / 100 == 2) {
    pins_.of_recipe->add(name, entry);
  }
  use(name, entry);
}

bool Recording::is_pinned(const lock::Key& name) const {
  return pins_.offered.entries.contains(name) || pins_.of_recipe->find(name);
}

void Recording::confirm(const lock::Key& name) {
  const std::scoped_lock guard(mutex_);
  const auto found = used_.entries.find(name);
  if (found == used_.entries.end() || pins_.offered.entries.contains(found->first)) return;
  pins_.of_recipe->add(found->first, found->second);
}

void Recording::note_sound_redirect(const lock::Key& redirect) {
  const std::scoped_lock guard(mutex_);
  sound_redirects_.insert(redirect);
}

void Recording::amend(const lock::Key& name, const lock::Entry& entry) {
  const std::scoped_lock guard(mutex_);
  pins_.of_recipe->add(name, used_.entries[name] = entry);
}

// Forgets the new redirects that led to no file, so that the next try asks again, be it the client's or the
// step's.
void Recording::withdraw_redirects() {
  const std::scoped_lock guard(mutex_);
  std::erase_if(used_.entries, [&](const auto& pin) {
    const bool is_redirect = lock::PinnedResponse::status_of(pin.second) / 100 == 3;
    return is_redirect && !sound_redirects_.contains(pin.first) && pins_.of_recipe->withdraw(pin.first);
  });
}

void Recording::admit_new(const lock::Key& name) const {
  const std::string lacking = "the lock does not pin " + describe(name);
  if (world_.frozen)
    throw Error(Fault::input, "--locked: " + lacking,
                "run `wheelworks lock` on the recipe, or build once without --locked, and commit the result");
  if (world_.fetcher.settings().offline)
    throw Error(Fault::unreachable, lacking + ", and the run is --offline",
                "run `wheelworks lock` while online");
  const std::scoped_lock guard(mutex_);
  if (failure_) throw Error(*failure_);
  if (new_count_ < world_.limits.count) return;
  throw Error(Fault::step,
              fmt::format("the step asks for more than {}, the last being {}",
                          count_of(world_.limits.count, "new download"), describe(name)),
              "raise --download-count if it needs them all");
}

void Recording::use(const lock::Key& name, const lock::Entry& entry) {
  const std::scoped_lock guard(mutex_);
  if (used_.entries.emplace(name, entry).second && !pins_.offered.entries.contains(name)) ++new_count_;
}

std::uint64_t Recording::bytes_left() const {
  const std::scoped_lock guard(mutex_);
  return world_.limits.bytes - std::min(new_bytes_, world_.limits.bytes);
}

void Recording::charge(std::uint64_t bytes, const std::string& subject) {
  const std::scoped_lock guard(mutex_);
  new_bytes_ += bytes;
  if (new_bytes_ > world_.limits.bytes) throw_too_large(subject);
}

void Recording::throw_too_large(const std::string& subject) const {
  throw Error(Fault::step,
              fmt::format("with {}, the step's new downloads come to more than {}", subject,
                          format_size(world_.limits.bytes)),
              "raise --download-limit if it needs them all");
}

std::shared_ptr<File> Recording::open(const store::Blob& blob) {
  const store::Store& store = context_.store;
  // The blob is opened first, since the check removes a damaged one. The step's result waits for the check.
  auto opened = std::make_shared<File>(File::for_reading(store.layout().blob(blob.digest)));
  // A thread is worth it only for a large file.
  const std::launch when = blob.size > (8U << 20U) ? std::launch::async : std::launch::deferred;
  const std::scoped_lock guard(mutex_);
  if (!checks_.contains(blob.digest))
    checks_[blob.digest] =
        std::async(when, [&store, digest = blob.digest] { return store.verified_path(digest); });
  return opened;
}

void Recording::note(const std::string& text) const {
  context_.note(replace_all(text, "\n ", ";"));
}

void Recording::note_given(const std::string& url_identity) {
  const std::scoped_lock guard(mutex_);
  given_.insert(url_identity);
}

void Recording::note_fault(const std::string& subject) {
  withdraw_redirects();
  const std::scoped_lock guard(mutex_);
  faults_.insert(subject);
}

void Recording::note_refusal(const std::string& reason) {
  note(reason);
  const std::scoped_lock guard(mutex_);
  refusals_.insert(mask().hide(reason));
}

proxy::Reply Recording::refuse(int status, const std::string& reason) {
  note_refusal(reason);
  return proxy::Reply::failed(status, reason);
}

void Recording::fail(const Error& error) {
  const std::scoped_lock guard(mutex_);
  if (!failure_) failure_ = error;
}

void Recording::throw_if_failed() {
  for (auto& [digest, check] : std::exchange(checks_, {})) check.get();
  if (failure_) throw Error(*failure_);
}

void Recording::note_unmet_challenges() {
  std::set<std::string> answered;
  for (const auto& [name, entry] : used_.entries) {
    (lock::PinnedResponse::status_of(entry) == 401 ? challenged_ : answered).insert(name.subject);
  }
  std::ranges::set_difference(challenged_, answered, std::inserter(faults_, faults_.end()));
}

// A script that has the file from a later try lacks nothing. Whether another URL gave the same file, only its
// author knows.
std::vector<std::string> Recording::not_made_up_for() const {
  std::set<std::string> given = given_;
  for (const auto& [name, entry] : used_.entries) {
    if (lock::PinnedResponse::status_of(entry) / 100 != 2) continue;
    given.insert({describe(name), name.subject});
  }
  std::vector<std::string> lacking;
  std::ranges::set_difference(faults_, given, std::back_inserter(lacking));
  return lacking;
}

void Recording::explain_failure(engine::Failure& failure) const {
  std::vector<std::string> missed(faults_.begin(), faults_.end());
  for (const auto& [name, entry] : used_.entries) {
    if (!lock::PinnedRefusal::is(entry)) continue;
    missed.push_back(describe(name) +
                     (is_pinned(name) ? " (as the lock says; delete its entry to ask again)" : ""));
  }
  if (!failure.hint.empty()) return;
  const auto is_passing_answer = [&](const auto& pin) {
    return pins_.offered.entries.contains(pin.first) && pin.second.facts.contains("cache-control");
  };
  const auto passing = std::ranges::find_if(used_.entries, is_passing_answer);
  if (!faults_.empty() && passing != used_.entries.end()) {
    failure.hint = fmt::format(
        "it could not download {}. It was given a pinned answer that its server says not to keep; if that is "
        "a token which has expired, delete the entry {}",
        list_some(missed), lock::format_key(passing->first));
  } else if (!missed.empty()) {
    failure.hint = "it could not download " + list_some(missed) + "; --mirrors can name another place";
  } else if (!refusals_.empty()) {
    failure.hint = "a request was refused: " + *refusals_.begin();
  }
}

void Recording::conclude(engine::Result& result) {
  note_unmet_challenges();
  if (result.failure) return explain_failure(*result.failure);
  if (const std::optional<lock::Key> old = pin_with_changed_answer(pins_.offered, used_)) {
    result.failure = {
        .fault = Fault::unreachable,
        .message = fmt::format("a request with a changed header got another answer than the entry {} pins",
                               lock::format_key(*old)),
        .hint =
            "if the header chooses the answer, or you trust the new one, delete that entry from the lock"};
    return;
  }
  const std::vector<std::string> lacking = not_made_up_for();
  if (!lacking.empty() && pins_.needs_all) {
    result.failure = engine::Failure::from(wheel::refusal(
        "missing-download", fmt::format("it went on without {}, which no place gave", list_some(lacking)),
        "try again later, or name a mirror that has it"));
    return;
  }
  if (!lacking.empty()) {
    result.warnings.push_back(
        {"missing-download", join(lacking, " "),
         fmt::format("it went on without {}, which no place gave, so its result is not kept",
                     list_some(lacking))});
  }
  if (!faults_.empty() || !refusals_.empty()) {
    note("a request failed, so the next run does this step again");
    result.reusable = false;
  }
  if (!faults_.empty()) {
    withdraw_redirects();
    std::erase_if(used_.entries, [&](const auto& pin) {
      return lock::PinnedResponse::status_of(pin.second) / 100 != 2 && !is_pinned(pin.first);
    });
  }
  result.rescued = result.rescued || rescued_;
  result.found = as_settings(used_);
  // After a fault, the script may have passed over what it usually asks for.
  for (const auto& [name, entry] : pins_.offered.entries) {
    if (!used_.entries.contains(name) && faults_.empty()) result.unused.push_back(name.name());
  }
  // An empty list tells `fetch` that a build has no downloads. `fetch` runs no test to find that out.
  if (!used_.entries.empty() || !pins_.only_packages || pins_.needs_all)
    pins_.of_recipe->add_to_step(context_.info.name, used_);
}

}  // namespace ww::downloads
