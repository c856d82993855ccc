#include "steps/builder/script_steps.h"

#include <fmt/core.h>

#include "core/base/host.h"
#include "core/base/text.h"
#include "exec/compiler_cache/launcher.h"
#include "exec/downloads/observer.h"
#include "exec/needs/stand_ins.h"
#include "exec/script/processor_marks.h"
#include "steps/builder/builder.h"
#include "steps/image/conda/package_search.h"

namespace ww::builder {
namespace {

constexpr const char* identifier_variable = "CIBUILDWHEEL_BUILD_IDENTIFIER";

script::ScriptStep with_common_settings(const Builder& builder, script::ScriptStep step,
                                        const image::Python* python) {
  if (builder.variant.sets_build_identifier && python != nullptr) {
    const packaging::Platform platform = builder.image.platform();
    step.spec.env[identifier_variable] =
        fmt::format("{}-{}linux_{}", python->identifier(),
                    platform.libc == packaging::Libc::musl ? "musl" : "many", platform.architecture);
  }
  step.spec.cache_owner =
      Digest::of((builder.planner.recipe().folder / "").lexically_normal().native()).short_hex();
  step.host_python = [&builder, own = python == nullptr ? std::nullopt : std::optional(*python)] {
    return builder.image.host_python(own                               ? *own
                                     : builder.image.pythons().empty() ? image::Python{}
                                                                       : some_python(builder));
  };
  return step;
}

script::ScriptStep step_with_tools(const Builder& builder, engine::StepInfo info,
                                   const script::Runtime& runtime, const image::Python* python,
                                   bool with_stand_ins) {
  script::ScriptStep step(std::move(info), runtime, builder.image.machine());
  // A pulled image may have libraries of its own in /usr/local.
  if (runtime.has_package_manager || builder.variant.prepare.run.empty() ||
      builder.variant.libraries.empty()) {
    step.search_prefix();
  } else {
    step.search_local_and_prefix();
  }
  step.need_context.variant = &builder.variant;
  script::mark_processor(step.spec, builder.image.platform().architecture, "a step");
  const catalog::Catalog* catalog = builder.planner.services().catalog;
  if (catalog != nullptr && builder.image.takes_packages()) {
    step.need_context = {
        .catalog = catalog, .variant = &builder.variant, .adding = builder.planner.answers().adding};
    step.need_context.search = [&services = builder.planner.services(),
                                architecture = builder.image.platform().architecture](
                                   const needs::Miss& miss, const engine::StepContext& context) {
      const image::Micromamba micromamba(services.fetcher, downloads::observe_download(context),
                                         context.cancel);
      const image::Part part{.architecture = miss.is_tool() ? host_architecture() : architecture};
      return image::find_package_with(miss, micromamba, part, {context, services.executor});
    };
    if (with_stand_ins && !runtime.has_package_manager)
      step.stand_ins = needs::stand_ins_for(*catalog, builder.variant);
  }
  return with_common_settings(builder, std::move(step), python);
}

}  // namespace

script::Runtime build_runtime(const Builder& builder, const image::Python* python,
                              const std::vector<std::string>& more_tools) {
  const recipe::Variant& variant = builder.variant;
  const bool takes_packages = builder.image.takes_packages();
  std::vector<std::string> tools = variant.tools;
  // An image that cannot take conda-forge's packages gets what it needs from its own package manager.
  if (!takes_packages)
    std::erase_if(tools, [&](const std::string& tool) { return variant.added_tools.contains(tool); });
  for (const std::string& tool : more_tools) {
    if (takes_packages && !recipe::names_package(tools, tool)) tools.push_back(tool);
  }
  script::Runtime runtime = builder.image.for_building(python, tools, builder.root);
  // Scripts among the tools keep these guards, so they must be told which are accepted.
  for (const std::string guard : {"cross", "rust-toolchain"}) {
    if (variant.repair.allow.contains(guard)) runtime.env["WHEELWORKS_ALLOWED"] += guard + ' ';
  }
  for (const script::Layer& layer : builder.layers) {
    if (!contains(runtime.layers, layer.target, &script::Layer::target)) runtime.layers.push_back(layer);
  }
  return runtime;
}

script::ScriptStep building_step(const Builder& builder, engine::StepInfo info, const image::Python* python,
                                 const std::vector<std::string>& more_tools) {
  return step_with_tools(builder, std::move(info), build_runtime(builder, python, more_tools), python,
                         builder.variant.has_stand_ins);
}

script::ScriptStep preparing_step(const Builder& builder, engine::StepInfo info,
                                  const image::Python* python) {
  script::Runtime runtime = build_runtime(builder, python);
  std::erase_if(runtime.layers,
                [](const script::Layer& layer) { return layer.name == image::bytecode_layer; });
  script::ScriptStep step = step_with_tools(builder, std::move(info), runtime, python, true);
  step.spec.as_root = true;
  script::mark_processor(step.spec, builder.image.platform().architecture,
                         "the script that prepares the system");
  // Only an assembled image's gcc marks its code without the launcher.
  if (runtime.has_package_manager || recipe::names_package(builder.variant.tools, "clang")) {
    step.spec.compilers = {"cc"};
    step.prepend_to("PATH", compiler_cache::launcher_folder + "/bin");
  }
  step.spec.env["PIP_ROOT_USER_ACTION"] = "ignore";
  // The image's Python is read-only, so pip installs programs here.
  step.prepend_to("PATH", script::paths::home + "/.local/bin");
  step.spec.env.erase(identifier_variable);
  return step;
}

script::ScriptStep bare_step(const Builder& builder, engine::StepInfo info, const image::Python* python) {
  script::ScriptStep step(std::move(info), builder.image.for_testing(python), builder.image.machine());
  return with_common_settings(builder, std::move(step), python);
}

void share_compilers(const Builder& builder, script::ScriptStep& step, const std::string& owner,
                     bool with_rust) {
  script::ScriptSpec& spec = step.spec;
  spec.compilers = {"cc", "gcc", "c++", "g++"};
  if (recipe::names_package(builder.variant.tools, "gfortran")) spec.compilers.emplace_back("gfortran");
  if (recipe::names_package(builder.variant.tools, "clang"))
    spec.compilers.insert(spec.compilers.end(), {"clang", "clang++"});
  if (with_rust && builder.image.takes_packages()) spec.compilers.emplace_back("rustc");
  step.prepend_to("PATH", compiler_cache::launcher_folder + "/bin");
  script::mark_processor(spec, builder.image.platform().architecture, owner.empty() ? "the project" : owner);

  // An engine option may put another compiler in the image's place. An emulated ccache saves little.
  const bool caches = builder.variant.build.ccache != false &&
                      builder.planner.services().engine_options.empty() &&
                      builder.image.machine() == host_architecture();
  const bool is_asked_for = builder.variant.build.ccache == true;
  const std::optional<StepId> ccache = caches || is_asked_for ? builder.image.ccache() : std::nullopt;
  if (!ccache) return;
  step.mount("ccache", *ccache, image::paths::ccache);
  if (caches) spec.compiler_cache = owner.empty() ? "own" : "of-" + owner;
  if (!is_asked_for) return;
  spec.env["PATH"] += fmt::format(":{}/bin", image::paths::ccache);
  spec.env.merge(image::ccache_variables());
}

}  // namespace ww::builder
