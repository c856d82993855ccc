// Helpers for operations that download files which the lock pins.
#pragma once

#include "exec/planner/services.h"
#include "model/lock/lock.h"
#include "net/fetch/fetcher.h"

namespace ww::planner {

// The result whose output holds one fetched file.
engine::Result downloaded_file(const store::Store& store, const std::string& name,
                               const fetch::Fetched& fetched);

// Throws Fault::unreachable, beginning with `what`, if the run is --offline.
void refuse_if_offline(const Services& services, const std::string& what);

// Brings these files into the store through a package manager. It gets them all at once, being slow to start.
using PackageClient = std::function<void(const engine::StepContext&, const std::vector<lock::PinnedFile>&)>;
// Its output holds the files by name. They come from the cache, the user's mirrors, or else the client.
engine::OperationPtr fetch_pinned_operation(const Services& services, std::string kind,
                                            std::vector<lock::PinnedFile> files, PackageClient client);

}  // namespace ww::planner
