#include "pinning/pinned_network.h"

#include <fmt/core.h>

#include "base/text.h"
#include "pinning/files.h"
#include "proxy/sandbox_setup.h"
#include "proxy/server.h"

namespace ww::pinning {

proxy::Reply PinnedNetwork::answer(const proxy::Request& request, const Cancellation& cancel) {
  try {
    if (recording_.pins().only_packages) {
      const std::optional<proxy::Reply> reply =
          request.is_post ? std::nullopt : packages_.answer(request, cancel);
      return reply.value_or(
          proxy::Reply::text(403, "wheelworks: this step reaches only the package index\n"));
    }
    if (std::optional<proxy::Reply> reply = repositories_.answer(request, cancel)) return *reply;
    if (request.is_post) {
      recording_.note("only reading requests pass, not POST " +
                      recording_.identity_of(request.url.without_login));
      return proxy::Reply::text(405, "wheelworks: only reading requests pass\n");
    }
    if (std::optional<proxy::Reply> reply = packages_.answer(request, cancel)) return *reply;
    return answer_for_file(recording_, request, cancel);
  } catch (const std::exception&) {
    const Error error = current_error();
    if (error.fault() == Fault::cancelled) throw;
    recording_.fail(error);
    // The reasons may name the user's mirrors and paths, which are none of the step's business.
    return proxy::Reply::text(403, "wheelworks: refused; the step's failure says why\n");
  }
}

ProcessResult PinnedNetwork::with_proxy(sandbox::Command command, sandbox::RunControl control,
                                        const Start& start) {
  const TempFolder scratch = recording_.world().fetcher.store().temp_folder();
  const fs::path folder = make_folders(scratch / "proxy");
  if (recording_.pins().only_packages) {
    proxy::offer_package_index(command, folder);
  } else {
    proxy::route_through_proxy(command, folder);
  }
  if (control.output) {
    control.output = [this, next = control.output](std::string_view piece) {
      for (const char* words :
           {"No matching distribution found", "ResolutionImpossible", "No solution found"})
        found_no_solution_ = found_no_solution_ || contains(piece, words);
      next(piece);
    };
  }
  ProcessResult process;
  {
    const proxy::Server server(folder, std::bind_front(&PinnedNetwork::answer, this),
                               [this](const std::string& reason) { recording_.note(reason); });
    process = start(command, control, folder);
  }
  control.cancel->check();
  recording_.throw_if_failed();
  return process;
}

ProcessResult PinnedNetwork::run(const sandbox::Command& command, const sandbox::RunControl& control) {
  const store::Store& store = recording_.world().fetcher.store();
  return with_proxy(command, control,
                    [&](sandbox::Command& routed, const auto& heeded, const fs::path& folder) {
                      if (!recording_.pins().only_packages)
                        proxy::replace_system_bundles(routed, folder, store.read_tree(command.root_digest));
                      return next_.run(routed, heeded);
                    });
}

sandbox::ChangedRoot PinnedNetwork::change_root(const sandbox::Command& command,
                                                const sandbox::RunControl& control) {
  const store::Store& store = recording_.world().fetcher.store();
  sandbox::ChangedRoot changed;
  with_proxy(command, control, [&](sandbox::Command& routed, const auto& heeded, const fs::path& /*folder*/) {
    if (!recording_.pins().only_packages)
      proxy::extend_system_bundles(routed, store.read_tree(command.root_digest));
    changed = next_.change_root(routed, heeded);
    return changed.process;
  });
  proxy::restore_system_bundles(changed.root, store);
  return changed;
}

std::set<std::string> PinnedNetwork::outgrown_projects(const engine::Result& result) const {
  std::set<std::string> untaken = packages_.untaken();
  if (!untaken.empty() && (!recording_.pins().has_own_copies || found_no_solution_)) return untaken;
  // Pins that were all taken may yet clash with something new. Only the installer's words hint at that.
  const bool may_try = result.failure || recording_.world().may_ask();
  return found_no_solution_ && may_try ? packages_.shown_from_pins() : std::set<std::string>{};
}

engine::Result run_with_pins(const World& world, const StepPins& pins, const engine::StepContext& context,
                             const Environment& secrets, sandbox::Executor& executor,
                             const std::function<engine::Result(sandbox::Executor&)>& attempt) {
  for (std::set<std::string> reopened;;) {
    Recording recording(world, pins, context, secrets);
    PinnedNetwork network(executor, recording, reopened);
    engine::Result result = attempt(network);
    std::set<std::string> outgrown = network.outgrown_projects(result);
    if (outgrown.empty()) {
      // A run that may ask the index could have got further.
      if (network.found_no_solution() && !world.may_ask()) result.reusable = false;
      network.pin_idle_requests();
      recording.conclude(result);
      return result;
    }
    recording.note(
        fmt::format("the pins of {} no longer fit", list_some({outgrown.begin(), outgrown.end()})));
    recording.admit_new({.kind = lock::DownloadName::Kind::listing,
                         .subject = *outgrown.begin() + " in a version that the script accepts"});
    reopened.merge(outgrown);
  }
}

}  // namespace ww::pinning
