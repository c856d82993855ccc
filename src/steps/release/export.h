// Copies a step's result into the output folder, in place of that step's earlier export.
//
// <out>/.wheelworks-exports/ has a ledger for each export: a tree of the files that it wrote.
#pragma once

#include "core/engine/operation.h"
#include "steps/release/deliver.h"

namespace ww::release {

// Afterwards `subfolder` holds its input, and whatever else there is not ours. If such a file is in the way,
// it throws Fault::input and changes nothing. However it ends, files of two runs are never left together.
engine::OperationPtr export_operation(const Destination& destination, const fs::path& subfolder);

// Their paths are relative to the output folder.
std::vector<store::Tree> read_ledgers(const fs::path& out_dir);

}  // namespace ww::release
