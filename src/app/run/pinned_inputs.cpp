#include "app/run/pinned_inputs.h"

#include <ranges>

#include "app/run/source_commits.h"
#include "core/base/lists.h"
#include "core/base/parallel.h"
#include "core/base/stop_scope.h"
#include "exec/downloads/fetch_ahead.h"
#include "exec/downloads/file_request.h"
#include "exec/downloads/pinned_repository.h"
#include "exec/downloads/upstream.h"
#include "net/fetch/availability.h"
#include "net/git/remote.h"
#include "steps/source/git_source.h"
#include "steps/source/remote_source.h"

namespace ww::run {
namespace {

struct Origins {
  std::vector<recipe::Download> downloads;
  std::vector<recipe::GitSource> repositories;
};

Origins origins_of(const recipe::Recipe& recipe) {
  Origins origins;
  for (const recipe::Variant& variant : recipe.variants) {
    for (const recipe::Source* source : sources_of(variant)) {
      if (const auto* download = std::get_if<recipe::Download>(&source->origin))
        origins.downloads.push_back(*download);
      if (const auto* git = std::get_if<recipe::GitSource>(&source->origin))
        origins.repositories.push_back(*git);
    }
    append(origins.downloads, variant.build.files);
  }
  return origins;
}

void add_urls(PinnedInput& input, const lock::Entry& entry, const Origins& origins) {
  for (const recipe::Download& download : origins.downloads) {
    if (source::download_question(download) == entry.asked) append(input.wanted.urls, download.urls);
  }
  for (const recipe::GitSource& git : origins.repositories) {
    const std::vector<std::string> question = source::git_question(git);
    if (entry.asked.size() < question.size() ||
        !std::equal(question.begin(), question.end(), entry.asked.begin()))
      continue;
    append(input.repositories, git.urls);
    input.commit = lock::PinnedCommit::is(entry) ? lock::PinnedCommit::from(entry).id
                                                 : lock::PinnedHistory::from(entry).commit;
  }
}

using Inputs = std::map<std::pair<std::string, Digest>, PinnedInput>;

void add_response(Inputs& found, const lock::Key& key, const lock::PinnedResponse& pinned,
                  const store::Store& store) {
  if (pinned.file) {
    const fetch::Wanted again = downloads::wanted_again(downloads::trail_in_lock(key, pinned), *pinned.file);
    fetch::Wanted& wanted = found[{again.file, pinned.file->sha256}].wanted;
    wanted.file = again.file;
    wanted.digest = again.digest;
    append(wanted.urls, again.urls);
    wanted.headers.insert(again.headers.begin(), again.headers.end());
  }
  if (pinned.page && store.blob_size(*pinned.page)) {
    const std::string file = downloads::page_file_name(*pinned.page);
    found[{file, *pinned.page}] = {.wanted = {.file = file, .digest = pinned.page}, .is_page = true};
  }
}

std::vector<PinnedInput> pinned_inputs(Workload& workload) {
  Inputs found;
  for (const recipe::Recipe& recipe : workload.recipes()) {
    const Origins origins = origins_of(recipe);
    for (const auto& [key, entry] : workload.locks().used(recipe.name).entries) {
      if (key.kind == lock::Kind::download) {
        add_response(found, key, lock::PinnedResponse::from(entry), workload.store());
        continue;
      }
      const std::optional<std::string> url = key.url();
      for (const lock::PinnedFile& file : entry.files) {
        PinnedInput& input = found[{file.file, file.sha256}];
        input.wanted.file = file.file;
        input.wanted.digest = file.sha256;
        add_urls(input, entry, origins);
      }
      const auto pack = downloads::pack_of(workload.fetcher(), key, entry, url);
      if (!pack) continue;
      PinnedInput& input = found[{pack->file_name(), {}}];
      input = {.wanted = {.file = pack->file_name()}, .commit = pack->head(), .pack = pack->cached_file()};
      if (url) input.repositories = {*url};
    }
  }
  const auto inputs = std::views::values(found);
  return {inputs.begin(), inputs.end()};
}

std::vector<StepId> pinning_steps(const engine::Graph& graph) {
  std::vector<StepId> steps = engine::all_steps(graph);
  std::erase_if(steps, [&](StepId id) {
    return graph[index_of(id)].operation->effects().network != engine::Network::proxied;
  });
  return steps;
}

lock::DownloadPins& pins_of(Session& session, const std::string& recipe) {
  return *session.workload().locks().answers().at(recipe).downloads;
}

// A lock keeps no URL's query and no login, so for such a file only the step knows how to ask.
bool must_run_to_fetch(Session& session, const lock::Lock& pins) {
  return std::ranges::any_of(pins.entries, [&](const auto& pin) {
    if (pin.first.kind != lock::Kind::download)
      return downloads::only_script_can_clone(session.workload().fetcher(), pin.first, pin.second,
                                              session.cancellation());
    const lock::PinnedResponse pinned = lock::PinnedResponse::from(pin.second);
    return pinned.file && !downloads::can_ask_again(pin.first, pinned) &&
           !session.workload().fetcher().find(pinned.file->file, pinned.file->sha256, {},
                                              session.cancellation());
  });
}

engine::Step fetching_step(Session& session, const std::string& recipe, const lock::Lock& pins) {
  const auto fetch = [&world = session.workload().world(), pins](const engine::StepContext& context) {
    return downloads::fetch_ahead(world, pins, context, downloads::OnMiss::fail);
  };
  engine::Step step{.info = {.name = recipe + "/fetch-downloads",
                             .recipe = recipe,
                             .title = "fetch the scripts' downloads"},
                    .operation = engine::make_operation("fetch downloads", downloads::as_settings(pins),
                                                        fetch, engine::downloads),
                    .rerun = engine::Rerun::always};
  const engine::Graph& graph = session.plan().graph;
  for (const engine::Step& each : graph) {
    if (const auto pip = each.inputs.find(downloads::pip_input);
        pip != each.inputs.end() && step.inputs.empty())
      step.inputs.insert(*pip);
  }
  return step;
}

}  // namespace

std::vector<Availability> check_availability(Session& session) {
  constexpr unsigned files_at_once = 4;
  const fetch::Fetcher& fetcher = session.workload().fetcher();
  std::vector<PinnedInput> inputs = pinned_inputs(session.workload());
  std::erase_if(inputs, std::mem_fn(&PinnedInput::is_page));
  std::vector<Availability> findings(inputs.size());
  parallel_for(inputs.size(), files_at_once, [&](std::size_t index) {
    const PinnedInput& input = inputs[index];
    findings[index] = {input, fetch::check_file(fetcher, input.wanted, session.cancellation())};
    append(findings[index].holdings,
           git::check_commit_holders(fetcher, input.repositories, input.commit, session.cancellation()));
  });
  return findings;
}

void export_mirror(Session& session, const fs::path& folder, ExportTally& tally) {
  const store::Store& store = session.workload().store();
  fetch_inputs(session);
  const StopScope scope(session.cancellation());
  for (const PinnedInput& input : pinned_inputs(session.workload())) {
    session.cancellation().check();
    const Digest digest = input.wanted.digest.value_or(input.pack.value_or(store::Blob{}).digest);
    const auto size = store.blob_size(digest);
    if (!size) {
      tally.missing.push_back(input.wanted.file);
      continue;
    }
    if (fetch::export_file(store, input.wanted.file, digest, folder)) ++tally.written;
    ++tally.files;
    tally.bytes += *size;
  }
}

bool pin_downloads(Session& session) {
  const engine::Outcomes outcomes = session.run_goals([&] { return pinning_steps(session.plan().graph); });
  const std::vector<StepId> steps = pinning_steps(session.plan().graph);
  for (const auto& [recipe, keys] : session.pinning_keys()) {
    std::map<std::string, std::vector<std::string>> unused;
    for (const auto& [step, key] : keys)
      unused[step] = engine::unused_settings(session.workload().store(), key);
    pins_of(session, recipe).drop(unused);
  }
  return std::ranges::all_of(steps, [&](StepId id) {
    return outcomes[index_of(id)].value_or(engine::Outcome{.status = engine::Status::blocked}).status <=
           engine::Status::skipped;
  });
}

void fetch_inputs(Session& session) {
  session.workload().store().check_trees_fully();
  session.resolve_and_save();
  engine::Graph graph = session.plan().graph;
  std::vector<StepId> goals = session.plan().downloads();
  for (const StepId id : pinning_steps(graph)) {
    engine::Step& step = graph[index_of(id)];
    const std::optional<lock::Lock> pins = pins_of(session, step.info.recipe).of_step(step.info.name);
    if (pins && !must_run_to_fetch(session, *pins)) continue;
    // The cache may have the step's result, and yet lack the file.
    step.is_forced = step.is_forced || pins;
    goals.push_back(id);
  }
  session.run_steps(graph, goals);

  goals.clear();
  for (const recipe::Recipe& recipe : session.workload().recipes()) {
    const lock::Lock pins = pins_of(session, recipe.name).used();
    const auto is_download = [](const auto& pin) { return pin.first.is_download(); };
    if (std::ranges::any_of(pins.entries, is_download))
      goals.push_back(engine::append(graph, fetching_step(session, recipe.name, pins)));
  }
  session.run_steps(graph, goals);
}

}  // namespace ww::run
