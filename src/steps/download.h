// The operations that download pinned files and unpack them.
#pragma once

#include "engine/operation.h"
#include "fetch/fetcher.h"
#include "recipe/lock.h"
#include "steps/services.h"

namespace ww::steps {

// Passes a download's progress and failed locations on as the step's events and log. It refers to `context`.
fetch::Observer observe_download(const engine::StepContext& context);

// Its output holds the one file, under the name `wanted.file`. `wanted` must have a digest.
std::shared_ptr<const engine::Operation> download_operation(const Services& services, fetch::Wanted wanted);

// The query that downloads the file and answers with its download_entry().
std::shared_ptr<const engine::Operation> pin_download_operation(const Services& services,
                                                                fetch::Wanted wanted);
recipe::LockEntry download_entry(const std::string& file, const Digest& digest);
// The result whose output holds one fetched file.
engine::Result downloaded_file(const store::Store& store, const std::string& name,
                               const fetch::Fetched& fetched);

// Throws Fault::unreachable, beginning with `what`, if the run is --offline.
void refuse_if_offline(const Services& services, const std::string& what);

// Brings these files into the store through a package manager. It gets them all at once, being slow to start.
using PackageClient = std::function<void(const engine::StepContext&, const std::vector<recipe::PinnedFile>&)>;
// Its output holds the files by name. They come from the cache, the user's mirrors, or else the client.
std::shared_ptr<const engine::Operation> fetch_pinned_operation(const Services& services, std::string kind,
                                                                std::vector<recipe::PinnedFile> files,
                                                                PackageClient client);

// Its output holds the files of all its inputs.
std::shared_ptr<const engine::Operation> gather_files_operation();

// The input of unpack_operation(): a tree with one file.
inline const std::string archive_input = "archive";

// Its output is the archive's contents without a sole top folder, or the file itself if it is no archive.
std::shared_ptr<const engine::Operation> unpack_operation(const Services& services);
// What that operation does, for others that take the same input.
store::Tree unpack_input(const Services& services, const engine::StepContext& context);
engine::Result unpacked_source(const store::Tree& tree, const store::Store& store);

}  // namespace ww::steps
