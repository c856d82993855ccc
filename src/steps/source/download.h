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
engine::OperationPtr download_operation(const planner::Services& services, const fetch::Wanted& wanted);

// The query that downloads the file and answers with its download_entry().
engine::OperationPtr pin_download_operation(const planner::Services& services, const fetch::Wanted& wanted);
lock::Entry download_entry(const std::string& file, const Digest& digest);

enum class Matches : std::uint8_t { stay, go };
// Its output is its one input, with only the paths that match or without them (see source/patterns.h).
engine::OperationPtr filter_operation(const std::vector<std::string>& patterns, Matches matches);

// The input of unpack_operation(): a tree with one file.
inline const std::string archive_input = "archive";

// Its output is the archive's contents without a sole top folder, or the file itself if it is no archive.
engine::OperationPtr unpack_operation(const planner::Services& services);
// What that operation does, for others that take the same input.
store::Tree unpack_input(const planner::Services& services, const engine::StepContext& context);
engine::Result unpacked_source(const store::Tree& tree, const store::Store& store);

engine::OperationPtr patch_operation(const std::vector<recipe::Patch>& patches);

}  // namespace ww::source
