// The steps of a build's ready-built libraries: one solve, one download, and a prefix.
#include <algorithm>

#include "core/base/text.h"
#include "steps/image/conda/cxx_supplement.h"
#include "steps/image/conda/library_prefix.h"
#include "steps/image/image_plan.h"

namespace ww::image {
namespace {

// With these of the recipe's libraries in it.
Part part_with(Part part, const std::vector<recipe::Library>& libraries) {
  std::set<std::string> specs;
  std::set<std::string> without;
  for (const recipe::Library& library : libraries) {
    specs.insert(library.packages.begin(), library.packages.end());
    without.insert(library.without.begin(), library.without.end());
  }
  part.specs.assign(specs.begin(), specs.end());
  std::ranges::copy_if(without, std::back_inserter(part.without),
                       [&](const std::string& package) { return !part.names(package); });
  return part;
}

}  // namespace

// Each matrix record has an entry of its own: see Planner::pin_entry. Those of the records above are taken by
// now.
std::vector<lock::PinnedFile> ImagePlan::pins_to_prefer(const Part& part) const {
  const lock::Key first = definition_.lock_key(part);
  const lock::Entry* likeliest = nullptr;
  std::ptrdiff_t most_shared = 0;
  for (const auto& [key, entry] : planner_.answers().lock.entries) {
    lock::Key plain = key;
    plain.digest.clear();
    if (plain != first || planner_.pinned().entries.contains(key)) continue;
    if (key == first) return entry.files;
    const auto shared = std::ranges::count_if(
        entry.files, [&](const lock::PinnedFile& file) { return part.names(file.name); });
    if (shared > most_shared) likeliest = &entry;
    most_shared = std::max(most_shared, shared);
  }
  return likeliest == nullptr ? std::vector<lock::PinnedFile>{} : likeliest->files;
}

StepId ImagePlan::ready_built(const ReadyBuilt& wanted, const std::vector<std::string>& only) try {
  const Part part =
      part_with(part_of(Role::library, "libraries", wanted.libraries.front().packages), wanted.libraries);
  const auto query = [&] {
    ReadyBuilt preferring = wanted;
    preferring.earlier = pins_to_prefer(part);
    return engine::Step{.info = info("libraries-resolve", "resolve libraries"),
                        .operation = solve_libraries(planner_.services(), part, preferring)};
  };
  const auto pinned = planner_.pin<lock::PinnedFiles>(
      {.key = definition_.lock_key(part), .asked = part.asked(), .make_query = query, .is_shared = true});
  std::map<std::string, StepId> inputs{{"packages", download(part, pinned.files)}};
  if (needs_cxx_runtime(pinned.files) && can_assemble_for(part.architecture))
    inputs["supplement"] = cxx_supplement();
  const auto make = [only, platform = platform(),
                     with_python = part.names("python")](const AssemblyContext& assembly) {
    const store::Tree all = assembly.input("packages");
    store::Tree prefix =
        assemble_libraries(assembly, only.empty() ? all : select_packages(assembly, all, only),
                           script::paths::prefix, with_python);
    if (prefix.find("lib/libstdc++.so.6") != nullptr && assembly.inputs.contains("supplement"))
      supplement_libraries(assembly, prefix, assembly.input("supplement"), platform);
    return prefix;
  };
  return assemble(join_names({"libraries", join(only, "-")}), "image-libraries", std::move(inputs),
                  {{"prefix", script::paths::prefix},
                   {"platform", platform().tag()},
                   {"only", join(only, " ")},
                   {"with Python", part.names("python") ? "yes" : "no"}},
                  make);
} catch (const planner::Unanswered& unanswered) {
  return unanswered.query;
}

// A pulled image's compiler may lack the archives.
StepId ImagePlan::cxx_supplement() {
  const char* name = platform().minor >= 28 ? "manylinux_2_28" : "manylinux2014";
  return plan_assembled_image(planner_, built_in(name, definition_.architecture).value())->cxx_supplement();
}

}  // namespace ww::image
