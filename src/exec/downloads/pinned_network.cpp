#include "exec/downloads/pinned_network.h"

#include <fmt/core.h>
#include <zlib.h>

#include "core/base/lists.h"
#include "core/base/text.h"
#include "exec/downloads/package_managers.h"
#include "exec/proxy/sandbox_setup.h"
#include "exec/proxy/server.h"

namespace ww::downloads {
namespace {

// git compresses a request of more than a kilobyte. A damaged or huge one becomes an empty one.
std::string plain_body(const proxy::IncomingRequest& request) {
  if (!request.headers.contains("content-encoding")) return request.body;
  std::string packed = request.body;
  std::string plain(std::size_t{8} << 20, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = reinterpret_cast<Bytef*>(plain.data()),
                  .avail_out = static_cast<uInt>(plain.size())};
  const bool is_whole =
      inflateInit2(&stream, 32 + MAX_WBITS) == Z_OK && ::inflate(&stream, Z_FINISH) == Z_STREAM_END;
  ::inflateEnd(&stream);
  return plain.substr(0, is_whole ? stream.total_out : 0);
}

}  // namespace

std::optional<proxy::Reply> PinnedNetwork::answer_git(const proxy::IncomingRequest& request,
                                                      const Cancellation& cancel) {
  const std::string& whole = request.url.without_login;
  if (whole.ends_with("/info/refs?service=git-receive-pack")) {
    return recording_.refuse(
        403, "only reading requests pass, not a push to " + recording_.identity_of(http::redact(whole)));
  }
  const std::string ending = request.is_post ? "/git-upload-pack" : "/info/refs?service=git-upload-pack";
  const std::string url = whole.substr(0, whole.size() - std::min(whole.size(), ending.size()));
  if (!whole.ends_with(ending) || contains(url, "?")) return std::nullopt;

  const std::optional<std::string> body = request.is_post ? std::optional(plain_body(request)) : std::nullopt;
  const std::scoped_lock guard(git_mutex_);
  PinnedRepository& repository = repositories_.try_emplace(url, recording_, url, cancel).first->second;
  return repository.answer(body, contains(value_or(request.headers, "git-protocol"), "version=2"),
                           value_or(request.headers, "authorization"), cancel);
}

void PinnedNetwork::conclude() {
  packages_.pin_idle_requests();
  for (auto& [url, repository] : repositories_) repository.conclude();
}

proxy::Reply PinnedNetwork::answer(const proxy::IncomingRequest& request, const Cancellation& cancel) {
  try {
    if (recording_.pins().only_packages) {
      const std::optional<proxy::Reply> reply =
          request.is_post ? std::nullopt : packages_.answer(request, cancel);
      return reply ? *reply : recording_.refuse(403, "this step reaches only the package index");
    }
    if (std::optional<proxy::Reply> reply = answer_git(request, cancel)) return *reply;
    if (request.is_post) {
      return recording_.refuse(
          405, "only reading requests pass, not POST " + recording_.identity_of(request.url.without_login));
    }
    if (std::optional<proxy::Reply> reply = packages_.answer(request, cancel)) return *reply;
    return files_.answer(request, cancel);
  } catch (const InterimAnswer& interim) {
    return interim.reply;
  } catch (const DownloadFault& fault) {
    return proxy::Reply::failed(fault.status, "no place gave this; the step's log says why");
  } catch (const std::exception&) {
    const Error error = current_error();
    if (error.fault() == Fault::cancelled) throw;
    recording_.fail(error);
    // The reasons may name the user's mirrors and paths, which are none of the step's business.
    return proxy::Reply::failed(403, "refused; the step's failure says why");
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
      if (contains_any(piece,
                       {"No matching distribution found", "ResolutionImpossible", "No solution found"}))
        found_no_solution_ = true;
      next(piece);
    };
  }
  ProcessResult process;
  {
    const proxy::Server server(folder, std::bind_front(&PinnedNetwork::answer, this),
                               [this](const std::string& reason) { recording_.note_refusal(reason); });
    process = start(command, control, folder);
  }
  control.cancel->check();
  files_.check_incomplete_redirects();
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

namespace {

using Attempt = std::function<engine::Result(sandbox::Executor&)>;

// The package managers' indexes of which a step's pins are stale.
struct StaleIndexes {
  std::set<std::string> urls;
};

// Whether the attempt may have gone wrong for a package that its repository has dropped or added.
bool may_be_stale(const PinnedNetwork& network, const engine::Result& result) {
  return result.failure ? !result.failure->timed_out : network.files().missed_package();
}

std::variant<engine::Result, StaleIndexes> run_attempts(const World& world, const StepPins& pins,
                                                        const engine::StepContext& context,
                                                        const Environment& secrets,
                                                        sandbox::Executor& executor, const Attempt& attempt) {
  for (std::set<std::string> reopened;;) {
    Recording recording(world, pins, context, secrets);
    PinnedNetwork network(executor, recording, reopened);
    const auto stale_indexes = [&] {
      const bool may_renew = pins.of_recipe->may_renew_indexes() && world.may_ask();
      return StaleIndexes{may_renew ? network.files().replaced_indexes(context.cancel)
                                    : std::set<std::string>{}};
    };
    engine::Result result;
    try {
      result = attempt(network);
    } catch (const Error& error) {
      if (error.fault() != Fault::unreachable) throw;
      if (StaleIndexes stale = stale_indexes(); !stale.urls.empty()) return stale;
      throw;
    }
    if (may_be_stale(network, result)) {
      if (StaleIndexes stale = stale_indexes(); !stale.urls.empty()) return stale;
    }
    std::set<std::string> outgrown = network.outgrown_projects(result);
    if (outgrown.empty()) {
      // A run that may ask the index could have got further.
      if (network.found_no_solution() && !world.may_ask()) result.reusable = false;
      network.conclude();
      recording.conclude(result);
      return result;
    }
    recording.note(
        fmt::format("the pins of {} no longer fit", list_some({outgrown.begin(), outgrown.end()})));
    recording.admit_new({.kind = lock::Kind::index,
                         .subject = *outgrown.begin(),
                         .detail = "in a version that the script accepts"});
    reopened.merge(outgrown);
  }
}

}  // namespace

engine::Result run_with_pins(const World& world, const StepPins& pins, const engine::StepContext& context,
                             const Environment& secrets, sandbox::Executor& executor,
                             const Attempt& attempt) {
  const auto first = run_attempts(world, pins, context, secrets, executor, attempt);
  const auto* stale = std::get_if<StaleIndexes>(&first);
  if (stale == nullptr) return std::get<engine::Result>(first);

  context.note_after_output("a package manager's index has been replaced; pinning its packages afresh");
  // The second try works on a copy, so that the old pins stay unless the step does well with the new ones.
  StepPins afresh = pins;
  afresh.offered = without_repositories(pins.offered, stale->urls);
  afresh.of_recipe =
      std::make_shared<lock::DownloadPins>(without_repositories(pins.of_recipe->all(), stale->urls));
  auto result = std::get<engine::Result>(run_attempts(world, afresh, context, secrets, executor, attempt));
  if (result.failure) return result;
  lock::Lock renewed = afresh.offered;
  for (const auto& [key, entry] : afresh.of_recipe->all().entries) {
    if (result.found.contains(key.name())) renewed.entries[key] = entry;
  }
  pins.of_recipe->renew_step(context.info.name, renewed);
  result.unused.clear();
  for (const auto& [key, entry] : pins.offered.entries) {
    if (!renewed.entries.contains(key)) result.unused.push_back(key.name());
  }
  return result;
}

}  // namespace ww::downloads
