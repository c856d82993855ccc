// The steps that pin and download conda-forge packages. A build's ready-built libraries have one solve, one
// download, and a prefix.
#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "exec/downloads/observer.h"
#include "exec/planner/pinned_files.h"
#include "exec/planner/trees.h"
#include "steps/image/assembly_context.h"
#include "steps/image/conda/cxx_supplement.h"
#include "steps/image/conda/library_prefix.h"
#include "steps/image/conda/micromamba.h"
#include "steps/image/conda/policy_fit.h"
#include "steps/image/image_plan.h"

namespace ww::image {
namespace {

using lock::PinnedFile;

using Solve = std::function<std::vector<PinnedFile>(const Micromamba&, const engine::StepContext&)>;

// A query: which package files make up the part.
engine::OperationPtr solving(const planner::Services& services, const Part& part, engine::Settings settings,
                             Solve solve) {
  settings["packages"] = join(part.asked(), "\n");
  settings["role"] = std::to_string(static_cast<int>(part.role));
  return engine::make_operation(
      "solve-conda", std::move(settings),
      [&services, part, solve = std::move(solve)](const engine::StepContext& context) {
        planner::refuse_if_offline(services, "the lock does not pin " + join(part.specs, ", "));
        const Micromamba micromamba(services.fetcher, downloads::observe_download(context), context.cancel);
        return planner::answer(context.store, {.files = solve(micromamba, context)});
      },
      engine::asks_world);
}

// The query for a build's libraries: see policy_fit.h.
engine::OperationPtr solve_libraries(const planner::Services& services, const Part& part,
                                     const ReadyBuilt& wanted) {
  engine::Settings settings{{"to fit", wanted.to_fit ? wanted.to_fit->tag() : ""}};
  for (const recipe::Library& library : wanted.libraries)
    settings["library " + library.name] =
        join(library.packages, "\n") + "\nwithout " + join(library.without, " ");
  for (const PinnedFile& file : wanted.earlier) settings["earlier"] += file.file + '\n';
  for (const auto& [package, other] : wanted.licence_packages) settings["licence of " + package] = other;
  return solving(services, part, std::move(settings),
                 [&services, part, wanted](const Micromamba& micromamba, const engine::StepContext& context) {
                   return solve_to_fit(micromamba, part, wanted, {context, services.executor});
                 });
}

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

StepId ImagePlan::packages_of(const Part& part) {
  const std::string& name = part.name;
  const auto solve = [part](const Micromamba& micromamba, const engine::StepContext&) {
    return micromamba.solve(part);
  };
  const auto query = [&] {
    return engine::Step{.info = info(name + "-resolve", "resolve " + name),
                        .operation = solving(planner_.services(), part, {}, solve)};
  };
  const auto preset = [&] { return presets_.find(part.asked()); };
  if (definition_.ignores_lock) return download(part, preset().value().files);
  const planner::Question question{
      .key = definition_.lock_key(part), .asked = part.asked(), .make_query = query, .preset = preset};
  return planner::step_or_placeholder(
      [&] { return download(part, planner_.pin<lock::PinnedFiles>(question).files); });
}

// Its output holds the files by name. Each comes from the cache, the user's mirrors, or else micromamba.
StepId ImagePlan::download(const Part& part, const std::vector<PinnedFile>& files) {
  const planner::Services& services = planner_.services();
  const auto ask_micromamba = [&services, part](const engine::StepContext& context,
                                                const std::vector<PinnedFile>& missing) {
    context.log(fmt::format("asking micromamba for {}\n", count_of(missing.size(), "package")));
    Micromamba(services.fetcher, downloads::observe_download(context), context.cancel)
        .download(part, missing);
  };
  return planner_.add(
      {.info = info(part.name + "-download", "download " + part.name),
       .operation = planner::fetch_pinned_operation(services, "download-conda", files, ask_micromamba)});
}

// Each matrix record has an entry of its own: see Planner::pin_entry. Those of the records above are taken by
// now.
std::vector<PinnedFile> ImagePlan::pins_to_prefer(const Part& part) const {
  const lock::Key first = definition_.lock_key(part);
  const lock::Entry* likeliest = nullptr;
  std::ptrdiff_t most_shared = 0;
  for (const auto& [key, entry] : planner_.answers().lock.entries) {
    lock::Key plain = key;
    plain.digest.clear();
    if (plain != first || planner_.pinned().entries.contains(key)) continue;
    if (key == first) return entry.files;
    const auto shared =
        std::ranges::count_if(entry.files, [&](const PinnedFile& file) { return part.names(file.name); });
    if (shared > most_shared) likeliest = &entry;
    most_shared = std::max(most_shared, shared);
  }
  return likeliest == nullptr ? std::vector<PinnedFile>{} : likeliest->files;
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
