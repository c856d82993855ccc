#include "plan/sources.h"

#include <algorithm>

#include "base/text.h"
#include "image/part.h"
#include "plan/python_packages.h"
#include "source/file_times.h"
#include "source/history.h"
#include "source/scripts.h"
#include "steps/answer.h"
#include "wheel/name.h"

namespace ww::plan {
namespace {

PlannedSource plan_snapshot(Scope& scope, const std::string& label, source::LocalSource& local) {
  const auto [slot, is_new] = scope.snapshots.try_emplace(&local);
  if (is_new)
    slot->second =
        scope.builder.add({.info = scope.builder.info("", "snapshot " + label, "snapshot " + label),
                           .operation = source::snapshot_operation(local)});
  return {.tree = fs::is_directory(local.selection().folder)
                      ? slot->second
                      : plan_unpack(scope.builder, label, slot->second)};
}

// Its answer may have the facts "asks git" and "heeds ignores".
Answered<recipe::LockEntry> ask_whether_it_asks_git(Builder& builder, const std::string& label,
                                                    const PlannedSource& planned,
                                                    const std::string& scripts) {
  const auto read = [subdir = planned.subdir, scripts](const engine::StepContext& context) {
    recipe::LockEntry entry;
    const store::Tree tree = context.input("source");
    if (source::heeds_ignores_in_a_checkout(tree, subdir, context.store))
      entry.facts["heeds ignores"] = "yes";
    if (source::asks_git(tree, subdir, scripts, context.store)) entry.facts["asks git"] = "yes";
    engine::Result result = steps::answer(context.store, entry);
    result.changed = false;
    return result;
  };
  return builder.ask({.info = builder.info("", "scan " + label, "scan " + label + " for uses of git"),
                      .operation = engine::make_operation(
                          "scan for git/1", {{"subdir", planned.subdir}, {"scripts", scripts}}, read),
                      .inputs = {{"source", planned.tree}},
                      .is_quick = true});
}

}  // namespace

PlannedSource plan_any_source(Site& site, const std::string& owner, const recipe::Source& source,
                              const std::string& scripts) {
  Builder& builder = site.builder();
  const PlanOptions& options = site.scope().options;
  const std::string label = join_names({site.variant().label, owner, "source"}, " ");
  source::LocalSource* local = nullptr;
  const auto snapshot = [&] {
    local = &options.local_sources->find(site.scope().recipe.name, label,
                                         {.folder = std::get<recipe::PathSource>(source.origin).path,
                                          .subdir = source.subdir,
                                          .include = source.include,
                                          .exclude = source.exclude,
                                          .own_files = options.left_out,
                                          .script_goes_by_times = source::mentions_times(scripts)});
    return plan_snapshot(site.scope(), label, *local);
  };
  const auto sdist = [&] {
    return plan_sdist(site, label, std::get<recipe::PypiSource>(source.origin).requirement);
  };
  PlannedSource planned = plan_source(builder, label, source, {.pypi = sdist, .path = snapshot});

  const auto* git = std::get_if<recipe::GitSource>(&source.origin);
  const bool has_history = git != nullptr || (local != nullptr && local->top());
  if (!planned.resolved || !has_history || source.history == false) return planned;
  if (!source.history) {
    const auto found = ask_whether_it_asks_git(builder, label, planned, scripts);
    if (!found.answer) planned.with_history = found.query;
    planned.may_miss_history = true;
    const bool has_ignored = local != nullptr && !local->state().ignored.empty();
    if (!found.answer || !(found.answer->facts.contains("asks git") ||
                           (has_ignored && found.answer->facts.contains("heeds ignores"))))
      return planned;
  }
  if (git != nullptr) {
    planned.with_history = plan_git_history(builder, label, *git, planned);
    return planned;
  }
  planned.path_in_history = local->path_from_top();
  planned.with_history =
      builder.add({.info = builder.info("", "add " + label + " history", "add " + label + " history"),
                   .operation = source::add_local_history_operation(*local),
                   .inputs = {{source::files_input, planned.tree}}});
  return planned;
}

std::string scripts_of(std::initializer_list<const recipe::Template*> scripts,
                       const recipe::StepOptions& options) {
  std::string text = options.rescue.text() + '\n' + options.always.text() + '\n';
  for (const recipe::Template* script : scripts) text += script->text() + '\n';
  return text;
}

void work_in_source(Site& site, ScriptStep& step, const PlannedSource& source) {
  namespace paths = steps::paths;
  step.mount_copy(steps::source_input, source.with_history.value_or(source.tree), paths::source);
  const std::string& top = step.spec.env["SOURCE"] = join_names({paths::source, source.path_in_history}, "/");
  step.spec.cwd = join_names({top, source.subdir}, "/");
  // Both come last on PATH, after the image's own git and that of `tools`.
  if (source.with_history) {
    if (const std::optional<StepId> git = site.image().git()) {
      step.mount("git", *git, image::paths::git);
      step.spec.env["PATH"] += ':' + image::paths::git + "/bin";
    }
    step.spec.helper_files.insert(steps::helper_file("ready_git.sh"));
    step.prelude = fmt::format("bash {}/ready_git.sh {}", paths::helpers, paths::source);
  }
  if (source.with_history || source.may_miss_history) {
    step.spec.helper_files["git"] = steps::helper_file("git.sh").second;
    step.spec.env["PATH"] += ':' + paths::helpers;
  }
}

PlannedSource source_of_commit(const std::optional<recipe::Source>& own, const PlannedSource& planned,
                               const PlannedSource& main) {
  return own && std::holds_alternative<recipe::GitSource>(own->origin) ? planned : main;
}

void offer_version(ScriptStep& step, const std::string& project_name, const std::string& version) {
  if (version.empty()) return;
  std::string name = replace_all(wheel::normalize_project_name(project_name), "-", "_");
  std::transform(name.begin(), name.end(), name.begin(),
                 [](unsigned char letter) { return std::toupper(letter); });
  // Without a name, as hatch-vcs reads it, it would also reach a vendored package that the build builds.
  step.spec.env["SETUPTOOLS_SCM_PRETEND_VERSION" + (name.empty() ? "" : "_FOR_" + name)] = version;
}

}  // namespace ww::plan
