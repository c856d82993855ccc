#include "net/fetch/availability.h"

#include <algorithm>

#include "core/base/text.h"
#include "net/fetch/download.h"
#include "net/http/url.h"

namespace ww::fetch {
namespace {

// A folder has several names for a file, and one answer.
Holding& answer_for(std::vector<Holding>& holdings, const std::string& folder) {
  const auto found = std::ranges::find(holdings, folder, &Holding::place);
  if (found != holdings.end()) return *found;
  return holdings.emplace_back(Holding{.place = folder, .reason = "not in this folder"});
}

}  // namespace

Holding ask_place(const std::string& place, const Fallback::Try& attempt, int retries,
                  const Cancellation& cancel) {
  Holding holding{.place = place};
  const Observer observer{.failed = [&](const std::string&, const std::string&, const std::string& reason) {
    holding.reason = reason;
  }};
  Fallback fallback(place, retries, observer, cancel);
  fallback.add(place, attempt);
  holding.has_it = fallback.run();
  return holding;
}

std::vector<Holding> check_file(const Fetcher& fetcher, const Wanted& wanted, const Cancellation& cancel) {
  const FetcherSettings& settings = fetcher.settings();
  const Observer silent;
  std::vector<Holding> holdings;
  for (const Location& location : locations_of(wanted, settings.mirrors)) {
    if (!why_ruled_out(location, settings).empty()) continue;
    Download download(fetcher, wanted, silent, cancel);
    if (!location.is_local()) {
      holdings.push_back(ask_place(
          http::redact(location.address), [&] { return download.get_from(location); }, settings.retries,
          cancel));
      continue;
    }
    Holding& holding = answer_for(holdings, location.mirror);
    std::error_code ignored;
    if (!holding.has_it && fs::is_regular_file(location.address, ignored)) {
      holding = ask_place(location.mirror, [&] { return download.copy_from(location.address); }, 0, cancel);
    }
  }
  return holdings;
}

bool export_file(const store::Store& store, const std::string& file, const Digest& digest,
                 const fs::path& folder) {
  const fs::path by_digest = make_folders(folder / "sha256") / digest.hex();
  const bool is_new = !fs::is_regular_file(by_digest) || digest_of_file(by_digest) != digest;
  if (is_new) {
    AtomicFile copy(by_digest);
    store.read_blob(digest, [&](std::string_view piece) { copy.file().write(piece); });
    copy.commit();
  }
  // The name is for people and for other tools, so a taken one, or a disk without links, is no fault.
  std::error_code ignored;
  fs::create_symlink("sha256/" + digest.hex(), folder / base_name(file), ignored);
  return is_new;
}

}  // namespace ww::fetch
