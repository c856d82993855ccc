#include "formats/wheel/debian_packages.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "formats/packaging/metadata.h"

namespace ww::wheel {
namespace {

// Where /lib is a link to /usr/lib, a package may list its files under either.
bool lists(const std::string& listing, const std::string& path) {
  constexpr std::string_view usr = "/usr";
  return contains(listing, '\n' + path + '\n') ||
         (path.starts_with("/usr/lib") && contains(listing, '\n' + path.substr(usr.size()) + '\n'));
}

std::string distribution(const LibraryView& view) {
  for (const std::string& line : split_lines(view.read("/etc/os-release").value_or(""))) {
    if (line.starts_with("ID=")) return replace_all(line.substr(3), "\"", "");
  }
  return "debian";
}

LibraryOrigin describe_debian_package(const LibraryView& view, const std::string& status,
                                      const std::string& package) {
  LibraryOrigin provenance{.kind = LibraryOrigin::Kind::package, .name = package};
  const std::size_t at = status.find(fmt::format("\nPackage: {}\n", package));
  if (at != std::string::npos) {
    provenance.version =
        join(packaging::field_values(std::string_view(status).substr(at + 1), "Version"), "");
    provenance.package_url = fmt::format("pkg:deb/{}/{}@{}", distribution(view), escape_url(package, ":"),
                                         escape_url(provenance.version, ":"));
  }
  std::string copyright = view.read("/usr/share/doc/" + package + "/copyright").value_or("");
  if (!copyright.empty()) provenance.licences.push_back({"copyright", std::move(copyright)});
  return provenance;
}

}  // namespace

void attribute_to_debian_packages(const LibraryView& view, const std::vector<BundledLibrary*>& libraries) {
  std::vector<FoundFile*> unknown;
  for (BundledLibrary* library : libraries) {
    // Reading every package's list takes a while, and none installs elsewhere.
    const std::string& path = library->source.path.native();
    const bool may_be_packaged =
        path.starts_with("/usr/") || path.starts_with("/lib") || path.starts_with("/opt/");
    if (library->origin().kind == LibraryOrigin::Kind::place && may_be_packaged)
      unknown.push_back(&library->source);
  }
  if (unknown.empty()) return;

  const fs::path database = "/var/lib/dpkg";
  const std::string status = '\n' + view.read(database / "status").value_or("");
  std::vector<std::string> names = view.list(database / "info");
  std::erase_if(names, [](const std::string& name) { return !name.ends_with(".list"); });
  // Packages of libraries are nearly always named with their architecture.
  std::ranges::stable_partition(names, [](const std::string& name) { return contains(name, ":"); });
  for (const std::string& name : names) {
    const std::string listing = view.read(database / "info" / name).value_or("");
    const std::string package = name.substr(0, std::min(name.find(':'), name.rfind('.')));
    std::erase_if(unknown, [&](FoundFile* file) {
      if (!lists(listing, file->path)) return false;
      file->provenance = describe_debian_package(view, status, package);
      return true;
    });
    if (unknown.empty()) return;
  }
}

}  // namespace ww::wheel
