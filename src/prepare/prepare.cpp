#include "prepare/prepare.h"

#include <algorithm>

#include "base/text.h"
#include "pypi/package_set.h"
#include "query/trees.h"
#include "source/download.h"

namespace ww::prepare {
namespace {

namespace traces = script::traces;

std::optional<image::Python> python_for(image::StepFactory& factory) {
  return image::steady_choice(factory.unfiltered_pythons(factory.variant().pythons));
}

// What the script saw below `folder` of its source lies below `place` in the files.
engine::Result apply_changes(const std::string& folder, const std::string& place,
                             const engine::StepContext& context) {
  store::Tree files = context.input("files");
  const store::Tree left = context.input("traces");
  const std::string prefix = folder.empty() ? "" : folder + '/';
  for (const std::string& path :
       split(context.store.read_blob(left.find(traces::removed)->blob.digest), '\0')) {
    if (!path.empty() && path.starts_with(prefix))
      files.erase(join_names({place, path.substr(prefix.size())}, "/"));
  }
  int newest = 0;
  for (const auto& [path, entry] : files.entries()) newest = std::max(newest, entry.generation);
  const store::Tree changes = left.subtree(join_names({traces::source, folder}, "/"));
  for (auto [path, entry] : changes.entries()) {
    if (entry.is_file()) entry.generation = newest + 1;
    files.add(join_names({place, path}, "/"), entry);
  }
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
        pypi::PackageSet(factory, *python, pypi::request_for("prepare", prepare.requirements, variables))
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
  step.apply(prepare.options, variables);
  if (step.step.on_error == engine::OnError::ignore) step.step.on_error = engine::OnError::ignore_and_skip;
  return step;
}

}  // namespace

source::PlannedSource Changes::applied_to(source::PlannedSource source, const std::string& name,
                                          image::StepFactory& factory) const {
  const auto apply = [&](const std::string& what, StepId files, const std::string& from,
                         const std::string& to) {
    return factory.planner().add(
        {.info = factory.shared_info("prepared " + what, "take the prepared " + what),
         .operation = engine::make_operation("apply changes", {{"folder", from}, {"place", to}},
                                             std::bind_front(apply_changes, from, to)),
         .inputs = {{"files", files}, {"traces", traces}}});
  };
  source.tree = apply(name, source.tree, folder, "");
  if (source.with_history)
    source.with_history =
        apply("history", *source.with_history, "", saw_history ? "" : source.path_in_history);
  return source;
}

std::optional<Changes> plan_prepare(image::StepFactory& factory, const library::Libraries& libraries,
                                    const source::PlannedSource* source) {
  query::Planner& planner = factory.planner();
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
                        .operation = query::subtree_operation(name),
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

}  // namespace ww::prepare
