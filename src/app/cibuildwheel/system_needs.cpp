#include "app/cibuildwheel/system_needs.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "core/base/text.h"

namespace ww::cibuildwheel {
namespace {

// Only a marker that plainly names another system is judged. A package too many does no harm.
bool is_for_another_system(const std::string& marker) {
  static const RE2 other(
      R"((?i)\s*(platform_system|sys_platform|os_name)\s*(==\s*['"](win|darwin|nt)|!=\s*['"](linux|posix))\w*['"]\s*)");
  return RE2::FullMatch(marker, other);
}

}  // namespace

std::vector<catalog::Package> declared_packages(const packaging::Toml& pyproject,
                                                const catalog::Catalog& catalog, Notes& notes) {
  // "dep:generic/libffi@>=3", "dep:virtual/compiler/c", and the earlier drafts' "pkg:" and "virtual:".
  static const RE2 form(R"(\s*(?:dep|pkg|virtual):(?:[^;@?#\s]*/)?([^/;@?#\s]+)[^;]*;?(.*))");
  std::vector<catalog::Package> packages;
  for (const char* key : {"build-requires", "host-requires"}) {
    for (const std::string& item : pyproject["external"][key].texts()) {
      std::string name;
      std::string marker;
      RE2::FullMatch(item, form, &name, &marker);
      if (is_for_another_system(marker) || catalog.is_present(name)) continue;
      const catalog::SystemPackage* listing = catalog.by_system_name(name);
      if (listing == nullptr) listing = catalog.by_name(name);
      if (listing == nullptr) {
        notes.warn(fmt::format(
            "[external]: nothing stands in for {}: name a conda-forge package under `libraries` or `tools`",
            item));
        continue;
      }
      packages.push_back(listing->package);
      notes.add(fmt::format("[external]: conda-forge's {} stands in for {}",
                            join(listing->package.specs, ", "), item));
    }
  }
  return packages;
}

}  // namespace ww::cibuildwheel
