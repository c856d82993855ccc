#include "steps/system/libraries.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "exec/script/debugging.h"
#include "steps/builder/script_steps.h"
#include "steps/image/conda/library_prefix.h"

namespace ww::system {
namespace {

// This name sorts before those of input_name().
const std::string ready_built_input = "library 000 packages";

// A library that the recipe builds hides a package's of that name, in whatever form each has it.
engine::Result gather(const engine::StepContext& context) {
  store::Tree all = planner::merge_inputs(context, planner::Clash::later_wins);
  if (!context.inputs.contains(ready_built_input)) return context.result_of(all);
  const store::Tree packages = context.input(ready_built_input);
  store::Tree built;
  for (const auto& [name, digest] : context.inputs) {
    if (name != ready_built_input) built.graft("", context.input(name));
  }
  for (const auto& [path, entry] : built.entries()) {
    const fs::path file(path);
    if (file.parent_path() != "lib" && file.parent_path() != "lib64") continue;
    if (file.parent_path() == "lib64" && contains(path, ".so.") &&
        packages.find("lib" + path.substr(5)) != nullptr) {
      throw Error(
          Fault::step,
          fmt::format("a library was built as {}, and a package's would be loaded in its place", path),
          "install it in $PREFIX/lib, as with -DCMAKE_INSTALL_LIBDIR=lib");
    }
    if (file.extension() != ".a" && file.extension() != ".so") continue;
    for (const char* ending : {".a", ".so"}) {
      const std::string other = "lib/" + file.stem().native() + ending;
      if (built.find(other) == nullptr) all.erase(other);
    }
  }
  return context.result_of(all);
}

wheel::LibraryOrigin::Kind kind_of(const recipe::Library& library) {
  using Kind = wheel::LibraryOrigin::Kind;
  if (library.options.network >= recipe::Network::pinned) return Kind::recipe;
  if (!library.source) return Kind::project;
  const bool is_local =
      std::holds_alternative<recipe::PathSource>(library.source->origin) || library.source->stands_for_path;
  return is_local ? Kind::local_recipe : Kind::recipe;
}

// "libyaml-0.2.5.tar.gz" and "v0.2.5.zip" give "0.2.5".
std::string version_in_file_name(const std::string& file) {
  for (const std::string& part : split(replace_all(file, "_", "-"), '-')) {
    const std::size_t start = part.find_first_of("0123456789");
    if (start == std::string::npos || (start > 0 && !part.substr(0, start).ends_with('v'))) continue;
    std::vector<std::string> numbers = split(part.substr(start), '.');
    std::erase_if(numbers, [](const std::string& each) { return each.find_first_of("0123456789") != 0; });
    return join(numbers, ".");
  }
  return {};
}

wheel::LibraryOrigin provenance_of(const recipe::Library& library, const source::PlannedSource& source) {
  // A rewound folder must give the SBOM that the folder gave, which has no version from git.
  const bool has_commit = source.commit && !(library.source && library.source->stands_for_path);
  const lock::PinnedFile archive = source.archive.value_or(lock::PinnedFile{});
  wheel::LibraryOrigin provenance{.kind = kind_of(library),
                                  .name = library.name,
                                  .source_url = source.url,
                                  .sha256 = source.archive ? archive.sha256.hex() : ""};
  for (const std::string& version :
       {library.version, archive.version, has_commit ? source.commit->describe : "",
        version_in_file_name(archive.file)}) {
    if (provenance.version.empty()) provenance.version = version;
  }
  return provenance;
}

// The platform of the wheels that will bundle the libraries. Nothing if perhaps none will.
std::optional<packaging::Platform> platform_to_fit(const builder::Builder& builder) {
  const recipe::Repair& repair = builder.variant.repair;
  if (!builder.variant.source || !repair.exclude.empty() || !repair.run.empty()) return std::nullopt;
  packaging::Platform platform = builder.image.platform();
  if (repair.tag) platform.minor = packaging::Platform::parse(repair.tag->text).value_or(platform).minor;
  return platform;
}

}  // namespace

Libraries::Libraries(const builder::Builder& builder, source::LocalSources& locals,
                     const source::PlannedSource& main)
    : builder_(builder), locals_(locals) {
  std::set<std::string> names;
  for (const recipe::Library& library : builder.variant.libraries) {
    if (library.is_added && !builder.image.takes_packages()) continue;
    if (!library.options.when.holds(builder.variables(nullptr, main.commit))) {
      builder.planner.add(
          script::skipped_step(builder.shared_info(library.name, "build library " + library.name)));
      continue;
    }
    names.insert(library.name);
    if (!library.packages.empty()) ready_built_.libraries.push_back(library);
  }
  ready_built_.to_fit = platform_to_fit(builder);
  if (const catalog::Catalog* catalog = builder.planner.services().catalog;
      catalog != nullptr && !names.empty())
    ready_built_.licence_packages = catalog->bundling().licence_packages;

  std::map<std::string, std::set<std::string>> closures;
  for (const recipe::Library& library : builder.variant.libraries) {
    if (!names.contains(library.name)) continue;
    Planned planned{.licence_files = library.license_files};
    for (const std::string& need : library.needs)
      planned.closure.insert(closures[need].begin(), closures[need].end());
    if (library.packages.empty()) plan_built(library, main, planned);
    planned.closure.insert(library.name);
    closures[library.name] = planned.closure;
    if (library.packages.empty()) planned_[library.name] = std::move(planned);
  }
  packages_ = ready_built_among(names);
  all_ = merge(names, "libraries");
}

std::optional<StepId> Libraries::linked_root() const {
  if (!packages_) return std::nullopt;
  const script::Runtime bare = builder_.image.for_testing(nullptr);
  // A pulled image's /usr belongs to its package manager.
  if (bare.has_package_manager) return std::nullopt;
  const auto link = [](const engine::StepContext& context) {
    const store::Tree root =
        image::link_into_root(context.input("root"), context.input("packages"), script::paths::prefix);
    return context.result_of(root);
  };
  return builder_.planner.add({.info = builder_.shared_info("link libraries", "link libraries into /usr"),
                               .operation = engine::make_operation("link libraries", {}, link),
                               .inputs = {{"root", bare.root}, {"packages", *packages_}}});
}

void Libraries::plan_built(const recipe::Library& library, const source::PlannedSource& main,
                           Planned& planned) {
  const source::PlannedSource source =
      library.source ? source::plan_source(builder_, locals_, library.name, *library.source,
                                           source::scripts_of({&library.run}, library.options))
                     : source::PlannedSource{};
  const source::PlannedSource committed = source::source_of_commit(library.source, source, main);
  const recipe::Variables variables = builder_.variables(nullptr, committed.commit);

  script::ScriptStep build = builder::building_step(
      builder_, builder_.shared_info(library.name, "build library " + library.name), nullptr);
  if (library.source) source::work_in_source(builder_, build, source);
  if (const std::optional<StepId> needs = merge(planned.closure, "libraries for " + library.name)) {
    build.mount_copy("libraries", *needs, script::paths::prefix);
  }
  if (!committed.resolved) build.step.after.push_back(committed.tree);
  build.spec.env["CMAKE_INSTALL_PREFIX"] = script::paths::prefix;
  build.spec.script = library.run.expand(variables);
  build.spec.output = script::paths::prefix;
  build.spec.output_changes_only = true;
  build.apply(library.options, variables);
  builder::share_compilers(builder_, build, library.name);
  if (builder_.variant.repair.splits_debug) script::compile_for_debugging(build);
  planned.files = builder_.add(build);
  planned.licences = library.source ? source.tree : planned.files;
  planned.provenance = provenance_of(library, source);
}

// A library that needs only some of them must not find the others.
std::optional<StepId> Libraries::ready_built_among(const std::set<std::string>& names) const {
  std::vector<std::string> only;
  bool are_all = true;
  for (const recipe::Library& library : ready_built_.libraries) {
    are_all = are_all && names.contains(library.name);
    if (names.contains(library.name)) append(only, transformed(library.packages, recipe::package_of));
  }
  if (only.empty()) return std::nullopt;
  return builder_.image.ready_built(ready_built_, are_all ? std::vector<std::string>() : only);
}

std::optional<StepId> Libraries::merge(const std::set<std::string>& names, const std::string& purpose) const {
  engine::Step step{.info = builder_.shared_info("gather " + purpose, "gather " + purpose),
                    .operation = engine::make_operation("gather libraries", {}, gather)};
  if (const std::optional<StepId> packages = ready_built_among(names))
    step.inputs[ready_built_input] = *packages;
  for (const std::string& name : names) {
    if (planned_.contains(name)) step.inputs[input_name(name)] = planned_.at(name).files;
  }
  if (step.inputs.empty()) return std::nullopt;
  return step.inputs.size() == 1 ? step.inputs.begin()->second : builder_.planner.add(std::move(step));
}

// Sorts a library after those it needs, so that a file which it rewrote is the one that counts.
std::string Libraries::input_name(const std::string& name) const {
  return fmt::format("library {:03} {}", planned_.at(name).closure.size(), name);
}

void Libraries::mount_in(script::ScriptStep& step) const {
  if (all_) step.mount("libraries", *all_, script::paths::prefix);
}

void Libraries::mount_system_libraries_in(script::ScriptStep& test) const {
  if (!packages_ || builder_.image.for_testing(nullptr).has_package_manager) return;
  const auto take = [platform = builder_.image.platform()](const engine::StepContext& context) {
    const store::Tree found = image::system_libraries_in(context.input("packages"), platform, context.store);
    return context.result_of(found);
  };
  const std::string folder = script::paths::work + "/system-libraries";
  test.mount(
      "system libraries",
      builder_.planner.add({.info = builder_.shared_info("system libraries", "take the system's libraries"),
                            .operation = engine::make_operation("system libraries", {}, take),
                            .inputs = {{"packages", *packages_}}}),
      folder);
  test.spec.env["LD_LIBRARY_PATH"] = join_names({test.spec.env["LD_LIBRARY_PATH"], folder}, ":");
}

std::vector<LibraryInput> Libraries::offer_to(engine::Step& repair) const {
  // The repair takes the first that holds a file.
  std::map<std::string, LibraryInput, std::greater<>> ordered;
  for (const auto& [name, library] : planned_) {
    const std::string input = input_name(name);
    repair.inputs[input] = library.files;
    repair.inputs["source of " + name] = library.licences;
    ordered[input] = {.input = input,
                      .mounted_at = script::paths::prefix,
                      .provenance = library.provenance,
                      .licence_input = "source of " + name,
                      .licence_files = library.licence_files};
  }
  if (packages_) {
    repair.inputs[ready_built_input] = *packages_;
    ordered[ready_built_input] = {.input = ready_built_input, .mounted_at = script::paths::prefix};
  }
  return transformed(ordered, [](const auto& each) { return each.second; });
}

}  // namespace ww::system
