#include "cli/pinned_files.h"

#include "plan/source_plan.h"
#include "steps/git.h"

namespace ww::cli {
namespace {

struct Origins {
  std::vector<recipe::Download> downloads;
  std::vector<recipe::GitSource> repositories;

  void add(const std::optional<recipe::Source>& source) {
    if (!source) return;
    if (const auto* download = std::get_if<recipe::Download>(&source->origin)) downloads.push_back(*download);
    if (const auto* git = std::get_if<recipe::GitSource>(&source->origin)) repositories.push_back(*git);
  }
};

Origins origins_of(const recipe::Recipe& recipe) {
  Origins origins;
  for (const recipe::Variant& variant : recipe.variants) {
    origins.add(variant.source);
    for (const recipe::Library& library : variant.libraries) origins.add(library.source);
    for (const recipe::Step& step : variant.steps) origins.add(step.source);
    origins.downloads.insert(origins.downloads.end(), variant.build.files.begin(), variant.build.files.end());
  }
  return origins;
}

void add_urls(PinnedInput& input, const recipe::LockEntry& entry, const Origins& origins) {
  for (const recipe::Download& download : origins.downloads) {
    if (plan::download_question(download) != entry.asked) continue;
    input.wanted.urls.insert(input.wanted.urls.end(), download.urls.begin(), download.urls.end());
  }
  for (const recipe::GitSource& git : origins.repositories) {
    const std::vector<std::string> question = steps::git_question(git);
    if (entry.asked.size() < question.size() ||
        !std::equal(question.begin(), question.end(), entry.asked.begin()))
      continue;
    input.repositories.insert(input.repositories.end(), git.urls.begin(), git.urls.end());
    input.commit = recipe::PinnedCommit::is(entry) ? recipe::PinnedCommit::from(entry).id
                                                   : recipe::PinnedHistory::from(entry).commit;
  }
}

}  // namespace

std::vector<PinnedInput> pinned_inputs(Workload& workload) {
  std::map<std::pair<std::string, Digest>, PinnedInput> found;
  for (const recipe::Recipe& recipe : workload.recipes()) {
    const Origins origins = origins_of(recipe);
    for (const auto& [name, entry] : workload.locks().used(recipe.name).entries) {
      for (const recipe::PinnedFile& file : entry.files) {
        PinnedInput& input = found[{file.file, file.sha256}];
        input.wanted.file = file.file;
        input.wanted.digest = file.sha256;
        add_urls(input, entry, origins);
      }
    }
  }
  std::vector<PinnedInput> inputs;
  inputs.reserve(found.size());
  for (auto& [key, input] : found) inputs.push_back(std::move(input));
  return inputs;
}

}  // namespace ww::cli
