#include "exec/sandbox/engine_client.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/base/log.h"
#include "core/base/text.h"
#include "exec/sandbox/cures.h"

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

}  // namespace ww::sandbox
