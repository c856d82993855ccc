// The work of `lock`, `fetch` and `mirrors` on the files that a workload pins.
#pragma once

#include <algorithm>

#include "app/run/session.h"
#include "net/fetch/availability.h"

namespace ww::run {

// Finds the places that still hold each file that a workload's locks pin, and copies those files to a mirror.

struct PinnedInput {
  fetch::Wanted wanted;                   // a package has no URLs
  std::vector<std::string> repositories;  // for the snapshot of `commit`
  std::string commit;
  // The cache's pack of a repository that a script clones. No lock has its digest.
  std::optional<store::Blob> pack;
  bool is_page = false;  // of a redirect or a "not found": worth exporting, but no server need keep it

  bool is_package() const { return wanted.urls.empty() && repositories.empty(); }
};

struct Availability {
  PinnedInput input;
  std::vector<fetch::Holding> holdings;

  // A package's index is taken on trust.
  std::ptrdiff_t holders() const {
    return std::ranges::count(holdings, true, &fetch::Holding::has_it) + (input.is_package() ? 1 : 0);
  }
};

// Sorted by name, each file once.
std::vector<Availability> check_availability(Session& session);

struct ExportTally {
  std::uint64_t files = 0;
  std::uint64_t written = 0;
  std::uint64_t bytes = 0;
  std::vector<std::string> missing;
};

// Downloads the files, and copies them into `folder`. This goes on after a failed download.
void export_mirror(Session& session, const fs::path& folder, ExportTally& tally);

// Pins and fetches, for `lock` and `fetch`, the downloads of steps with `network: pinned`.

// For `lock`. Only a script knows what it asks for, so these steps run unless they are cached. Pins that they
// no longer ask for are dropped. Returns whether all succeeded.
bool pin_downloads(Session& session);

// Resolves the plan, and brings all that it pins into the cache. A step runs only if its downloads are
// unknown.
void fetch_inputs(Session& session);

}  // namespace ww::run
