#include "pinning/files.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/units.h"
#include "lock/entries.h"

namespace ww::pinning {
namespace {

// A web page under such a name is a mirror's error page or a login form.
bool names_an_archive(const std::string& file) {
  constexpr std::array endings{".tar", ".gz",  ".tgz", ".xz",  ".txz",   ".bz2", ".tbz2", ".zst",
                               ".zip", ".whl", ".jar", ".rpm", ".crate", ".deb", ".conda"};
  return std::ranges::any_of(endings, [&](const char* ending) { return to_lower(file).ends_with(ending); });
}

// Mirrors may know a file by this alone, so one that says little is made unique.
std::string file_name_for(const lock::DownloadName& name) {
  std::string own = http::file_name_of(name.subject);
  if (name.url() && contains(own, ".")) return own;
  return join_names({Digest::of(name.subject).short_hex(), replace_all(own, "***", "")});
}

fetch::Wanted wanted_for(const lock::DownloadName& name, const proxy::Request& request) {
  const std::string& url = request.url.without_login;
  fetch::Wanted wanted{.file = file_name_for(name), .urls = {url}};
  wanted.may_be_anything = !names_an_archive(wanted.file);
  // The step's own login goes to the URL that it was meant for, and to no mirror.
  if (const auto login = request.headers.find("authorization"); login != request.headers.end()) {
    wanted.authorize = [url, header = *login](const std::string& place, const http::Response*) {
      return place == url ? http::Headers{header} : http::Headers{};
    };
  }
  return wanted;
}

lock::Entry learn_file(Recording& recording, const lock::DownloadName& name, fetch::Wanted wanted,
                       const Cancellation& cancel) {
  wanted.max_size = recording.bytes_left();
  const auto outcome = recording.world().fetcher.try_fetch(wanted, recording.observer(), cancel);
  if (const auto* shortfall = std::get_if<fetch::Shortfall>(&outcome)) {
    if (shortfall->is_too_large) recording.throw_too_large(name.subject);
    recording.note(shortfall->error.message());
    return lock::PinnedRefusal{.status = shortfall->status, .is_servers_own = shortfall->status != 0}.entry();
  }
  const auto& fetched = std::get<fetch::Fetched>(outcome);
  recording.charge(fetched.blob.size, name.subject);
  if (fetched.rescued) recording.note_rescue();
  recording.note(fmt::format("pinned {} ({})", name.subject, format_size(fetched.blob.size)));
  if (fetched.by_name) {
    const engine::StepContext context = recording.context_for(cancel);
    context.emit(engine::Notice{.step = context.info.name,
                                .text = fmt::format("{} was pinned from a mirror that knows only the name {}",
                                                    name.subject, wanted.file)});
  }
  return {.files = {{.name = wanted.file, .file = wanted.file, .sha256 = fetched.blob.digest}}};
}

}  // namespace

fetch::Fetched fetch_pinned_file(const World& world, const lock::DownloadName& name,
                                 const fetch::Wanted& wanted, const fetch::Observer& observer,
                                 const Cancellation& cancel) {
  // Whoever reads it checks it.
  const Digest digest = wanted.digest.value_or(Digest{});
  if (const auto size = world.fetcher.store().blob_size(digest))
    return {.blob = {.digest = digest, .size = *size}};
  const auto outcome = world.fetcher.try_fetch(wanted, observer, cancel);
  const auto* shortfall = std::get_if<fetch::Shortfall>(&outcome);
  if (shortfall == nullptr) return std::get<fetch::Fetched>(outcome);
  const Error& error = shortfall->error;
  if (shortfall->saw_other_bytes) {
    throw Error(
        Fault::unreachable,
        fmt::format("{} gives other bytes than the lock pins: {}", name.subject, error.message()),
        fmt::format("name a mirror that has the old file; or, if you trust the new one, delete the entry "
                    "\"{}\" from the lock, or run `wheelworks lock --upgrade`",
                    name.text()));
  }
  throw Error(Fault::unreachable, fmt::format("{}: {}", name.subject, error.message()),
              wanted.urls.empty()
                  ? "the lock keeps no URL's query or secret, so only its step can ask for it: run "
                    "`wheelworks build --no-cache`, or name a mirror"
                  : error.hint());
}

proxy::Reply answer_for_file(Recording& recording, const proxy::Request& request,
                             const Cancellation& cancel) {
  const lock::DownloadName name{.subject = recording.identity_of(request.url.without_login)};
  fetch::Wanted wanted = wanted_for(name, request);
  const lock::Entry entry =
      recording.pin(name, cancel, [&] { return learn_file(recording, name, wanted, cancel); });
  if (lock::PinnedRefusal::is(entry)) return Recording::serve(lock::PinnedRefusal::from(entry));
  wanted.digest = with_context("the lock's entry '" + name.text() + "'",
                               [&] { return lock::PinnedArchive::from(entry).file.sha256; });
  const fetch::Fetched fetched =
      fetch_pinned_file(recording.world(), name, wanted, recording.observer(), cancel);
  if (fetched.rescued) recording.note_rescue();
  return recording.serve(fetched.blob, wanted.file);
}

}  // namespace ww::pinning
