// The command line of docker or podman, which gets the host's environment as no step does, and the containers
// and volumes that it makes.
#pragma once

#include "core/base/process.h"
#include "core/store/store.h"

namespace ww::sandbox {

struct EngineTraits {
  bool podman = false;  // a program named docker may be it
  bool rootless = false;
  bool selinux = false;

  // From what `info --format '{{json .}}'` prints.
  static EngineTraits parse(const std::string& info);
};

class EngineClient {
 public:
  // Asks the engine what it is, and removes what killed runs on this cache left in it.
  // Throws Fault::unreachable if it does not answer.
  EngineClient(fs::path program, const store::Store& store);

  std::string name() const { return program_.filename(); }
  const fs::path& program() const { return program_; }
  const EngineTraits& traits() const { return traits_; }
  // For `create`: they mark a container or volume as this run's.
  std::vector<std::string> labels() const;

  CapturedProcess attempt(std::vector<std::string> arguments,
                          const Cancellation& cancel = Cancellation::never()) const;
  // Returns its output. Throws Fault::unreachable if it fails.
  std::string call(std::vector<std::string> arguments,
                   const Cancellation& cancel = Cancellation::never()) const;

 private:
  void remove_leftovers(const std::string& kind) const;

  fs::path program_;
  const store::Store& store_;
  EngineTraits traits_;
  std::string cache_id_;
  std::string run_id_ = unique_name();
  FileLock alive_;
};

// A container or volume of ours, which is removed however its owner leaves.
class EngineObject {
 public:
  // `kind` is "container" or "volume". The caller creates it, under name().
  EngineObject(const EngineClient& client, std::string kind) : client_(client), kind_(std::move(kind)) {}
  EngineObject(const EngineObject&) = delete;
  EngineObject& operator=(const EngineObject&) = delete;
  ~EngineObject();

  const std::string& name() const { return name_; }

 private:
  const EngineClient& client_;
  std::string kind_;
  std::string name_ = "wheelworks-" + unique_name();
};

// Getting folders into a container and back when its daemon cannot see our files, as when we run in a
// container ourselves.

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
