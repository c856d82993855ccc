// Makes the programs in a sandbox use the proxy and trust its authority, with no word from their scripts.
#pragma once

#include "core/store/store.h"
#include "exec/sandbox/executor.h"

namespace ww::proxy {

// Where pip and uv are told to look. The name can never be a real host's.
inline const std::string package_index = "https://index.wheelworks.invalid/";

// Writes the settings files into `folder`, which is also the Server's, and has `command` use them. Variables
// that the recipe chose stay as they are.
void route_through_proxy(sandbox::Command& command, const fs::path& folder);

// In place of route_through_proxy(): only pip and uv are told of the Server, as their index. An engine that
// cannot share its socket leaves the command without one.
void offer_package_index(sandbox::Command& command, const fs::path& folder);

// Some programs read no variable, only their system's bundle of certificates. This mounts ours over the
// root's, for Executor::run().
void replace_system_bundles(sandbox::Command& command, const fs::path& folder, const store::Tree& root);

// For Executor::change_root(), where a package manager may replace those bundles: adds to them before the
// script, and takes that out of the new root again.
void extend_system_bundles(sandbox::Command& command, const store::Tree& root);
void restore_system_bundles(store::Tree& changed_root, const store::Store& store);

}  // namespace ww::proxy
