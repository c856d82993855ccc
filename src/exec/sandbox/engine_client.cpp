#include "exec/sandbox/engine_client.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cstdio>

#include "core/base/error.h"
#include "core/base/log.h"
#include "core/base/text.h"
#include "exec/sandbox/launch.h"

namespace ww::sandbox {
namespace {

using Json = nlohmann::json;

constexpr const char* cache_label = "wheelworks.cache";
constexpr const char* run_label = "wheelworks.run";

// Not the cache's path: two agents in containers of their own may have the same one, and share a daemon.
std::string identity_of(const store::Store& store) {
  const FileLock turn = store.lock(Digest::of("engine identity"), Cancellation::never());
  const fs::path file = store.area("engines") / "identity";
  if (!fs::exists(file)) write_file_atomically(file, unique_name());
  fs::last_write_time(file, fs::file_time_type::clock::now());
  return read_file(file);
}

Digest life_lock(const std::string& run_id) {
  return Digest::of("engine run " + run_id);
}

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

EngineTraits EngineTraits::parse(const std::string& info) {
  const Json answer = Json::parse(info, nullptr, false);
  if (!answer.is_object()) return {};
  if (answer.contains("host")) {
    const Json security = answer["host"].value("security", Json::object());
    return {.podman = true,
            .rootless = security.value("rootless", false),
            .selinux = security.value("selinuxEnabled", false)};
  }
  const std::string options = answer.value("SecurityOptions", Json::array()).dump();
  return {.rootless = contains(options, "name=rootless"), .selinux = contains(options, "name=selinux")};
}

EngineClient::EngineClient(fs::path program, const store::Store& store)
    : program_(std::move(program)),
      store_(store),
      cache_id_(identity_of(store)),
      alive_(store.lock(life_lock(run_id_), Cancellation::never())) {
  const CapturedProcess info =
      capture_process({.argv = {program_, "info", "--format", "{{json .}}"}, .timeout = Seconds(30)});
  if (!info.succeeded()) throw start_failure(name(), info.error_output);
  // Some releases of docker exit with 0 when they reach no daemon.
  if (const Json answer = Json::parse(info.output, nullptr, false); answer.contains("ServerErrors")) {
    throw start_failure(name(), join(answer["ServerErrors"].get<std::vector<std::string>>(), "\n"));
  }
  traits_ = EngineTraits::parse(info.output);
  remove_leftovers("container");
  remove_leftovers("volume");
}

std::vector<std::string> EngineClient::labels() const {
  return {fmt::format("--label={}={}", cache_label, cache_id_),
          fmt::format("--label={}={}", run_label, run_id_)};
}

CapturedProcess EngineClient::attempt(std::vector<std::string> arguments, const Cancellation& cancel) const {
  arguments.insert(arguments.begin(), program_);
  return capture_process({.argv = std::move(arguments), .cancel = &cancel});
}

std::string EngineClient::call(std::vector<std::string> arguments, const Cancellation& cancel) const {
  const CapturedProcess process = attempt(std::move(arguments), cancel);
  if (!process.succeeded()) throw start_failure(name(), process.error_output);
  return process.output;
}

void EngineClient::remove_leftovers(const std::string& kind) const {
  std::vector<std::string> listing{kind, "ls", "--quiet",
                                   fmt::format("--filter=label={}={}", cache_label, cache_id_)};
  if (kind == "container") listing.emplace_back("--all");
  const std::string owner =
      fmt::format("{{{{index {}.Labels \"{}\"}}}}", kind == "container" ? ".Config" : "", run_label);
  for (const std::string& id : split_lines(call(listing))) {
    const CapturedProcess run = attempt({kind, "inspect", "--format", owner, id});
    if (run.succeeded() && store_.try_lock(life_lock(std::string(trim(run.output))))) {
      attempt({kind, "rm", "--force", id});
    }
  }
}

EngineObject::~EngineObject() {
  // If this fails, the object's labels let the next run remove it.
  try_or_log([&] { client_.attempt({kind_, "rm", "--force", name_}); });
}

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
