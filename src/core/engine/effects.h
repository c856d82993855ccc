// Effects are what an operation does besides turning its inputs into its output. How a step may be reused,
// shared and shown follows from this alone, in append() of step.h, so that no planner has a flag to remember.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ww::engine {

enum class Network : std::uint8_t {
  none,
  pinned,   // it downloads only what its settings name by digest
  proxied,  // its script downloads through the fetcher, and what it got joins its settings
  host,     // it may reach anything
};

struct Effects {
  Network network = Network::none;
  bool asks_world = false;   // its answer may be another tomorrow, so a lock keeps it and no cache does
  bool reads_host = false;   // it looks at the user's files, quickly, and changes none
  bool writes_host = false;  // it delivers or publishes
  bool runs_script = false;  // of the user's or a project's, in a sandbox that `wheelworks shell` can open
  bool lasting_caches = false;
  bool engine_options = false;       // the user has changed its sandbox with --engine-option
  std::vector<std::string> secrets;  // names of host variables
};

inline const Effects downloads{.network = Network::pinned};
inline const Effects asks_world{.asks_world = true};
inline const Effects reads_host{.reads_host = true};
inline const Effects writes_host{.writes_host = true};

}  // namespace ww::engine
