// A step of maturin-action, as the run of cibuildwheel that would make the same wheels.
#pragma once

#include "app/cibuildwheel/job.h"
#include "app/cibuildwheel/metadata.h"
#include "app/cibuildwheel/workflows/build_call.h"

namespace ww::cibuildwheel {

bool builds_for_linux(const BuildCall& call);
// A build that is not is mostly for tests.
bool is_optimised(const BuildCall& call, const Metadata& metadata);

// The Cargo.toml that it builds, from its own folder.
fs::path manifest_of(const BuildCall& call);

// Sets the builds and the variables of `job`. `project` is the project's folder, from that of the call, and
// `manifests` is the text of its pyproject.toml and Cargo.toml.
void read_maturin_action(const BuildCall& call, const Metadata& metadata, const fs::path& project,
                         const std::string& manifests, Job& job);

}  // namespace ww::cibuildwheel
