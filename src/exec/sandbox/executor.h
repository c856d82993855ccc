// Running one command in isolation. An executor sees only the Command, and knows nothing of steps or keys.
#pragma once

#include <set>

#include "core/base/process.h"
#include "core/store/tree.h"

namespace ww::sandbox {

struct Mount {
  fs::path source;     // on the host, inside the cache
  std::string target;  // absolute; a folder that the root has, or that an earlier writable mount has
  bool writable = false;
  bool holds_socket = false;  // so a copy of it will not do
  bool is_optional = false;   // it only saves time, so it is left out where it would have to be copied
};

// A command runs with umask 022, a fixed user, host name and limits, /proc and a minimal /dev. It sees no
// file, variable, process or (without `network`) address of the host, and none of its processes outlives it.
struct Command {
  fs::path root;              // a checkout, mounted read-only as "/"
  Digest root_digest;         // names the root, for engines that import it once
  std::string architecture;   // of some of its programs; the others are the host's
  std::vector<Mount> mounts;  // in order; /tmp is among them
  std::vector<std::string> argv;
  std::string cwd;
  Environment env;
  Environment secrets;  // more variables, which must show on no command line
  bool network = false;
  std::string certificates;                // more authorities to trust, as PEM: see certificates.h
  std::set<std::string> chosen_variables;  // those of `env` that the recipe set, which stay as they are
};

// A command without `network` leaves this file if it tried to look up a host, however quietly it took the
// failure: the kernel counts each packet that went to the absent name server.
inline const std::string lookup_mark = "/tmp/.looked-up";

struct RunControl {
  ByteSink output;  // standard output and error, together
  const Cancellation* cancel = &Cancellation::never();
  std::optional<Seconds> timeout;
  std::optional<Seconds> idle_timeout;
  bool interactive = false;  // it gets our standard streams in place of `output`
};

struct ChangedRoot {
  ProcessResult process;
  store::Tree root;  // if it succeeded
};

class Executor {
 public:
  virtual ~Executor() = default;
  virtual std::string name() const = 0;
  // Safe from several threads. A command that fails is a result; a sandbox that does not start throws
  // Fault::unreachable. Afterwards all that it wrote belongs to our user.
  virtual ProcessResult run(const Command& command, const RunControl& control) = 0;
  // Like run(), but as the root user, in a private and writable copy of the root.
  virtual ChangedRoot change_root(const Command& command, const RunControl& control) = 0;
};

}  // namespace ww::sandbox
