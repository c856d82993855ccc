#include "exec/sandbox/volumes.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstdio>

#include "core/base/error.h"
#include "core/base/text.h"

namespace ww::sandbox {
namespace {

constexpr const char* marker_folder = "/run/wheelworks";

std::vector<std::string> carrier_arguments(const EngineClient& client, const EngineObject& carrier,
                                           const std::string& mount, const std::string& image) {
  std::vector<std::string> arguments{"create",       "--name",         carrier.name(),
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
  const EngineObject carrier(client, "container");
  const std::string mount = bind_option(client.traits(), folder.path(), marker_folder, false);
  return client.attempt(carrier_arguments(client, carrier, mount, image)).succeeded() &&
         contains(
             client.attempt({"cp", fmt::format("{}:{}/marker", carrier.name(), marker_folder), "-"}).output,
             token);
}

Volume::Volume(const EngineClient& client, const std::string& image, fs::path folder,
               const Cancellation& cancel)
    : client_(client), folder_(std::move(folder)), volume_(client, "volume"), carrier_(client, "container") {
  std::vector<std::string> creation{"volume", "create"};
  append(creation, client.labels());
  creation.push_back(volume_.name());
  client.call(creation);
  client.call(carrier_arguments(client, carrier_, mount_option(place_in_carrier(), true), image));
  // Into the root, because docker refuses a symlink that leads out of the folder that it copies into.
  client.call({"cp", folder_, carrier_.name() + ":/"}, cancel);
}

std::string Volume::place_in_carrier() const {
  return "/" / folder_.filename();
}

std::string Volume::mount_option(const std::string& target, bool writable) const {
  return fmt::format("--volume={}:{}:{},nocopy", volume_.name(), target, writable ? "rw" : "ro");
}

void Volume::copy_back(const store::Store& store, const Cancellation& cancel) const {
  const TempFolder scratch = store.temp_folder();
  client_.call({"cp", fmt::format("{}:{}/.", carrier_.name(), place_in_carrier()), scratch / "new"}, cancel);
  // In one move, since another step may be about to copy a lasting cache.
  if (::renameat2(AT_FDCWD, (scratch / "new").c_str(), AT_FDCWD, folder_.c_str(), RENAME_EXCHANGE) != 0) {
    throw_errno("replace", folder_.native());
  }
}

}  // namespace ww::sandbox
