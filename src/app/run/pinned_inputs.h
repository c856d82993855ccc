// Every file that a workload's locks pin: which places still hold it, and copying it to a mirror.
#pragma once

#include <algorithm>

#include "app/run/session.h"
#include "net/fetch/availability.h"

namespace ww::run {

struct PinnedInput {
  fetch::Wanted wanted;                   // a package has no URLs
  std::vector<std::string> repositories;  // for the snapshot of `commit`
  std::string commit;
  std::optional<store::Blob>
      pack;              // the cache's, of a repository that a script clones; no lock has its digest
  bool is_page = false;  // of a redirect or a "not found": worth exporting, but no server need keep it

  bool is_package() const { return wanted.urls.empty() && repositories.empty(); }
};

struct Availability {
  PinnedInput input;
  std::vector<fetch::Holding> holdings;

  // A package's index is taken on trust.
  std::ptrdiff_t holders() const {
    const auto has_it = [](const fetch::Holding& holding) { return holding.has_it; };
    return std::count_if(holdings.begin(), holdings.end(), has_it) + (input.is_package() ? 1 : 0);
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

// Downloads them, and copies them into `folder`. It goes on after a failed download.
void export_mirror(Session& session, const fs::path& folder, ExportTally& tally);

}  // namespace ww::run
