#include "app/run/source_commits.h"

#include "core/base/text.h"
#include "net/git/checkout.h"
#include "net/git/repository.h"

namespace ww::run {
namespace {

std::string path_in_checkout(const fs::path& folder, const fs::path& top) {
  const fs::path relative = fs::canonical(folder).lexically_relative(top);
  return relative == "." ? "" : relative.native();
}

}  // namespace

// The name of a step starts with the label of its variant, as users type it for --only.
SourceCommits SourceCommits::of_step(const std::vector<recipe::Recipe>& recipes,
                                     const engine::StepInfo& step) {
  const recipe::Recipe& recipe = *std::ranges::find(recipes, step.recipe, &recipe::Recipe::name);
  const auto fit = [&](const recipe::Variant& each) {
    const std::string start = recipe.name + '/' + each.label;
    return step.name.starts_with(start + '-') || step.name.starts_with(start + '/') ? start.size() : 0;
  };
  return {recipe, *std::ranges::max_element(recipe.variants, {}, fit)};
}

SourceCommits::SourceCommits(const recipe::Recipe& recipe, const recipe::Variant& variant)
    : recipe_(recipe.name), label_(variant.label) {
  if (!variant.source) return;
  if (const auto* git = std::get_if<recipe::GitSource>(&variant.source->origin)) {
    repository_ = *git;
    entry_ = {.kind = lock::Kind::source, .owner = label_};
  }
  const auto* local = std::get_if<recipe::PathSource>(&variant.source->origin);
  if (local == nullptr || !fs::is_directory(local->path)) return;
  if (const std::optional<fs::path> top = git::top_of_checkout_tracking(local->path)) {
    repository_ = {.urls = {top->native()}};
    within_ = path_in_checkout(local->path, *top);
  }
  for (const recipe::Source* source : sources_of(variant)) {
    if (const std::optional<std::string> folder = folder_of(*source)) folders_.push_back(*folder);
  }
}

std::optional<std::string> SourceCommits::folder_of(const recipe::Source& source) const {
  const auto* local = std::get_if<recipe::PathSource>(&source.origin);
  if (!within_ || !repository_ || local == nullptr || !fs::is_directory(local->path)) return std::nullopt;
  const fs::path top = repository_->urls.front();
  if (git::top_of_checkout_tracking(local->path) != top) return std::nullopt;
  return path_in_checkout(local->path, top);
}

std::string SourceCommits::recorded_in(const report::Run& run) const {
  const std::map<std::string, std::string>& pins = run.recipe(recipe_).pins;
  const auto pin = pins.find((entry_ ? entry_->name() : "source") + ": commit");
  return repository_ && pin != pins.end() ? pin->second : "";
}

std::string SourceCommits::commit_in(const report::Run& run) const {
  return replace_all(recorded_in(run), "-dirty", "");
}

std::optional<std::vector<git::Commit>> SourceCommits::between(const report::Run& before,
                                                               const report::Run& after,
                                                               const fetch::Fetcher& fetcher,
                                                               const Cancellation& cancel) const {
  const std::string earlier = commit_in(before);
  const std::string later = commit_in(after);
  if (!repository_ || earlier.empty() || later.empty() || earlier == later) return std::vector<git::Commit>{};
  if (within_) return git::commits_between(git::Checkout(repository_->urls.front(), cancel), earlier, later);
  const fetch::Observer unheard;
  return git::commits_between(git::GitRepository(fetcher, repository_->urls, unheard, cancel), earlier,
                              later);
}

bool SourceCommits::has_checkout_moved_since(const report::Run& run) const {
  if (!within_ || !repository_ || recorded_in(run).empty() || was_dirty_in(run)) return false;
  const fs::path top = repository_->urls.front();
  const auto has_edits = [&](const std::string& folder) {
    return !git::Checkout(top / folder, Cancellation::never()).changed_files().empty();
  };
  const git::Head head = git::Checkout(top, Cancellation::never()).head().value_or(git::Head{});
  return head.commit != commit_in(run) || std::ranges::any_of(folders_, has_edits);
}

bool SourceCommits::shares_checkout_with(const SourceCommits& other) const {
  return within_ && other.within_ && repository_ && other.repository_ &&
         repository_->urls == other.repository_->urls;
}

void SourceCommits::set_commit(std::vector<recipe::Recipe>& recipes, const std::string& commit) const {
  recipe::Recipe& recipe = *std::ranges::find(recipes, recipe_, &recipe::Recipe::name);
  recipe::Variant& variant = *std::ranges::find(recipe.variants, label_, &recipe::Variant::label);
  recipe::GitSource at = repository_.value();
  at.ref = commit;
  if (!within_) {
    variant.source.value().origin = at;
    return;
  }
  for (recipe::Source* source : sources_of(variant)) {
    const std::optional<std::string> folder = folder_of(*source);
    if (!folder) continue;
    source->origin = at;
    source->stands_for_path = true;
    source->within = *folder;
    source->include.clear();
  }
}

}  // namespace ww::run
