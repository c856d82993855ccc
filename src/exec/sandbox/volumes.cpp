#include "exec/sandbox/volumes.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstdio>

#include "core/base/error.h"
#include "core/base/text.h"
#include "exec/sandbox/launch.h"

namespace ww::sandbox {
namespace {

constexpr const char* doorway = "/run/wheelworks";

std::vector<std::string> door_arguments(const EngineClient& client, const EngineObject& door,
                                        const std::string& mount, const std::string& image) {
  std::vector<std::string> arguments{"create",       "--name",         door.name(),
                                     "--pull=never", "--network=none", mount};
  append(arguments, client.labels());
  append(arguments, {image, "/bin/sh"});
  return arguments;
}

// The value of --mount is a line of CSV.
std::string csv_field(const std::string& text) {
  return text.find_first_of(",\"") == std::string::npos ? text : '"' + replace_all(text, "\"", "\"\"") + '"';
}

}  // namespace

std::string bind_option(const EngineTraits& traits, const fs::path& source, const std::string& target,
                        bool writable) {
  // Only --volume can relabel. The label is a shared one, since containers share the cache's checkouts.
  if (traits.selinux)
    return fmt::format("--volume={}:{}:{},z", source.native(), target, writable ? "rw" : "ro");
  return fmt::format("--mount=type=bind,{},{}{}", csv_field("source=" + source.native()),
                     csv_field("target=" + target), writable ? "" : ",readonly");
}

bool daemon_sees_cache(const EngineClient& client, const store::Store& store, const std::string& image) {
  const TempFolder folder = store.temp_folder();
  const std::string token = unique_name();
  write_file(folder / "marker", token);
  const EngineObject door(client, "container");
  const std::string mount = bind_option(client.traits(), folder.path(), doorway, false);
  return client.attempt(door_arguments(client, door, mount, image)).succeeded() &&
         contains(client.attempt({"cp", fmt::format("{}:{}/marker", door.name(), doorway), "-"}).output,
                  token);
}

Volume::Volume(const EngineClient& client, const std::string& image, fs::path folder,
               const Cancellation& cancel)
    : client_(client), folder_(std::move(folder)), volume_(client, "volume"), door_(client, "container") {
  std::vector<std::string> creation{"volume", "create"};
  append(creation, client.labels());
  creation.push_back(volume_.name());
  client.call(creation);
  client.call(door_arguments(client, door_, mount_option(place_in_door(), true), image));
  // Into the root, because docker refuses a symlink that leads out of the folder that it copies into.
  client.call({"cp", folder_, door_.name() + ":/"}, cancel);
}

std::string Volume::place_in_door() const {
  return "/" / folder_.filename();
}

std::string Volume::mount_option(const std::string& target, bool writable) const {
  return fmt::format("--volume={}:{}:{},nocopy", volume_.name(), target, writable ? "rw" : "ro");
}

void Volume::copy_back(const store::Store& store, const Cancellation& cancel) const {
  const TempFolder scratch = store.temp_folder();
  client_.call({"cp", fmt::format("{}:{}/.", door_.name(), place_in_door()), scratch / "new"}, cancel);
  // In one move, since another step may be about to copy a lasting cache.
  if (::renameat2(AT_FDCWD, (scratch / "new").c_str(), AT_FDCWD, folder_.c_str(), RENAME_EXCHANGE) != 0) {
    throw_errno("replace", folder_.native());
  }
}

}  // namespace ww::sandbox
