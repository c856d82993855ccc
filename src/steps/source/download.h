// The operations that download a source, unpack it, leave files out and patch it.
#pragma once

#include "core/engine/operation.h"
#include "exec/planner/pinned_files.h"
#include "exec/planner/services.h"
#include "model/lock/lock.h"
#include "model/recipe/recipe.h"
#include "net/fetch/fetcher.h"

namespace ww::source {

// Its output holds the one file, under the name `wanted.file`. `wanted` must have a digest.
std::shared_ptr<const engine::Operation> download_operation(const planner::Services& services,
                                                            fetch::Wanted wanted);

// The query that downloads the file and answers with its download_entry().
std::shared_ptr<const engine::Operation> pin_download_operation(const planner::Services& services,
                                                                fetch::Wanted wanted);
lock::Entry download_entry(const std::string& file, const Digest& digest);

// Its output is its one input, without the paths that match (see source/patterns.h).
std::shared_ptr<const engine::Operation> exclude_operation(const std::vector<std::string>& patterns);
std::shared_ptr<const engine::Operation> select_operation(const std::vector<std::string>& patterns);

// The input of unpack_operation(): a tree with one file.
inline const std::string archive_input = "archive";

// Its output is the archive's contents without a sole top folder, or the file itself if it is no archive.
std::shared_ptr<const engine::Operation> unpack_operation(const planner::Services& services);
// What that operation does, for others that take the same input.
store::Tree unpack_input(const planner::Services& services, const engine::StepContext& context);
engine::Result unpacked_source(const store::Tree& tree, const store::Store& store);

std::shared_ptr<const engine::Operation> patch_operation(const std::vector<recipe::Patch>& patches);

}  // namespace ww::source
