#include "wheel/system_packages.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "packaging/metadata.h"

namespace ww::wheel {
namespace {

constexpr std::size_t most_licence_entries = 1000;  // a symlink could make the walk endless

std::vector<LicenceFile> licences_in(const LibraryView& view, const fs::path& folder) {
  std::vector<LicenceFile> licences;
  std::vector<std::string> paths = view.list(folder);
  for (std::size_t i = 0; i < std::min(paths.size(), most_licence_entries); ++i) {
    const fs::path path = paths[i];
    if (const auto file = view.find(folder / path)) licences.push_back({path, read_file(file->host)});
    for (const std::string& name : view.list(folder / path)) paths.push_back(path / name);
  }
  return licences;
}

LibraryOrigin describe_package(const LibraryView& view, const fs::path& folder, const std::string& about) {
  const auto field = [&](std::string_view name) { return join(packaging::field_values(about, name), ""); };
  return {.name = field("Name"),
          .version = field("Version"),
          .sha256 = field("SHA256"),
          .licences = licences_in(view, folder / "licenses"),
          .package_url = fmt::format("pkg:conda/{}@{}?build={}&channel=conda-forge", field("Name"),
                                     escape_url(field("Version"), "!"), field("Build"))};
}

}  // namespace

std::optional<LibraryOrigin> conda_package_of(const LibraryView& view, const fs::path& library) {
  for (fs::path prefix = library; prefix != prefix.parent_path();) {
    prefix = prefix.parent_path();
    const fs::path packages = prefix / "share/wheelworks/packages";
    for (const std::string& name : view.list(packages)) {
      const auto note = view.find(packages / name / "about");
      const std::string about = note ? read_file(note->host) : "";
      if (std::ranges::count(packaging::field_values(about, "File"),
                             library.lexically_relative(prefix).native()) > 0) {
        return describe_package(view, packages / name, about);
      }
    }
  }
  return std::nullopt;
}

namespace {

std::string read_if_present(const LibraryView& view, const fs::path& path) {
  const auto file = view.find(path);
  return file ? read_file(file->host) : "";
}

// Where /lib is a link to /usr/lib, a package may list its files under either.
bool lists(const std::string& listing, const std::string& path) {
  constexpr std::string_view usr = "/usr";
  return contains(listing, '\n' + path + '\n') ||
         (path.starts_with("/usr/lib") && contains(listing, '\n' + path.substr(usr.size()) + '\n'));
}

std::string distribution(const LibraryView& view) {
  for (const std::string& line : split_lines(read_if_present(view, "/etc/os-release"))) {
    if (line.starts_with("ID=")) return replace_all(line.substr(3), "\"", "");
  }
  return "debian";
}

LibraryOrigin describe_debian_package(const LibraryView& view, const std::string& status,
                                      const std::string& package) {
  LibraryOrigin provenance{.name = package};
  const std::size_t at = status.find(fmt::format("\nPackage: {}\n", package));
  if (at != std::string::npos) {
    provenance.version =
        join(packaging::field_values(std::string_view(status).substr(at + 1), "Version"), "");
    provenance.package_url = fmt::format("pkg:deb/{}/{}@{}", distribution(view), escape_url(package, ":"),
                                         escape_url(provenance.version, ":"));
  }
  std::string copyright = read_if_present(view, fs::path("/usr/share/doc") / package / "copyright");
  if (!copyright.empty()) provenance.licences.push_back({"copyright", std::move(copyright)});
  return provenance;
}

}  // namespace

void attribute_to_debian_packages(const LibraryView& view, std::vector<BundledLibrary>& libraries) {
  std::vector<FoundFile*> unknown;
  for (BundledLibrary& library : libraries) {
    // Reading every package's list takes a while, and none installs elsewhere.
    const std::string& path = library.source.path.native();
    const bool may_be_packaged =
        path.starts_with("/usr/") || path.starts_with("/lib") || path.starts_with("/opt/");
    if (!library.source.provenance && may_be_packaged) unknown.push_back(&library.source);
  }
  if (unknown.empty()) return;

  const fs::path database = "/var/lib/dpkg";
  const std::string status = '\n' + read_if_present(view, database / "status");
  std::vector<std::string> names = view.list(database / "info");
  std::erase_if(names, [](const std::string& name) { return !name.ends_with(".list"); });
  // Packages of libraries are nearly always named with their architecture.
  std::ranges::stable_partition(names, [](const std::string& name) { return contains(name, ":"); });
  for (const std::string& name : names) {
    const std::string listing = read_if_present(view, database / "info" / name);
    const std::string package = name.substr(0, std::min(name.find(':'), name.rfind('.')));
    for (FoundFile* file : unknown) {
      if (lists(listing, file->path)) file->provenance = describe_debian_package(view, status, package);
    }
    std::erase_if(unknown, [](const FoundFile* file) { return file->provenance.has_value(); });
    if (unknown.empty()) return;
  }
}

}  // namespace ww::wheel
