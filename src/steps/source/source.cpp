#include "steps/source/source.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "formats/packaging/requirement.h"
#include "steps/image/conda/part.h"
#include "steps/requirements/package_set.h"
#include "steps/source/embedded.h"
#include "steps/source/file_times.h"
#include "steps/source/git_source.h"
#include "steps/source/history.h"
#include "steps/source/remote_source.h"

namespace ww::source {
namespace {

StepId plan_snapshot(planner::Planner& planner, const lock::Key& key, LocalSource& local) {
  const StepId step = planner.add(
      {.info = info_for(planner, "snapshot", local.label()), .operation = snapshot_operation(local)});
  planner.mark_origin(step, key);
  planner.mark_snapshot(step, local.selection().folder);
  return step;
}

// Plans the source as it comes, before any file is left out or patched.
PlannedSource plan_origin(const builder::Builder& builder, const lock::Key& key, const recipe::Source& source,
                          LocalSource* local) {
  planner::Planner& planner = builder.planner;
  if (const auto* git = std::get_if<recipe::GitSource>(&source.origin)) return plan_git(planner, key, *git);
  PlannedSource planned;
  if (local != nullptr) {
    planned.tree = plan_snapshot(planner, key, *local);
    if (fs::is_directory(local->selection().folder)) return planned;
  } else if (const auto* download = std::get_if<recipe::Download>(&source.origin)) {
    planned = plan_download(planner, key, *download);
  } else {
    const requirements::Sdist sdist =
        requirements::plan_sdist(builder, key, std::get<recipe::PypiSource>(source.origin));
    planner.mark_origin(sdist.step, key);
    planned = {.tree = sdist.step, .archive = sdist.file, .published_modules = sdist.published_modules};
  }
  planned.tree = plan_unpack(planner, key.name(), planned.tree);
  return planned;
}

}  // namespace

LocalSource& LocalSources::find(const std::string& recipe, const std::string& label, Selection selection) {
  selection.own_files = own_files_;
  std::list<LocalSource>& known = by_recipe_[recipe];
  const auto same = std::ranges::find(known, selection, &LocalSource::selection);
  return *(by_label_[{recipe, label}] =
               same != known.end() ? &*same : &known.emplace_back(selection, known.size() + 1, label));
}

std::vector<std::string> LocalSources::own_files_in(const fs::path& source) const {
  std::set<std::string> patterns;
  const auto add = [&](const fs::path& path, const std::string& below = {}) {
    std::error_code unreadable;
    const fs::path real = (fs::weakly_canonical(path, unreadable) / "").parent_path();
    const fs::path top = fs::weakly_canonical(source, unreadable);
    const std::string inside = real == top ? "" : '/' + real.lexically_relative(top).native();
    if (recipe::lies_in(real, top) && !(inside + below).empty()) patterns.insert(inside + below);
  };
  for (const fs::path& file : own_files_.files) add(file);
  for (const OutputFolder& folder : own_files_.folders) {
    if (folder.is_dedicated) add(folder.path, "/");
    for (const std::string& pattern : folder.is_dedicated ? std::vector<std::string>{} : folder.patterns)
      add(folder.path, pattern);
    for (const std::string& file : folder.files) add(folder.path / file);
  }
  patterns.erase("/");
  return {patterns.begin(), patterns.end()};
}

CheckoutState LocalSources::state_of(const recipe::Recipe& recipe) const {
  const auto found =
      by_label_.find({recipe.name, join_names({recipe.variants.front().label, "source"}, " ")});
  if (found == by_label_.end()) return {};
  const LocalSource& own = *found->second;
  CheckoutState state = own.state();
  for (const LocalSource& other : by_recipe_.at(recipe.name)) {
    if (&other == &own || !own.top() || other.top() != own.top()) continue;
    const CheckoutState beside = other.state();
    append(state.changed, beside.changed);
    append(state.untracked, beside.untracked);
  }
  return state;
}

PlannedSource plan_source(const builder::Builder& builder, LocalSources& locals, const std::string& owner,
                          const recipe::Source& source, const std::string& scripts) try {
  planner::Planner& planner = builder.planner;
  const lock::Key key{.kind = lock::Kind::source, .owner = join_names({builder.variant.label, owner}, " ")};
  const std::string label = key.name();
  const recipe::HostFiles& files = *planner.recipe().files;
  LocalSource* local = nullptr;
  if (const auto* path = std::get_if<recipe::PathSource>(&source.origin)) {
    local = &locals.find(planner.recipe().name, label,
                         {.folder = files.source_at(path->path),
                          .subdir = source.subdir,
                          .include = source.include,
                          .exclude = source.exclude,
                          .script_goes_by_times = mentions_times(scripts),
                          .digests = files.source_digests()});
  }
  PlannedSource planned = plan_origin(builder, key, source, local);
  planned.subdir = source.subdir;
  const auto then = [&](const char* verb, engine::OperationPtr operation) {
    planned.tree = planner.add({.info = info_for(planner, verb, label),
                                .operation = std::move(operation),
                                .inputs = {{files_input, planned.tree}}});
  };
  if (!source.within.empty()) then("narrow", planner::subtree_operation(source.within));
  if (!source.exclude.empty()) then("filter", filter_operation(source.exclude, Matches::go));
  if (!source.patches.empty()) then("patch", patch_operation(source.patches));

  const auto* git = std::get_if<recipe::GitSource>(&source.origin);
  planned.has_git = source.history != false && (git != nullptr || (local != nullptr && local->top()));
  if (planned.has_git && git != nullptr) {
    const StepId narrow = planned.tree;
    if (!source.within.empty()) then("widen", planner::graft_operation(source.within));
    planned.with_history =
        planner::step_or_placeholder([&] { return plan_git_history(planner, key, *git, planned); });
    planned.path_in_history = source.within;
    planned.tree = narrow;
    return planned;
  }
  // A local source lies below its checkout's top, with the history or with only the ignore rules.
  if (local == nullptr) return planned;
  const std::optional<fs::path>& top = planned.has_git ? local->top() : local->top_of_ignore_rules();
  if (!top) return planned;
  planned.path_in_history = local->path_from(*top);
  planned.with_history =
      planner.add({.info = info_for(planner, "add", label + (planned.has_git ? " history" : " ignore rules")),
                   .operation = planned.has_git ? add_local_history_operation(*local)
                                                : add_ignore_rules_operation(*local),
                   .inputs = {{files_input, planned.tree}}});
  return planned;
} catch (const planner::Unanswered& unanswered) {
  return {.tree = unanswered.query, .resolved = false, .subdir = source.subdir};
}

StepId plan_packed(const builder::Builder& builder, LocalSources& locals, const std::string& owner,
                   const recipe::Source& source) {
  planner::Planner& planner = builder.planner;
  const lock::Key key{.kind = lock::Kind::file, .owner = join_names({builder.variant.label, owner}, " ")};
  const std::string label = key.name();
  if (const auto* download = std::get_if<recipe::Download>(&source.origin))
    return plan_download(planner, key, *download).tree;
  const recipe::HostFiles& files = *planner.recipe().files;
  LocalSource& local =
      locals.find(planner.recipe().name, label,
                  {.folder = files.source_at(std::get<recipe::PathSource>(source.origin).path),
                   .digests = files.source_digests()});
  return plan_snapshot(planner, key, local);
}

std::string scripts_of(std::initializer_list<const recipe::Template*> scripts,
                       const recipe::StepOptions& options) {
  std::string text = options.rescue.text() + '\n' + options.always.text() + '\n';
  for (const recipe::Template* script : scripts) text += script->text() + '\n';
  return text;
}

void work_in_source(const builder::Builder& builder, script::ScriptStep& step, const PlannedSource& source) {
  namespace paths = script::paths;
  const std::string& usual = builder.variant.source_is_at_project ? paths::project : paths::source;
  // Git must find the source below its checkout's top, while scripts may name it by its usual path.
  const std::string place = source.path_in_history.empty() ? usual : paths::work + "/checkout";
  step.mount_copy(script::source_input, source.with_history.value_or(source.tree), place);
  if (place != usual)
    step.spec.mounts.push_back({.input = script::source_input, .target = usual, .writable = true});
  const std::string& top = step.spec.env["SOURCE"] = join_names({place, source.path_in_history}, "/");
  step.spec.cwd = join_names({top, source.subdir}, "/");
  if (!source.has_git) return;
  // It comes last on PATH, after the image's own git and that of `tools`.
  if (const std::optional<StepId> git = builder.image.git()) {
    step.mount("git", *git, image::paths::git);
    step.spec.env["PATH"] += ':' + image::paths::git + "/bin";
  }
  step.spec.helper_files["ready_git.sh"] = embedded_files().at("ready_git.sh");
  step.prelude = fmt::format("bash {}/ready_git.sh {}{}", paths::helpers, place,
                             source.commits_edits ? " --commit-edits" : "");
}

PlannedSource source_of_commit(const std::optional<recipe::Source>& own, const PlannedSource& planned,
                               const PlannedSource& main) {
  return own && std::holds_alternative<recipe::GitSource>(own->origin) ? planned : main;
}

void offer_version(script::ScriptStep& step, const std::string& project_name, const std::string& version) {
  if (version.empty()) return;
  const std::string name = to_upper(replace_all(packaging::normalize_project_name(project_name), "-", "_"));
  // Without a name, as hatch-vcs reads it, it would also reach a vendored package that the build builds.
  step.spec.env["SETUPTOOLS_SCM_PRETEND_VERSION" + (name.empty() ? "" : "_FOR_" + name)] = version;
}

}  // namespace ww::source
