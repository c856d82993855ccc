#include "wheel/conda_packages.h"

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

}  // namespace ww::wheel
