#include "steps/system/prepare.h"

#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "steps/requirements/package_set.h"
#include "steps/source/download.h"
#include "steps/source/history.h"

namespace ww::system {
namespace {

namespace traces = script::traces;

std::optional<image::Python> python_for(image::StepFactory& factory) {
  return image::steady_choice(factory.unfiltered_pythons(factory.variant().pythons));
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
  return {.output = context.store.put_tree(files)};
}

script::ScriptStep make_step(image::StepFactory& factory, const source::PlannedSource* source) {
  const recipe::Prepare& prepare = factory.variant().prepare;
  const std::optional<image::Python> python = python_for(factory);
  const recipe::Variables variables =
      factory.variables(nullptr, source != nullptr ? source->commit : std::nullopt);
  script::ScriptStep step = factory.preparing_step(factory.shared_info("prepare", "prepare the system"),
                                                   python ? &*python : nullptr);
  if (python && !prepare.requirements.specs.empty()) {
    step.use_python_env(
        requirements::PackageSet(factory, *python,
                                 requirements::request_for("prepare", prepare.requirements, variables))
            .env());
  }
  if (source != nullptr) {
    source::PlannedSource seen = *source;
    if (!prepare.reads.empty() && source->resolved) {
      seen = {.tree = factory.planner().add(
                  {.info = factory.shared_info("select files", "select files to prepare with"),
                   .operation = source::select_operation(prepare.reads),
                   .inputs = {{"files", source->tree}}})};
    }
    source::work_in_source(factory, step, seen);
  }
  step.spec.script = prepare.run.expand(variables);
  if (python && factory.variant().cibuildwheel && prepare.requirements.specs.empty())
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

source::PlannedSource Changes::applied_to(source::PlannedSource source, image::StepFactory& factory) const {
  const auto apply = [&](const std::string& what, StepId files, const Transfer& transfer) {
    const engine::Settings settings{{"folder", transfer.folder},
                                    {"place", transfer.place},
                                    {".git", transfer.leaves_git_out ? "left out" : "taken"},
                                    {"uncommitted", transfer.counts_as_uncommitted ? "yes" : "no"}};
    return factory.planner().add(
        {.info = factory.shared_info("prepared " + what, "take the prepared " + what),
         .operation =
             engine::make_operation("apply changes", settings, std::bind_front(apply_changes, transfer)),
         .inputs = {{"files", files}, {"traces", traces}}});
  };
  source.tree = apply("source", source.tree, {.folder = folder, .leaves_git_out = source.has_git});
  // What cibuildwheel's `before-all` edits makes a version from git dirty.
  if (source.with_history)
    source.with_history = apply("history", *source.with_history,
                                {.place = saw_history ? "" : source.path_in_history,
                                 .counts_as_uncommitted = factory.variant().cibuildwheel});
  return source;
}

std::optional<Changes> plan_prepare(image::StepFactory& factory, const system::Libraries& libraries,
                                    const source::PlannedSource* source) {
  planner::Planner& planner = factory.planner();
  const recipe::Prepare& prepare = factory.variant().prepare;
  if (prepare.run.empty()) return std::nullopt;
  if (!prepare.options.when.holds(
          factory.variables(nullptr, source != nullptr ? source->commit : std::nullopt))) {
    planner.add(script::skipped_step(factory.shared_info("prepare", "prepare the system")));
    return std::nullopt;
  }
  script::ScriptStep step = make_step(factory, source);
  libraries.mount_in(step);
  const StepId left = planner.add(step.finish(planner));

  const auto part = [&](const std::string& name) {
    return planner.add({.info = factory.shared_info("prepared " + name, "take the prepared " + name),
                        .operation = planner::subtree_operation(name),
                        .inputs = {{"traces", left}}});
  };
  std::vector<script::Layer> layers{
      {.name = "prepared /tmp", .step = part(traces::tmp), .target = "/tmp", .writable = true},
      {.name = "prepared home", .step = part(traces::home), .target = script::paths::home, .writable = true}};
  // What the script installed may name the Python that it had.
  if (const std::optional<image::Python> python = python_for(factory)) {
    for (const script::Layer& layer : factory.build_runtime(&*python).layers) {
      if (layer.target == python->prefix())
        layers.push_back({.name = "prepared python", .step = layer.step, .target = layer.target});
    }
  }
  factory.use_prepared(part(traces::root), std::move(layers));
  // With `reads`, the script saw no history, and so no folder above the source.
  const bool saw_history = source != nullptr && prepare.reads.empty();
  return Changes{
      .traces = left, .folder = saw_history ? source->path_in_history : "", .saw_history = saw_history};
}

}  // namespace ww::system
