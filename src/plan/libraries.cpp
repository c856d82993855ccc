#include "plan/libraries.h"

#include <fmt/core.h>

#include "base/text.h"
#include "plan/sources.h"
#include "steps/trees.h"

namespace ww::plan {
namespace {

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

wheel::Provenance provenance_of(const recipe::Library& library, const PlannedSource& source) {
  const recipe::PinnedFile archive = source.archive.value_or(recipe::PinnedFile{});
  wheel::Provenance provenance{
      .name = library.name, .source_url = source.url, .sha256 = source.archive ? archive.sha256.hex() : ""};
  for (const std::string& version :
       {library.version, archive.version, source.commit ? source.commit->describe : "",
        version_in_file_name(archive.file)}) {
    if (provenance.version.empty()) provenance.version = version;
  }
  return provenance;
}

}  // namespace

Libraries::Libraries(Site& site, const PlannedSource& main) : site_(site) {
  std::set<std::string> names;
  for (const recipe::Library& library : site.variant().libraries) {
    if (!library.options.when.holds(site.variables(nullptr, main.commit))) {
      site.builder().add(skipped_step(site.shared_info(library.name, "build library " + library.name)));
      continue;
    }
    Planned planned{.provenance = {.name = library.name, .version = library.version},
                    .licence_files = library.license_files};
    for (const std::string& need : library.needs) {
      if (planned_.contains(need))
        planned.closure.insert(planned_[need].closure.begin(), planned_[need].closure.end());
    }
    if (library.packages.empty()) {
      plan_built(library, main, planned);
    } else {
      planned.files = planned.licences = site.image().library_package(library);
    }
    planned.closure.insert(library.name);
    names.insert(library.name);
    planned_[library.name] = std::move(planned);
  }
  all_ = merge(names, "libraries");
}

void Libraries::plan_built(const recipe::Library& library, const PlannedSource& main, Planned& planned) {
  const PlannedSource source = library.source ? plan_any_source(site_, library.name, *library.source,
                                                                scripts_of({&library.run}, library.options))
                                              : PlannedSource{};
  const PlannedSource committed = source_of_commit(library.source, source, main);
  const recipe::Variables variables = site_.variables(nullptr, committed.commit);

  ScriptStep build =
      site_.building_step(site_.shared_info(library.name, "build library " + library.name), nullptr);
  if (library.source) work_in_source(site_, build, source);
  if (const std::optional<StepId> needs = merge(planned.closure, "libraries for " + library.name)) {
    build.mount_copy("libraries", *needs, steps::paths::prefix);
  }
  if (!committed.resolved) build.step.after.push_back(committed.tree);
  build.spec.env["CMAKE_INSTALL_PREFIX"] = steps::paths::prefix;
  build.spec.script = library.run.expand(variables);
  build.spec.output = steps::paths::prefix;
  build.spec.output_changes_only = true;
  build.apply(library.options, variables);

  planned.files = site_.builder().add(build.finish(site_.builder().services()));
  planned.licences = library.source ? source.tree : planned.files;
  planned.provenance = provenance_of(library, source);
}

std::optional<StepId> Libraries::merge(const std::set<std::string>& names, const std::string& purpose) const {
  if (names.empty()) return std::nullopt;
  if (names.size() == 1) return planned_.at(*names.begin()).files;
  engine::Step step{.info = site_.shared_info("gather " + purpose, "gather " + purpose),
                    .operation = steps::merge_operation(steps::Clash::later_wins)};
  for (const std::string& name : names) step.inputs[input_name(name)] = planned_.at(name).files;
  return site_.builder().add(std::move(step));
}

// Sorts a library after those it needs, so that a file which it rewrote is the one that counts.
std::string Libraries::input_name(const std::string& name) const {
  return fmt::format("library {:03} {}", planned_.at(name).closure.size(), name);
}

void Libraries::mount_in(ScriptStep& step) const {
  if (all_) step.mount("libraries", *all_, steps::paths::prefix);
}

void Libraries::offer_to(engine::Step& repair, steps::RepairSpec& spec) const {
  // The repair takes the first that holds a file.
  std::map<std::string, steps::LibraryInput, std::greater<>> ordered;
  for (const auto& [name, library] : planned_) {
    const std::string input = input_name(name);
    repair.inputs[input] = library.files;
    repair.inputs["source of " + name] = library.licences;
    ordered[input] = {.input = input,
                      .mounted_at = steps::paths::prefix,
                      .provenance = library.provenance,
                      .licence_input = "source of " + name,
                      .licence_files = library.licence_files};
  }
  for (const auto& [input, library] : ordered) spec.libraries.push_back(library);
  for (const char* folder : {"/lib", "/lib64"})
    spec.options.libraries.library_path.emplace_back(steps::paths::prefix + folder);
}

}  // namespace ww::plan
