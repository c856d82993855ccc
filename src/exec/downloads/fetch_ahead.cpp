#include "exec/downloads/fetch_ahead.h"

#include "core/base/parallel.h"
#include "exec/downloads/observer.h"
#include "exec/downloads/packages.h"
#include "exec/downloads/pinned_repository.h"
#include "exec/downloads/upstream.h"
#include "model/lock/entries.h"

namespace ww::downloads {
namespace {

struct Brought {
  std::string path;  // in a folder mirror; empty if the entry has no file
  fetch::Fetched fetched;
  std::optional<Error> miss;
};

Brought bring_response(const World& world, const lock::Key& name, const lock::PinnedResponse& pinned,
                       const fetch::Observer& observer, const Cancellation& cancel) {
  const Trail trail = trail_in_lock(name, pinned);
  if (pinned.file) {
    if (pinned.page) find_page(world, trail, pinned, SecretMask(), cancel);
    return {.path = pinned.file->sha256.hex(),
            .fetched = fetch_pinned_file(world, name, wanted_again(trail, *pinned.file), observer, cancel)};
  }
  // Most scripts do as well without a page.
  if (!pinned.page || !find_page(world, trail, pinned, SecretMask(), cancel)) return {};
  const std::uint64_t size = world.fetcher.store().blob_size(*pinned.page).value_or(0);
  return {.path = pinned.page->hex(), .fetched = {.blob = {.digest = *pinned.page, .size = size}}};
}

Brought bring(const World& world, const lock::Key& key, const lock::Entry& entry,
              const engine::StepContext& context) {
  using lock::Kind;
  if (!key.is_download() || key.kind == Kind::index) return {};
  const fetch::Observer observer = observe_download(context);
  if (key.kind == Kind::download)
    return bring_response(world, key, lock::PinnedResponse::from(entry), observer, context.cancel);
  if (lock::PinnedRefusal::is(entry)) return {};
  if (key.kind == Kind::git_refs || key.kind == Kind::git_commit) {
    const std::optional<git::Pack> pack = pack_of(world.fetcher, key, entry, key.url());
    if (!pack) return {};
    const bool was_cached = pack->cached_file().has_value();
    pack->obtain(observer, context.cancel);
    return {.path = pack->file_name(),
            .fetched = {.blob = pack->cached_file().value_or(store::Blob{}), .downloaded = !was_cached}};
  }
  const lock::PinnedFile file = lock::PinnedArchive::from(entry).file;
  return {.path = file.sha256.hex(), .fetched = fetch_pinned_package(world, context, file, observer)};
}

}  // namespace

engine::Result fetch_ahead(const World& world, const lock::Lock& pins, const engine::StepContext& context,
                           OnMiss on_miss) {
  constexpr unsigned downloads_at_once = 4;
  const std::vector<std::pair<lock::Key, lock::Entry>> entries(pins.entries.begin(), pins.entries.end());
  std::vector<Brought> all(entries.size());
  parallel_for(entries.size(), downloads_at_once, [&](std::size_t index) {
    const auto& pin = entries[index];
    all[index].miss =
        catch_fault(Fault::unreachable, [&] { all[index] = bring(world, pin.first, pin.second, context); });
  });
  engine::Result result{.changed = false};
  store::Tree mirror;
  for (const Brought& each : all) {
    if (each.miss && on_miss == OnMiss::fail) throw Error(*each.miss);
    if (!each.path.empty()) mirror.add(each.path, store::TreeEntry::file(each.fetched.blob));
    result.changed = result.changed || each.fetched.downloaded;
    result.rescued = result.rescued || each.fetched.rescued;
  }
  result.output = context.store.put_tree(mirror);
  return result;
}

}  // namespace ww::downloads
