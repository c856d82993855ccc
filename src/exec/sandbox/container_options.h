// The options and the start script with which docker and podman give the isolation that bubblewrap gives.
#pragma once

#include "exec/sandbox/engine_client.h"
#include "exec/sandbox/executor.h"

namespace ww::sandbox {

// A folder of ours with the two files below. The engine itself never learns a variable or an argument.
inline const std::string control_folder = "/run/wheelworks";
inline const std::string start_file = "start";
inline const std::string certificates_copy = "certificates.crt";

struct ContainerUser {
  unsigned user = 0;
  unsigned group = 0;

  // The one whose files belong to us. `copied` is for folders that are copied in and out.
  static ContainerUser choose(const EngineTraits& traits, bool copied);
};

// For `create`: all but the name, the labels and the mounts.
std::vector<std::string> container_options(const EngineTraits& traits, const Command& command,
                                           ContainerUser user, bool changes_root);

// The text of the start file. Unless it is interactive, the command is killed once standard input ends.
std::string start_script(const Command& command, ContainerUser user, bool interactive);

// The root, with `user` under the name that every sandbox gives it.
store::Tree root_for(store::Tree root, ContainerUser user, const store::Store& store);

}  // namespace ww::sandbox
