#include "steps/image/step_factory.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/host.h"
#include "core/base/text.h"
#include "exec/compiler_cache/launcher.h"
#include "exec/downloads/observer.h"
#include "exec/needs/stand_ins.h"
#include "exec/script/processor_marks.h"
#include "steps/image/conda/operations.h"
#include "steps/image/conda/package_search.h"

namespace ww::image {
namespace {

constexpr const char* identifier_variable = "CIBUILDWHEEL_BUILD_IDENTIFIER";

}  // namespace

std::optional<Python> steady_choice(const std::vector<Python>& pythons) {
  const auto usual = std::ranges::find(pythons, "3.12", &Python::version);
  if (usual != pythons.end()) return *usual;
  return pythons.empty() ? std::nullopt : std::optional(pythons.front());
}

std::vector<Python> StepFactory::unfiltered_pythons(const std::vector<recipe::Located>& listed) const {
  const std::vector<Python> available = image_->pythons();
  std::vector<Python> chosen = listed.empty() ? available : std::vector<Python>{};
  if (!std::ranges::all_of(chosen, &Python::is_pypy)) std::erase_if(chosen, std::mem_fn(&Python::is_pypy));
  for (const recipe::Located& wanted : listed) {
    const auto found = std::find_if(available.begin(), available.end(),
                                    [&](const Python& python) { return python.version() == wanted.text; });
    if (found != available.end()) {
      chosen.push_back(*found);
      continue;
    }
    std::vector<std::string> versions;
    versions.reserve(available.size());
    for (const Python& python : available) versions.push_back(python.version());
    planner_.diagnostics().add(wanted.where,
                               fmt::format("the image {} has no Python {}", image_->name(), wanted.text),
                               "it has " + (versions.empty() ? "none" : join(versions, ", ")));
  }
  for (const Python& python : chosen) filter_.offered.insert(python.version());
  return chosen;
}

std::vector<Python> StepFactory::pythons(const std::vector<recipe::Located>& listed) const {
  std::vector<Python> chosen = unfiltered_pythons(listed);
  std::erase_if(chosen, [&](const Python& python) { return !filter_.admits(python); });
  return chosen;
}

Python StepFactory::some_python() const {
  std::vector<Python> candidates = pythons(variant_.pythons);
  if (candidates.empty()) candidates = image_->pythons();
  if (candidates.empty()) {
    planner_.diagnostics().add(variant_.images.front().where,
                               fmt::format("the image {} has no Python", image_->name()),
                               "name its Pythons in an image file");
    planner_.diagnostics().throw_if_any();
  }
  // Without a list, the oldest ones may be ruled out by requires-python.
  return candidates.at(variant_.pythons.empty() ? candidates.size() / 2 : 0);
}

std::string StepFactory::target(const Python* python) const {
  return join_names({name_, python == nullptr ? "" : python->tag(), architecture_});
}

engine::StepInfo StepFactory::shared_info(const std::string& name, const std::string& title) const {
  return planner().info("", join_names({this->name(), name}),
                        this->name().empty() ? title : fmt::format("{} ({})", title, this->name()));
}

recipe::Variables StepFactory::variables(const Python* python,
                                         const std::optional<lock::PinnedCommit>& commit) const {
  namespace variable = recipe::variable;
  recipe::Variables variables{{variable::image, image_->name()},
                              {variable::arch, image_->platform().architecture}};
  if (python != nullptr) {
    variables[variable::python] = python->version();
    variables[variable::python_tag] = python->tag();
  }
  // Until the source is resolved any value will do: what uses it waits for the query, and is planned again.
  variables[variable::commit] = commit ? commit->id : "0";
  variables[variable::commit_date] = commit ? commit->date : "0";
  return variables;
}

const script::Runtime& StepFactory::build_runtime(const Python* python,
                                                  const std::vector<std::string>& more_tools) {
  const auto [slot, is_new] = build_runtimes_.try_emplace({target(python), more_tools});
  if (is_new) {
    std::vector<std::string> tools = variant_.tools;
    // Such an image gets what it needs from its own package manager.
    if (!image_->takes_packages())
      std::erase_if(tools, [&](const std::string& tool) { return variant_.added_tools.contains(tool); });
    for (const std::string& tool : more_tools) {
      if (image_->takes_packages() && !recipe::names_package(tools, tool)) tools.push_back(tool);
    }
    slot->second = image_->for_building(python, tools, prepared_root_);
    // These guards are kept by scripts among the tools.
    for (const std::string guard : {"cross", "rust-toolchain"}) {
      if (variant_.repair.allow.contains(guard)) slot->second.env["WHEELWORKS_ALLOWED"] += guard + ' ';
    }
    std::vector<script::Layer>& layers = slot->second.layers;
    for (const script::Layer& layer : prepared_layers_) {
      if (std::ranges::count(layers, layer.target, &script::Layer::target) == 0) layers.push_back(layer);
    }
  }
  return slot->second;
}

script::ScriptStep StepFactory::building_step(engine::StepInfo info, const Python* python,
                                              const std::vector<std::string>& more_tools) {
  return equipped(std::move(info), build_runtime(python, more_tools), python, variant_.cibuildwheel);
}

void StepFactory::share_compilers(script::ScriptStep& step, const std::string& owner, bool with_rust) const {
  script::ScriptSpec& spec = step.spec;
  spec.compilers = {"cc", "gcc", "c++", "g++"};
  if (recipe::names_package(variant_.tools, "gfortran")) spec.compilers.emplace_back("gfortran");
  if (recipe::names_package(variant_.tools, "clang"))
    spec.compilers.insert(spec.compilers.end(), {"clang", "clang++"});
  if (with_rust && image_->takes_packages()) spec.compilers.emplace_back("rustc");
  step.prepend_to("PATH", compiler_cache::launcher_folder + "/bin");
  script::mark_processor(spec, image_->platform().architecture, owner.empty() ? "the project" : owner);

  // An engine option may put another compiler in the image's place. An emulated ccache saves little.
  const bool caches = variant_.build.ccache != false && planner_.services().engine_options.empty() &&
                      image_->machine() == host_architecture();
  const bool is_asked_for = variant_.build.ccache == true;
  const std::optional<StepId> ccache = caches || is_asked_for ? image_->ccache() : std::nullopt;
  if (!ccache) return;
  step.mount("ccache", *ccache, paths::ccache);
  if (caches) spec.compiler_cache = owner.empty() ? "own" : "of-" + owner;
  if (!is_asked_for) return;
  spec.env["PATH"] += fmt::format(":{}/bin", paths::ccache);
  spec.env.merge(ccache_variables());
}

script::ScriptStep StepFactory::preparing_step(engine::StepInfo info, const Python* python) {
  script::Runtime runtime = build_runtime(python);
  std::erase_if(runtime.layers, [](const script::Layer& layer) { return layer.name == bytecode_layer; });
  script::ScriptStep step = equipped(std::move(info), runtime, python, true);
  step.spec.as_root = true;
  script::mark_processor(step.spec, image_->platform().architecture, "the script that prepares the system");
  // Only an assembled image's gcc marks its code without the launcher.
  if (runtime.has_package_manager || recipe::names_package(variant_.tools, "clang")) {
    step.spec.compilers = {"cc"};
    step.prepend_to("PATH", compiler_cache::launcher_folder + "/bin");
  }
  step.spec.env["PIP_ROOT_USER_ACTION"] = "ignore";
  // The image's Python is read-only, so pip installs programs here.
  step.prepend_to("PATH", script::paths::home + "/.local/bin");
  step.spec.env.erase(identifier_variable);
  return step;
}

void StepFactory::use_prepared(StepId root, std::vector<script::Layer> layers) {
  prepared_root_ = root;
  prepared_layers_ = std::move(layers);
  build_runtimes_.clear();
}

script::ScriptStep StepFactory::equipped(engine::StepInfo info, const script::Runtime& runtime,
                                         const Python* python, bool with_stand_ins) {
  script::ScriptStep step(std::move(info), runtime, image_->machine());
  // A pulled image may have libraries of its own in /usr/local.
  if (runtime.has_package_manager || variant_.prepare.run.empty() || variant_.libraries.empty()) {
    step.search_prefix();
  } else {
    step.search_local_and_prefix();
  }
  step.need_context.variant = &variant_;
  script::mark_processor(step.spec, image_->platform().architecture, "a step");
  const catalog::Catalog* catalog = planner_.services().catalog;
  if (catalog != nullptr && image_->takes_packages()) {
    step.need_context = {.catalog = catalog, .variant = &variant_, .adding = planner_.answers().adding};
    step.need_context.search = [&services = planner_.services(),
                                architecture = image_->platform().architecture](
                                   const needs::Miss& miss, const engine::StepContext& context) {
      const Micromamba micromamba(services.fetcher, downloads::observe_download(context), context.cancel);
      const Part part{.architecture = miss.is_tool() ? host_architecture() : architecture};
      return find_package_with(miss, micromamba, part, assembly_context(services, context));
    };
    if (with_stand_ins && !runtime.has_package_manager) {
      if (stand_ins_.empty()) stand_ins_ = needs::stand_ins_for(*catalog, variant_);
      step.stand_ins = &stand_ins_;
    }
  }
  return completed(std::move(step), python);
}

script::ScriptStep StepFactory::bare_step(engine::StepInfo info, const Python* python) {
  script::ScriptStep step(std::move(info), image_->for_testing(python), image_->machine());
  return completed(std::move(step), python);
}

script::ScriptStep StepFactory::completed(script::ScriptStep step, const Python* python) {
  if (variant_.cibuildwheel && python != nullptr) {
    const packaging::Platform platform = image_->platform();
    step.spec.env[identifier_variable] =
        fmt::format("{}-{}linux_{}", python->tag(), platform.libc == packaging::Libc::musl ? "musl" : "many",
                    platform.architecture);
  }
  step.spec.cache_owner = Digest::of((planner_.recipe().folder / "").lexically_normal().native()).short_hex();
  step.host_python = [this, own = python == nullptr ? std::nullopt : std::optional(*python)] {
    return image_->host_python(own ? *own : image_->pythons().empty() ? Python{} : some_python());
  };
  return step;
}

}  // namespace ww::image
