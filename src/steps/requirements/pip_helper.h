// Runs the programs of helpers/ that use pip on the host.
#pragma once

#include "core/base/process.h"
#include "core/engine/operation.h"
#include "exec/downloads/world.h"

namespace ww::requirements {

// The input of each operation that runs one: a Python with pip that runs on the host.
inline const std::string host_python_input = downloads::pip_input;

// The program gets `work` as its first argument, and `variables` over the host's. Returns the rows of the
// listing that it leaves there, and throws the failure that it describes.
std::vector<std::vector<std::string>> run_pip_helper(const std::string& name,
                                                     const engine::StepContext& context,
                                                     const TempFolder& work,
                                                     const std::vector<std::string>& arguments,
                                                     Environment variables = {});

}  // namespace ww::requirements
