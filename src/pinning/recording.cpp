#include "pinning/recording.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "fetch/locations.h"
#include "query/pinned_files.h"
#include "wheel/finding.h"

namespace ww::pinning {
namespace {

using lock::DownloadName;

std::string describe(const DownloadName& name) {
  switch (name.kind) {
    case DownloadName::Kind::package:
    case DownloadName::Kind::listing:
      return "the package " + name.subject;
    case DownloadName::Kind::commit:
      return replace_all(name.subject, " ", " at ");
    default:
      return name.subject;
  }
}

// From the bytes alone, since a mirror's copy has no headers. pip reads a page only if it is called one.
std::string content_type_of(const fs::path& path, const std::string& file) {
  std::string start(512, '\0');
  start.resize(File::for_reading(path).read(start.data(), start.size()));
  start = to_lower(trim(start));
  if (start.starts_with('<') && (contains(start, "html") || contains(start, "<a "))) return "text/html";
  return file.ends_with(".json") || start.starts_with("{\"") ? "application/json"
                                                             : "application/octet-stream";
}

}  // namespace

Recording::Recording(const World& world, const StepPins& pins, const engine::StepContext& context,
                     Environment secrets)
    : world_(world), pins_(pins), context_(context), secrets_(std::move(secrets)) {
  const fetch::Observer plain = query::observe_download(context);
  observer_ = {
      .progress = plain.progress,
      .failed = [this, plain](const std::string& file, const std::string& place, const std::string& why) {
        plain.failed(file, identity_of(place), why);
      }};
}

engine::StepContext Recording::context_for(const Cancellation& cancel) const {
  return {.info = context_.info,
          .store = context_.store,
          .inputs = context_.inputs,
          .cancel = cancel,
          .log = [](std::string_view) {},
          .emit = context_.emit};
}

std::string Recording::identity_of(const std::string& url) const {
  std::string identity = fetch::url_identity(url);
  for (const auto& [name, value] : secrets_) {
    for (const std::string& spelling : {value, escape_url(value), escape_url(value, "/"), to_lower(value)}) {
      if (spelling.size() >= 4) identity = replace_all(identity, spelling, "***" + name + "***");
    }
  }
  return identity;
}

std::optional<lock::Entry> Recording::find(const std::string& name) {
  const std::scoped_lock guard(mutex_);
  for (const lock::Lock* known : std::initializer_list<const lock::Lock*>{&used_, &pins_.offered}) {
    if (const auto found = known->entries.find(name); found != known->entries.end())
      return used_.entries.insert(*found).first->second;
  }
  const std::optional<lock::Entry> of_another_step = pins_.of_recipe->find(name);
  if (of_another_step) used_.entries[name] = *of_another_step;
  return of_another_step;
}

lock::Entry Recording::pin(const DownloadName& name, const Cancellation& cancel,
                           const std::function<lock::Entry()>& learn) {
  const std::string text = name.text();
  if (std::optional<lock::Entry> known = find(text)) return *known;
  admit_new(name);
  try {
    const FileLock turn = context_.store.lock(Digest::of(text), cancel);
    if (std::optional<lock::Entry> known = find(text)) return *known;
    const lock::Entry entry = learn();
    // A refusal is kept only if the step does well without the thing. Otherwise an outage would last for
    // ever.
    if (!lock::PinnedRefusal::is(entry)) pins_.of_recipe->add(text, entry);
    use(text, entry);
    return entry;
  } catch (const Error& error) {
    // The script has ended without it, as it must in a replay.
    if (error.fault() == Fault::cancelled) use(text, lock::PinnedRefusal{.is_servers_own = false}.entry());
    throw;
  }
}

void Recording::admit_new(const DownloadName& name) const {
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

void Recording::use(const std::string& name, const lock::Entry& entry) {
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

proxy::Reply Recording::serve(const store::Blob& blob, const std::string& file) {
  const store::Store& store = context_.store;
  const fs::path path = store.layout().blob(blob.digest);
  // Opened first, since the check removes a damaged one. The step's result waits for the check.
  const auto opened = std::make_shared<File>(File::for_reading(path));
  proxy::Reply reply{.content_type = content_type_of(path, file),
                     .size = opened->size(),
                     .body = [opened](const ByteSink& sink) { opened->read_into(sink); }};
  // A thread is worth it only for a large file.
  const std::launch when = blob.size > (8U << 20U) ? std::launch::async : std::launch::deferred;
  const std::scoped_lock guard(mutex_);
  if (!checks_.contains(blob.digest))
    checks_[blob.digest] =
        std::async(when, [&store, digest = blob.digest] { return store.verified_path(digest); });
  return reply;
}

proxy::Reply Recording::serve(const lock::PinnedRefusal& refusal) {
  // Never a 5xx: the fetcher has retried already, and a client would do so again.
  return proxy::Reply::text(refusal.status, "wheelworks: no place has this; the step's log says why\n");
}

void Recording::note(const std::string& text) const {
  context_.log(fmt::format("[wheelworks: {}]\n", replace_all(text, "\n ", ";")));
}

void Recording::fail(const Error& error) {
  const std::scoped_lock guard(mutex_);
  if (!failure_) failure_ = error;
}

void Recording::throw_if_failed() {
  for (auto& [digest, check] : std::exchange(checks_, {})) check.get();
  if (failure_) throw Error(*failure_);
}

void Recording::conclude(engine::Result& result) {
  std::vector<std::string> refused;
  std::vector<std::string> unanswered;
  std::set<std::string> files_given;
  for (const auto& [name, entry] : used_.entries) {
    if (!lock::PinnedRefusal::is(entry))
      files_given.insert(http::file_name_of(DownloadName::parse(name).value_or(DownloadName{}).subject));
  }
  for (const auto& [name, entry] : used_.entries) {
    if (!lock::PinnedRefusal::is(entry)) continue;
    const std::string subject = describe(DownloadName::parse(name).value_or(DownloadName{}));
    refused.push_back(
        subject + (pins_.of_recipe->find(name) ? " (as the lock says; delete its entry to ask again)" : ""));
    // A script that has the file from another of its own mirrors lacks nothing.
    if (!lock::PinnedRefusal::from(entry).is_servers_own &&
        !files_given.contains(http::file_name_of(subject)))
      unanswered.push_back(subject);
  }
  if (result.failure) {
    if (!refused.empty() && result.failure->hint.empty())
      result.failure->hint =
          "it could not download " + list_some(refused) + "; --mirrors can name another place";
    return;
  }
  if (!unanswered.empty() && pins_.needs_all) {
    result.failure = {
        .message = fmt::format("it went on without {}, which no place gave", list_some(unanswered)),
        .hint = wheel::accept_hint("missing-download",
                                   "name a mirror that has it, and delete any entry for it from the lock")};
    return;
  }
  if (!unanswered.empty()) {
    result.warnings.push_back(
        fmt::format("it went on without {}, which no place gave, and the lock repeats that (delete the entry "
                    "to ask again)",
                    list_some(unanswered)));
  }
  result.rescued = result.rescued || rescued_;
  result.found = as_settings(used_);
  for (const auto& [name, entry] : pins_.offered.entries) {
    if (!used_.entries.contains(name)) result.unused.push_back(name);
  }
  // An empty list tells `fetch` that a build has no downloads. It runs no test to find that out.
  if (!used_.entries.empty() || !pins_.only_packages || pins_.needs_all)
    pins_.of_recipe->add_to_step(context_.info.name, used_);
}

}  // namespace ww::pinning
