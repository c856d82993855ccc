// Gathers the certificate authorities that a command trusts, and tells the programs in it of them.
#pragma once

#include "core/store/store.h"
#include "exec/sandbox/executor.h"

namespace ww::sandbox {

// As PEM: the host's bundle, and `ca_file` unless that is empty.
std::string host_authorities(const fs::path& ca_file);
// For pip and micromamba on the host, which reach public indexes too: those, and the system's in any case.
std::string index_authorities(const fs::path& ca_file);

// Completes Command::certificates for each command that has any, or has the network. It adds
// host_authorities() and the bundles that the image's own variables name, and drops those variables.
std::unique_ptr<Executor> with_certificates(std::unique_ptr<Executor> executor, fs::path ca_file,
                                            const store::Store& store);

// Sets to `path` each variable by which some client finds its bundle, unless `env` has it.
void name_certificates(Environment& env, const std::string& path);

}  // namespace ww::sandbox
