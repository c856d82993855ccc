#include "image/conda/policy_fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "base/text.h"
#include "elf/summary.h"
#include "image/conda/install.h"
#include "recipe/recipe.h"

namespace ww::image {
namespace {

using lock::PinnedFile;

// "libgeos.so.3 needs GLIBCXX_3.4.30", for it or for a library that it loads. Empty if they all fit.
std::string misfit_of(const std::string& library, const store::Tree& tree, const Part& part,
                      const store::Store& store, std::set<std::string>& seen) {
  const store::TreeEntry* entry = tree.find(tree.resolve("lib/" + library).value_or(""));
  if (entry == nullptr || !entry->is_file() || !seen.insert(library).second) return {};
  const MappedFile file(store.verified_path(entry->blob.digest));
  if (!elf::has_magic(file.bytes())) return {};
  const elf::Summary summary = elf::summarize(file.bytes());
  for (const elf::VersionNeed& need : summary.versions) {
    if (need.library == "libstdc++.so.6" && !part.cxx_versions.contains(need.version))
      return fmt::format("{} needs {}", library, need.version);
  }
  for (const std::string& needed : summary.needed) {
    if (std::string misfit = misfit_of(needed, tree, part, store, seen); !misfit.empty()) return misfit;
  }
  return {};
}

// conda-forge splits "libavif" into that and "libavif16", and "libxml2-devel" goes with "libxml2-16".
bool is_wanted_for_itself(const std::string& package, const Part& part) {
  const std::string stem = package.substr(0, package.find_last_not_of("0123456789-") + 1);
  return std::ranges::any_of(part.specs, [&](const std::string& spec) {
    const std::string name = replace_all(recipe::package_of(spec), "-devel", "");
    return name == package || name == stem || package.starts_with(name + '-');
  });
}

struct Fit {
  std::string misfit;      // of a named package that has no library that fits
  bool is_of_use = false;  // another one has
};

// A package that has libraries both for C and for C++ may be wanted for the first alone, so one that fits
// will do.
Fit fit_of(const std::vector<PinnedFile>& files, const Part& part, const AssemblyContext& assembly) {
  store::Tree packages;
  for (const PinnedFile& file : files) {
    if (file.name.starts_with("libstdcxx")) continue;
    packages.add(fs::path(file.file).filename(),
                 store::TreeEntry::file(
                     {.digest = file.sha256, .size = assembly.store.blob_size(file.sha256).value_or(0)}));
  }
  std::mutex mutex;
  std::map<std::string, std::set<std::string>> own;  // by package
  const store::Tree tree =
      install_packages(assembly, packages, "/usr", [&](const std::string& package, const std::string& path) {
        const bool is_library = matches_any(path, {"lib/lib*.so*"}) && !matches_any(path, {"lib/*/*"});
        const std::scoped_lock guard(mutex);
        if (is_library && is_wanted_for_itself(package, part)) own[package].insert(path.substr(4));
        return is_library;
      });
  Fit fit;
  for (const auto& [package, libraries] : own) {
    std::string misfit;
    for (const std::string& library : libraries) {
      std::set<std::string> seen;
      misfit = misfit_of(library, tree, part, assembly.store, seen);
      if (misfit.empty()) break;
    }
    fit.is_of_use = fit.is_of_use || misfit.empty();
    if (fit.misfit.empty()) fit.misfit = misfit;
  }
  return fit;
}

std::string versions_of(const std::vector<PinnedFile>& files, const Part& part) {
  std::vector<std::string> named;
  for (const PinnedFile& file : files) {
    if (part.names(file.name)) named.push_back(file.name + ' ' + file.version);
  }
  return join(named, ", ");
}

}  // namespace

std::vector<PinnedFile> solve_to_fit(const Micromamba& micromamba, const Part& part,
                                     const AssemblyContext& assembly, const engine::StepContext& context) {
  const auto judge = [&](const std::vector<PinnedFile>& files) {
    if (std::ranges::none_of(files,
                             [](const PinnedFile& file) { return file.name.starts_with("libstdcxx"); }))
      return Fit{};
    micromamba.download(part, files);
    return fit_of(files, part, assembly);
  };
  std::vector<PinnedFile> newest = micromamba.solve(part);
  const auto [misfit, is_of_use] = judge(newest);
  if (misfit.empty()) return newest;
  const std::string problem = fmt::format("{} needs a newer C++ runtime than the wheel's policy allows ({})",
                                          versions_of(newest, part), misfit);

  // The compilers that conda-forge has used.
  for (const char* gcc : {"12.9", "9.9", "7.9"}) {
    try {
      const std::vector<PinnedFile> older =
          micromamba.solve(part, {"libstdcxx<0a0", fmt::format("libstdcxx-ng<{}", gcc)});
      if (!judge(older).misfit.empty()) continue;
      context.emit(engine::Notice{
          .step = context.info.name,
          .text = fmt::format("{}, so a build of {} is taken that fits", problem, versions_of(older, part))});
      return older;
    } catch (const Error& error) {
      if (error.fault() != Fault::step) throw;
    }
  }
  // The one that does not fit may be wanted only for its headers. If not, the repair says so.
  if (is_of_use) return newest;
  throw Error(
      Fault::step, problem + ", and no older build fits",
      "build it from source, with `source` and `run` in place of `package`; allow an older version; or make "
      "wheels for newer systems only, with `repair: {tag: manylinux_2_39}`");
}

}  // namespace ww::image
