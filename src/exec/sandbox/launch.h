// The executors, and the parts of starting and ending a command in a sandbox that they share.
#pragma once

#include <memory>

#include "core/base/error.h"
#include "core/store/store.h"
#include "exec/sandbox/executor.h"

namespace ww::sandbox {

// The executor that needs no daemon and no root: bubblewrap.
std::unique_ptr<Executor> make_bubblewrap(fs::path program, std::vector<std::string> options,
                                          const store::Store& store);
// The executor for docker and podman, driven through their command lines.
// Throws Fault::unreachable if the engine does not answer.
std::unique_ptr<Executor> make_container_engine(const fs::path& program, std::vector<std::string> options,
                                                const store::Store& store);

// The command's variables and secrets, and those that name its certificates, which the sandbox has at
// `certificates`.
Environment full_environment(const Command& command, const std::string& certificates);

// Process 1 can report a signal only as a shell does, by exiting with 128 + its number.
void decode_signal(ProcessResult& result);

// A process that heeds `control`. `head` gets the start of its output: when a sandbox does not start, that
// says why.
ProcessSpec controlled_process(std::vector<std::string> argv, const RunControl& control, std::string& head);

// Explains why an engine did not start a sandbox, and says what to do about it.

// `complaint` is what the engine printed. The kernel's settings are read below `system`.
std::string cure_for(const std::string& engine, std::string_view complaint, const fs::path& system = "/");

// Of Fault::unreachable, like a dead mirror, but with a topic that tells the two apart.
Error no_sandbox(std::string message, std::string hint = {});
// The same, with the cure as its hint.
Error start_failure(const std::string& engine, std::string_view complaint);

}  // namespace ww::sandbox
