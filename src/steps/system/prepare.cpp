#include "steps/system/prepare.h"

#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "steps/builder/builder.h"
#include "steps/builder/script_steps.h"
#include "steps/requirements/package_set.h"
#include "steps/source/history.h"
#include "steps/source/remote_source.h"

namespace ww::system {
namespace {

namespace traces = script::traces;

std::optional<image::Python> python_for(const builder::Builder& builder) {
  return builder::steady_choice(builder::listed_pythons(builder, builder.variant.pythons));
}

// How the script's changes are carried over to a tree of the source.
struct Transfer {
  std::string folder;  // what the script saw below this
  std::string place;   // lies below this in the tree
  bool leaves_git_out = false;
  bool counts_as_uncommitted = false;
};

engine::Result apply_changes(const Transfer& transfer, const engine::StepContext& context) {
  store::Tree files = context.input("files");
  const store::Tree left = context.input("traces");
  const std::string prefix = transfer.folder.empty() ? "" : transfer.folder + '/';
  const auto is_gits = [](const std::string& path) { return contains('/' + path + '/', "/.git/"); };
  std::vector<std::string> edited;
  for (const std::string& path :
       split(context.store.read_blob(left.find(traces::removed)->blob.digest), '\0')) {
    if (!path.empty() && path.starts_with(prefix))
      files.erase(edited.emplace_back(join_names({transfer.place, path.substr(prefix.size())}, "/")));
  }
  const store::Tree changes = left.subtree(join_names({traces::source, transfer.folder}, "/"));
  for (const auto& [name, entry] : changes.entries()) {
    if (transfer.leaves_git_out && is_gits(name)) continue;
    const std::string path = join_names({transfer.place, name}, "/");
    const store::TreeEntry* old = files.find(path);
    const bool is_only_touched =
        old != nullptr && entry.is_file() && old->kind == entry.kind && old->blob == entry.blob;
    if (!entry.is_folder() && !is_only_touched && !is_gits(name)) edited.push_back(path);
    files.add(path, entry);
  }
  if (transfer.counts_as_uncommitted) source::count_as_uncommitted(files, edited, context.store);
  return context.result_of(files);
}

script::ScriptStep make_step(const BuildSystem& system, const source::PlannedSource* source) {
  const builder::Builder& builder = system.builder;
  const recipe::Prepare& prepare = builder.variant.prepare;
  const std::optional<image::Python> python = python_for(builder);
  const recipe::Variables variables =
      builder.variables(nullptr, source != nullptr ? source->commit : std::nullopt);
  script::ScriptStep step = builder::preparing_step(
      builder, builder.shared_info("prepare", "prepare the system"), python ? &*python : nullptr);
  if (python && !prepare.requirements.specs.empty()) {
    step.use_python_env(
        requirements::plan_env(system.install_target(*python),
                               requirements::request_for("prepare", prepare.requirements, variables)));
  }
  if (source != nullptr) {
    source::PlannedSource seen = *source;
    if (!prepare.reads.empty() && source->resolved) {
      seen = {.tree = builder.planner.add(
                  {.info = builder.shared_info("select files", "select files to prepare with"),
                   .operation = source::filter_operation(prepare.reads, source::Matches::stay),
                   .inputs = {{"files", source->tree}}})};
    }
    source::work_in_source(builder, step, seen);
  }
  step.spec.script = prepare.run.expand(variables);
  if (python && prepare.has_own_python_env && prepare.requirements.specs.empty())
    step.use_outer_env(python->executable);
  if (!step.prelude.empty()) {
    step.run_first("trap '" + step.prelude + " --note-edits' EXIT");
    step.prelude += " --note-state";
  }
  step.apply(prepare.options, variables);
  if (step.step.on_error == engine::OnError::ignore) step.step.on_error = engine::OnError::ignore_and_skip;
  return step;
}

}  // namespace

source::PlannedSource Prepared::applied_to(source::PlannedSource source) const {
  const auto apply = [&](const std::string& what, StepId files, const Transfer& transfer) {
    const engine::Settings settings{{"folder", transfer.folder},
                                    {"place", transfer.place},
                                    {".git", transfer.leaves_git_out ? "left out" : "taken"},
                                    {"uncommitted", transfer.counts_as_uncommitted ? "yes" : "no"}};
    return builder.planner.add({.info = builder.shared_info("prepared " + what, "take the prepared " + what),
                                .operation = engine::make_operation("apply changes", settings,
                                                                    std::bind_front(apply_changes, transfer)),
                                .inputs = {{"files", files}, {"traces", traces}}});
  };
  source.tree = apply("source", source.tree, {.folder = folder, .leaves_git_out = source.has_git});
  if (source.with_history)
    source.with_history = apply("history", *source.with_history,
                                {.place = saw_history ? "" : source.path_in_history,
                                 .counts_as_uncommitted = builder.variant.prepare.edits_are_uncommitted});
  return source;
}

std::optional<Prepared> plan_prepare(const BuildSystem& system, const source::PlannedSource* source) {
  const builder::Builder& builder = system.builder;
  planner::Planner& planner = builder.planner;
  const recipe::Prepare& prepare = builder.variant.prepare;
  if (prepare.run.empty()) return std::nullopt;
  if (!prepare.options.when.holds(
          builder.variables(nullptr, source != nullptr ? source->commit : std::nullopt))) {
    planner.add(script::skipped_step(builder.shared_info("prepare", "prepare the system")));
    return std::nullopt;
  }
  script::ScriptStep step = make_step(system, source);
  system.libraries.mount_in(step);
  const StepId left = builder.add(step);

  const auto part = [&](const std::string& name) {
    return planner.add({.info = builder.shared_info("prepared " + name, "take the prepared " + name),
                        .operation = planner::subtree_operation(name),
                        .inputs = {{"traces", left}}});
  };
  std::vector<script::Layer> layers{
      {.name = "prepared /tmp", .step = part(traces::tmp), .target = "/tmp", .writable = true},
      {.name = "prepared home", .step = part(traces::home), .target = script::paths::home, .writable = true}};
  // What the script installed may name the Python that it had.
  if (const std::optional<image::Python> python = python_for(builder)) {
    for (const script::Layer& layer : builder::build_runtime(builder, &*python).layers) {
      if (layer.target == python->prefix())
        layers.push_back({.name = "prepared python", .step = layer.step, .target = layer.target});
    }
  }
  // With `reads`, the script saw no history, and so no folder above the source.
  const bool saw_history = source != nullptr && prepare.reads.empty();
  return Prepared{.builder = builder.with_root(part(traces::root), std::move(layers)),
                  .traces = left,
                  .folder = saw_history ? source->path_in_history : "",
                  .saw_history = saw_history};
}

}  // namespace ww::system
