#include "pinning/repositories.h"

#include <fmt/core.h>
#include <zlib.h>

#include "base/text.h"
#include "git/repository.h"

namespace ww::pinning {
namespace {

using Kind = lock::DownloadName::Kind;

// git compresses a request of more than a kilobyte. A damaged or huge one becomes an empty one.
std::string plain_body(const proxy::Request& request) {
  if (!request.headers.contains("content-encoding")) return request.body;
  std::string packed = request.body;
  std::string plain(std::size_t{8} << 20, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = reinterpret_cast<Bytef*>(plain.data()),
                  .avail_out = static_cast<uInt>(plain.size())};
  const bool is_whole =
      inflateInit2(&stream, 32 + MAX_WBITS) == Z_OK && ::inflate(&stream, Z_FINISH) == Z_STREAM_END;
  ::inflateEnd(&stream);
  return plain.substr(0, is_whole ? stream.total_out : 0);
}

std::set<std::string> wanted_ids(std::string_view body) {
  constexpr std::size_t id_size = 40;
  std::set<std::string> ids;
  while (const auto parts = split_once(body, "want ")) {
    body = parts->second;
    const std::string_view id = body.substr(0, body.find_first_not_of("0123456789abcdef"));
    if (id.size() == id_size) ids.emplace(id);
  }
  return ids;
}

}  // namespace

git::Pack pack_of(const fetch::Fetcher& fetcher, const lock::DownloadName& name, const lock::Entry& entry,
                  const std::optional<std::string>& url) {
  return {fetcher, git::repository_name(name.subject.substr(0, name.subject.find(' '))),
          url ? std::vector{*url} : std::vector<std::string>{}, entry.facts};
}

lock::Entry Repositories::add(const git::ScratchRepository& repository, const lock::DownloadName& name,
                              const std::string& url, const FindRefs& find_refs, const Cancellation& cancel) {
  const fetch::Fetcher& fetcher = recording_.world().fetcher;
  bool some_place_failed = false;
  const fetch::Observer observer{
      .failed = [&](const std::string& file, const std::string& place, const std::string& why) {
        some_place_failed = true;
        recording_.observer().failed(file, place, why);
      }};
  const lock::Entry entry = recording_.pin(name, cancel, [&]() -> lock::Entry {
    try {
      lock::Entry found{.facts = find_refs(observer)};
      const git::Pack pack = pack_of(fetcher, name, found, url);
      pack.obtain(observer, cancel);
      recording_.charge(pack.cached_file().value_or(store::Blob{}).size, name.subject);
      recording_.note("pinned " + name.subject);
      return found;
    } catch (const Error& error) {
      if (error.fault() != Fault::unreachable) throw;
      recording_.note(error.message());
      return lock::PinnedRefusal{.is_servers_own = false}.entry();
    }
  });
  if (lock::PinnedRefusal::is(entry)) return entry;
  try {
    repository.add_objects(
        fetcher.store().checkout(pack_of(fetcher, name, entry, url).obtain(observer, cancel)));
  } catch (const Error& error) {
    if (error.fault() != Fault::unreachable) throw;
    throw Error(Fault::unreachable, fmt::format("{}: {}", name.subject, error.message()),
                "name a mirror that has the pinned commits, or pin today's with --update");
  }
  if (some_place_failed) recording_.note_rescue();
  return entry;
}

const git::ScratchRepository* Repositories::open(const std::string& url, const Cancellation& cancel) {
  if (const auto known = by_url_.find(url); known != by_url_.end()) return known->second.get();
  const fetch::Fetcher& fetcher = recording_.world().fetcher;
  auto repository = std::make_unique<git::ScratchRepository>(fetcher.store(), cancel);
  const lock::Entry entry = add(
      *repository, {.kind = Kind::repository, .subject = recording_.identity_of(url)}, url,
      [&](const fetch::Observer& observer) { return git::Pack::fetch_refs(fetcher, url, observer, cancel); },
      cancel);
  if (lock::PinnedRefusal::is(entry)) return nullptr;
  repository->set_refs(entry.facts, cancel);
  return (by_url_[url] = std::move(repository)).get();
}

std::optional<proxy::Reply> Repositories::answer(const proxy::Request& request, const Cancellation& cancel) {
  const std::string& whole = request.url.without_login;
  if (whole.ends_with("/info/refs?service=git-receive-pack")) {
    recording_.note("only reading requests pass, not a push to " +
                    recording_.identity_of(http::redact(whole)));
    return proxy::Reply::text(403, "wheelworks: only reading requests pass\n");
  }
  const std::string ending = request.is_post ? "/git-upload-pack" : "/info/refs?service=git-upload-pack";
  const std::string url = whole.substr(0, whole.size() - std::min(whole.size(), ending.size()));
  if (!whole.ends_with(ending) || contains(url, "?")) return std::nullopt;

  const std::optional<std::string> body = request.is_post ? std::optional(plain_body(request)) : std::nullopt;
  const std::scoped_lock guard(mutex_);
  const git::ScratchRepository* repository = open(url, cancel);
  if (repository == nullptr) return Recording::serve(lock::PinnedRefusal{});
  for (const std::string& id : repository->lacking(wanted_ids(body.value_or("")), cancel)) {
    add(
        *repository, {.kind = Kind::commit, .subject = recording_.identity_of(url) + ' ' + id}, url,
        [&](const fetch::Observer&) { return git::Refs{{"HEAD", id}}; }, cancel);
  }
  const auto protocol = request.headers.find("git-protocol");
  const bool version_2 = protocol != request.headers.end() && contains(protocol->second, "version=2");
  return proxy::Reply{
      .content_type = fmt::format("application/x-git-upload-pack-{}", body ? "result" : "advertisement"),
      .body = [=, &cancel](const ByteSink& sink) { repository->upload_pack(body, version_2, sink, cancel); }};
}

}  // namespace ww::pinning
