// The executor for docker and podman, driven through their command lines.
#pragma once

#include "core/store/store.h"
#include "exec/sandbox/executor.h"

namespace ww::sandbox {

// Throws Fault::unreachable if the engine does not answer.
std::unique_ptr<Executor> make_container_engine(const fs::path& program, std::vector<std::string> options,
                                                const store::Store& store);

}  // namespace ww::sandbox
