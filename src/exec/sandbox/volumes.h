// Getting folders into a container and back when its daemon cannot see our files, as when we run in a
// container ourselves.
#pragma once

#include "exec/sandbox/engine_client.h"

namespace ww::sandbox {

// Whether the daemon sees a file that we write in the cache. `image` is any that it has.
bool daemon_sees_cache(const EngineClient& client, const store::Store& store, const std::string& image);

// The option of `create` that mounts one of our folders.
std::string bind_option(const EngineTraits& traits, const fs::path& source, const std::string& target,
                        bool writable);

// A volume that starts as a copy of a folder.
class Volume {
 public:
  Volume(const EngineClient& client, const std::string& image, fs::path folder, const Cancellation& cancel);

  std::string mount_option(const std::string& target, bool writable) const;
  // Makes the folder a copy of the volume.
  void copy_back(const store::Store& store, const Cancellation& cancel) const;

 private:
  std::string place_in_carrier() const;

  const EngineClient& client_;
  fs::path folder_;
  EngineObject volume_;
  EngineObject carrier_;  // a container that never runs: `cp` cannot name a volume
};

}  // namespace ww::sandbox
