#include "steps/image/conda/policy_fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "core/base/error.h"
#include "core/base/text.h"
#include "model/catalog/catalog.h"
#include "steps/image/conda/cxx_supplement.h"
#include "steps/image/conda/install.h"

namespace ww::image {
namespace {

using lock::PinnedFile;
using Files = std::vector<PinnedFile>;

const std::string from_source = "build it from source, with `source` and `run` in place of `package`";

// conda-forge splits "libavif" into that and "libavif16", and "libxml2-devel" goes with "libxml2-16".
bool is_wanted_for_itself(const std::string& package, const recipe::Library& library) {
  const std::string stem = package.substr(0, package.find_last_not_of("0123456789-") + 1);
  return std::ranges::any_of(library.packages, [&](const std::string& spec) {
    const std::string name = replace_all(recipe::package_of(spec), "-devel", "");
    return name == package || name == stem || "lib" + name == stem || package.starts_with(name + '-');
  });
}

// The shared libraries of one solution.
class Solution {
 public:
  Solution(const Files& files, packaging::Platform platform, const AssemblyContext& assembly)
      : platform_(std::move(platform)), store_(assembly.store) {
    store::Tree packages;
    for (const PinnedFile& file : files) {
      if (file.name.starts_with("libstdcxx")) continue;
      const store::Blob blob{.digest = file.sha256, .size = store_.blob_size(file.sha256).value_or(0)};
      packages.add(fs::path(file.file).filename(), store::TreeEntry::file(blob));
    }
    std::mutex mutex;
    tree_ = install_packages(
        assembly, packages, "/usr", [&](const std::string& package, const std::string& path) {
          const bool is_library = matches_any(path, {"lib/lib*.so*"}) && !matches_any(path, {"lib/*/*"});
          const std::scoped_lock guard(mutex);
          if (is_library) by_package_[package].insert(path.substr(4));
          return is_library;
        });
  }

  // "libgeos.so.3 needs ...", unless one of its libraries fits. Many packages have one for C and one for C++,
  // and one of a list may be wanted only for its headers. The repair judges what a wheel really takes.
  std::string misfit_of(const recipe::Library& library) const {
    std::string first;
    for (const auto& [package, names] : by_package_) {
      if (!is_wanted_for_itself(package, library)) continue;
      for (const std::string& name : names) {
        std::set<std::string> seen;
        const std::string misfit = misfit_below(name, seen);
        if (misfit.empty()) return {};
        if (first.empty()) first = misfit;
      }
    }
    return first;
  }

  bool has_cxx(const std::string& package) const {
    return by_package_.contains(package) &&
           std::ranges::any_of(by_package_.at(package), [&](const auto& name) {
             return contains(summary_of(name).needed, "libstdc++.so.6");
           });
  }

 private:
  elf::Summary summary_of(const std::string& name) const {
    const store::TreeEntry* entry = tree_.resolve_file("lib/" + name);
    if (entry == nullptr) return {};
    const MappedFile file(store_.verified_path(entry->blob.digest));
    return elf::has_magic(file.bytes()) ? elf::summarize(file.bytes()) : elf::Summary{};
  }

  std::string misfit_below(const std::string& name, std::set<std::string>& seen) const {
    if (!seen.insert(name).second) return {};
    const elf::Summary summary = summary_of(name);
    if (const std::string symbol = unserved_symbol(summary, platform_); !symbol.empty())
      return fmt::format("{} needs {}", name, symbol);
    for (const std::string& needed : summary.needed) {
      if (std::string misfit = misfit_below(needed, seen); !misfit.empty()) return misfit;
    }
    return {};
  }

  packaging::Platform platform_;
  const store::Store& store_;
  store::Tree tree_;
  std::map<std::string, std::set<std::string>> by_package_;
};

std::string releases_of(const recipe::Library& library, const Files& files) {
  std::vector<std::string> named;
  for (const PinnedFile& file : files) {
    if (recipe::names_package(library.packages, file.name)) named.push_back(file.name + ' ' + file.version);
  }
  return join(named, ", ");
}

std::string exact_spec(const PinnedFile& file) {
  return fmt::format("{}={}={}", file.name, file.version, PackageName::of_file(file.file).build);
}

std::string hint_to_name(const recipe::Library& library, std::vector<std::string> specs) {
  const catalog::Package older{.name = library.name, .specs = std::move(specs), .without = library.without};
  return fmt::format("name an older release in the recipe, with `{}`; or {}", older.recipe_line(),
                     from_source);
}

class Chooser {
 public:
  Chooser(const Micromamba& micromamba, Part part, const ReadyBuilt& wanted, const AssemblyContext& assembly)
      : micromamba_(micromamba), part_(std::move(part)), wanted_(wanted), assembly_(assembly) {
    admit_what_others_need();
  }

  Files run() const {
    const Files newest = solve(part_);
    Files files = keeping_pins(newest).value_or(newest);
    check_glibc(files, newest);
    if (!wanted_.to_fit || !needs_cxx_runtime(files)) return files;
    const Solution solution = read(files);
    for (const recipe::Library& library : wanted_.libraries) {
      const std::string misfit = solution.misfit_of(library);
      if (misfit.empty()) continue;
      throw Error(Fault::step,
                  fmt::format("{} needs a newer C++ runtime than {} allows ({})", releases_of(library, files),
                              wanted_.to_fit->level(), misfit),
                  hint_for_older(library));
    }
    return files;
  }

 private:
  // One library's `without` must not take another back to a release that did without.
  void admit_what_others_need() {
    for (const recipe::Library& library : wanted_.libraries) {
      if (wanted_.libraries.size() == 1 || part_.without.empty()) return;
      Part alone = part_;
      alone.specs = library.packages;
      alone.without = library.without;
      for (const PinnedFile& file : micromamba_.solve(alone)) std::erase(part_.without, file.name);
    }
  }

  // Nothing if the earlier pins no longer go with the recipe, or would hold back a package that is new to it.
  std::optional<Files> keeping_pins(const Files& newest) const try {
    if (wanted_.earlier.empty()) return std::nullopt;
    const Files kept = solve(part_, transformed(wanted_.earlier, exact_spec));
    const auto is_held_back = [&](const PinnedFile& file) {
      const auto other = std::ranges::find(kept, file.name, &PinnedFile::name);
      return part_.names(file.name) && !contains(wanted_.earlier, file.name, &PinnedFile::name) &&
             (other == kept.end() || other->version != file.version);
    };
    return std::ranges::any_of(newest, is_held_back) ? std::nullopt : std::optional(kept);
  } catch (const Error& error) {
    if (error.fault() != Fault::step) throw;
    return std::nullopt;
  }

  // Again, if a package came whose licence lies in another.
  Files solve(Part part, const std::vector<std::string>& limits = {}) const {
    Files files = micromamba_.solve(part, limits);
    const std::size_t count = part.specs.size();
    for (const PinnedFile& file : files) {
      const auto other = wanted_.licence_packages.find(file.name);
      if (other != wanted_.licence_packages.end() && !contains(files, other->second, &PinnedFile::name))
        part.specs.push_back(other->second + "==" + file.version);
    }
    return part.specs.size() == count ? files : micromamba_.solve(part, limits);
  }

  Solution read(const Files& files) const {
    micromamba_.download(part_, files);
    return {files, *wanted_.to_fit, assembly_};
  }

  // The solver would go back to an older release for the image's glibc, and say nothing.
  void check_glibc(const Files& files, const Files& fitting) const {
    Part unlimited = part_;
    unlimited.glibc = "2.99";
    const Files newest = micromamba_.solve(unlimited);
    for (const recipe::Library& library : wanted_.libraries) {
      const bool is_kept = std::ranges::all_of(files, [&](const PinnedFile& file) {
        return !recipe::names_package(library.packages, file.name) || contains(wanted_.earlier, file);
      });
      if (is_kept || releases_of(library, newest) == releases_of(library, fitting)) continue;
      std::vector<std::string> specs;
      for (const PinnedFile& file : files) {
        if (recipe::names_package(library.packages, file.name))
          specs.push_back(file.name + "==" + file.version);
      }
      throw Error(Fault::step,
                  fmt::format("{} needs a newer glibc than the image's {}", releases_of(library, newest),
                              part_.glibc),
                  hint_to_name(library, specs));
    }
  }

  // One release may have been built by several compilers, so the line names exact builds.
  std::string hint_for_older(const recipe::Library& library) const {
    Part part = part_;
    part.specs = transformed(library.packages, recipe::package_of);
    // The compilers that conda-forge has used.
    for (const char* gcc : {"12.9", "9.9", "7.9"}) {
      try {
        const Files older = solve(part, {"libstdcxx<0a0", fmt::format("libstdcxx-ng<{}", gcc)});
        const Solution solution = read(older);
        if (!solution.misfit_of(library).empty()) continue;
        std::vector<std::string> specs;
        for (const PinnedFile& file : older) {
          if (part.names(file.name) || solution.has_cxx(file.name)) specs.push_back(exact_spec(file));
        }
        return hint_to_name(library, specs);
      } catch (const Error& error) {
        if (error.fault() != Fault::step) throw;
      }
    }
    return "no older release fits either: " + from_source + ", or choose a newer image";
  }

  const Micromamba& micromamba_;
  Part part_;
  const ReadyBuilt& wanted_;
  const AssemblyContext& assembly_;
};

}  // namespace

Files solve_to_fit(const Micromamba& micromamba, const Part& part, const ReadyBuilt& wanted,
                   const AssemblyContext& assembly) {
  return Chooser(micromamba, part, wanted, assembly).run();
}

}  // namespace ww::image
